#!/usr/bin/env bash
# Builds a release archive for this machine, and its checksum. It prints the archive's path.
#
#   app/release/build.sh VERSION [FOLDER]    # the folder is dist/ by default
set -euo pipefail

version=${1:-}
if [[ ! $version =~ ^[A-Za-z0-9][A-Za-z0-9.+-]*$ || $# -gt 2 ]]; then
  echo "usage: $0 VERSION [FOLDER], with a version such as 1.2.0" >&2
  exit 2
fi
root=$(cd "$(dirname "$0")/../.." && pwd)
mkdir -p "${2:-$root/dist}"
out=$(cd "${2:-$root/dist}" && pwd)
cd "$root"

name="seed-agents_${version}_$(go env GOOS)_$(go env GOARCH)"
staging=$(mktemp -d)
trap 'rm -rf "$staging"' EXIT
folder="$staging/$name"
mkdir -p "$folder/completions"

# A flag that comes later in GOFLAGS wins, so -trimpath=false there can reuse the build cache.
CGO_ENABLED=1 GOFLAGS="-trimpath $(go env GOFLAGS)" go build -o "$folder/seed-agents" \
  -ldflags="-s -w -X $(go list -m)/app/internal/server.release=$version" ./app/cmd/seed-agents

# Only tracked files, so that nothing private that lies in the checkout is shipped.
git ls-files -z README.md 'LICENSE*' docs litestream.yml fly.toml wire/llm/models.LICENSE | tar --null -cf - -T - | tar -xf - -C "$folder"
"$folder/seed-agents" completion bash >"$folder/completions/seed-agents.bash"
"$folder/seed-agents" completion zsh >"$folder/completions/_seed-agents"
"$folder/seed-agents" completion fish >"$folder/completions/seed-agents.fish"

# Order, owners and times are fixed, so that they do not differ between builds of one commit.
tar -C "$staging" --sort=name --owner=0 --group=0 --numeric-owner --mode=u+rw,go=rX \
  --mtime="@${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct)}" -cf - "$name" | gzip -n >"$staging/archive"
mv "$staging/archive" "$out/$name.tar.gz"
(cd "$out" && sha256sum "$name.tar.gz" >"$name.tar.gz.sha256")
echo "$out/$name.tar.gz"
