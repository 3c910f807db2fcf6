# The binary links against the C library, so keep both images on one Debian release.
ARG GO_IMAGE=golang:1.26-bookworm
ARG BASE_IMAGE=debian:bookworm-slim
ARG BUN_IMAGE=oven/bun:1-slim

FROM ${BUN_IMAGE} AS bun

FROM ${GO_IMAGE} AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=1 go build -ldflags='-s -w' -o /out/seed-agents ./app/cmd/seed-agents \
    && install -m 0755 app/image/entrypoint.sh /out/entrypoint.sh

# Sandboxed code sees this image's /usr, so what is installed here is what agents can run.
FROM ${BASE_IMAGE}
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates tini \
        bubblewrap curl git python3 python3-pip python3-venv \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 10001 seed-agents \
    && useradd --uid 10001 --gid 10001 --create-home --no-log-init --shell /usr/sbin/nologin seed-agents \
    && install -d -o seed-agents -g seed-agents -m 0700 /data

COPY --from=bun /usr/local/bin/bun /usr/local/bin/bun

# The script takes the program's name on the PATH, so a command typed in a root
# shell also drops root, and leaves no file that the server cannot open.
COPY --from=build /out/seed-agents /usr/local/libexec/seed-agents
COPY --from=build /out/entrypoint.sh /usr/local/bin/seed-agents

ARG VERSION
ARG COMMIT
ARG BRANCH
ARG DATE
ENV SEED_AGENTS_VERSION=${VERSION} \
    SEED_AGENTS_COMMIT=${COMMIT} \
    SEED_AGENTS_BRANCH=${BRANCH} \
    SEED_AGENTS_DATE=${DATE} \
    SEED_AGENTS_DATA_DIR=/data

WORKDIR /data
VOLUME /data
EXPOSE 3050

# The start period covers waiting for a lease and restoring. It ends at the first success.
HEALTHCHECK --interval=10s --timeout=10s --start-period=10m CMD ["seed-agents", "health"]

# tini passes signals on and reaps orphans; -s lets it do so when it is not PID 1, as on Fly.
ENTRYPOINT ["tini", "-s", "--", "seed-agents"]
