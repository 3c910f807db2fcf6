#!/bin/bash
# Builds the Dockerfile with buildah and runs the image's entry point and health
# check, without a container engine or an image registry.
#
#   sudo integration/image/check.sh [FOLDER]
#
# It needs Debian with Go, buildah, debootstrap, iproute2 and Bun. The base images are
# made with debootstrap, and the build borrows this machine's Bun, Go and caches.
# FOLDER, if given, keeps the images for the next run.
set -euo pipefail

repo=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
work=$(realpath -m "${1:-$scratch/images}")
volume=$scratch/volume log=$scratch/log
uid=10001 launcher='' container=''
export BUILDAH_ISOLATION=chroot

buildah() { nice buildah --root "$work/storage" --runroot "$work/run" "$@"; }

cleanup() {
	[ -z "$launcher" ] || kill -KILL "$launcher" || true
	[ -z "$container" ] || buildah rm "$container" >/dev/null
	rm -rf --one-file-system "$scratch"
}
trap cleanup EXIT

# expect WHAT COMMAND... stops the check unless the command succeeds.
expect() {
	if "${@:2}"; then
		echo "ok    $1"
	else
		echo "FAIL  $1"
		cat "$log"
		exit 1
	fi
}

eventually() {
	for _ in $(seq 300); do
		"$@" >/dev/null 2>&1 && return
		sleep 0.2
	done
	"$@"
}

make_bases() {
	buildah inspect --type image check-go >/dev/null 2>&1 && return
	[ -x "$work/root/usr/bin/apt-get" ] || nice debootstrap --variant=minbase bookworm "$work/root"
	container=$(buildah from scratch)
	buildah add --quiet "$container" "$(realpath "$(command -v bun)")" /usr/local/bin/bun
	buildah commit --quiet --rm "$container" check-bun
	container=$(buildah from scratch)
	buildah add --quiet "$container" "$work/root" /
	buildah config --env PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "$container"
	buildah commit --quiet "$container" check-base
	buildah run --network host "$container" sh -c \
		'apt-get update && apt-get install -y --no-install-recommends gcc libc6-dev'
	buildah config --env "PATH=$(go env GOROOT)/bin:/usr/bin:/bin" --env GOPROXY=off \
		--env "GOMODCACHE=$(go env GOMODCACHE)" --env "GOCACHE=$(go env GOCACHE)" "$container"
	buildah commit --quiet --rm "$container" check-go
	container=''
}

build_image() {
	local mounts=() folder
	(cd "$repo" && go mod download)
	for folder in $(go env GOROOT GOMODCACHE GOCACHE); do
		mounts+=(--volume "$folder:$folder")
	done
	buildah bud --format docker --pull-never --network host "${mounts[@]}" --tag check-image \
		--build-arg GO_IMAGE=check-go --build-arg BASE_IMAGE=check-base --build-arg BUN_IMAGE=check-bun \
		--build-arg VERSION=1.2.3 "$repo"
	container=$(buildah from --pull-never check-image)
	root=$(buildah mount "$container")
	mapfile -t image_env < <(image_list Env)
	mapfile -t entrypoint < <(image_list Entrypoint)
	mapfile -t healthcheck < <(image_list Healthcheck.Test | tail -n +2)
}

image_list() {
	buildah inspect --type image --format "{{range .Docker.Config.$1}}{{println .}}{{end}}" check-image | grep .
}

# launch ARGS... does what `docker run --user $as --env ${settings[@]} IMAGE ARGS` does:
# the entry point is PID 1, with the volume on /data and a network of its own.
# $masked is a part of /proc to cover, as Docker does by default.
launch() {
	# shellcheck disable=SC2016
	unshare --pid --net --mount --kill-child sh -ec '
		ip link set lo up
		mount --bind "$1" "$1"
		mount -t proc proc "$1/proc"
		for device in null zero full random urandom tty; do
			touch "$1/dev/$device"
			mount --bind "/dev/$device" "$1/dev/$device"
		done
		mount --bind "$2" "$1/data"
		# Not chroot, in which the kernel allows no user namespace.
		cd "$1"
		pivot_root . mnt
		hash -r
		umount --lazy /mnt
		[ -z "$3" ] || mount --bind --read-only "$3" "$3"
		shift 3
		exec "$@"' - "$root" "$volume" "${masked:-}" \
		chroot --userspec "$as:$as" / env -i -C /data "${image_env[@]}" "${settings[@]}" "${entrypoint[@]}" "$@" >"$log" 2>&1 &
	launcher=$!
}

# exits STATUS [TEXT] waits for the container to end, and looks for TEXT in its output.
exits() {
	local status=0
	eventually test ! -e "/proc/$launcher" || return
	wait "$launcher" || status=$?
	launcher=''
	[ "$status" = "$1" ] && grep -q -e "${2:-}" "$log"
}

child() { pgrep --parent "$1"; }

# inside COMMAND... is `docker exec` as root.
inside() { nsenter --target "$(child "$launcher")" --pid --net --mount --root --wd env -i "${image_env[@]}" "${settings[@]}" "$@"; }

serve() {
	launch
	expect "the health check passes" eventually inside "${healthcheck[@]}"
	init=$(child "$launcher")
	server=$(child "$init")
}

stop() {
	kill -TERM "$init"
	expect "SIGTERM ends it with status 0" exits 0
}

# has PID FIELD PATTERN matches a whole line of the process's status.
has() { grep -Eqx "$2:\s*$3\s*" "/proc/$1/status"; }
unprivileged() {
	has "$1" Uid "($uid\s*){4}" && has "$1" Gid "($uid\s*){4}" && has "$1" Groups '' &&
		has "$1" CapPrm '0+' && has "$1" NoNewPrivs 1
}
owned_by() { [ -z "$(find "${@:2}" ! -uid "$1" 2>&1)" ]; }
only_child() { [ "$(child "$1")" = "$2" ]; }
fails() { ! "$@" >/dev/null 2>&1; }

mkdir -p "$work" "$volume/old"
touch "$log" "$volume/old/file"
make_bases
build_image
ln -s /etc/passwd "$volume/file-link"
ln -s /etc "$volume/folder-link"
expect "the image has CA certificates" test -s "$root/etc/ssl/certs/ca-certificates.crt"

as=0 settings=()
launch --version
expect "the version comes from the build argument" exits 0 1.2.3
launch
expect "it refuses to serve without --allow-accounts" exits 2 --allow-accounts
launch keygen
expect "keygen runs without settings" exits 0
key=$(cat "$log")
expect "a root-owned volume is taken over" owned_by $uid "$volume"
expect "links out of the volume are not followed" owned_by 0 "$root/etc"

public=('SEED_AGENTS_ALLOW_ACCOUNTS=*' SEED_AGENTS_HM_SERVER_URL=http://127.0.0.1:1)
settings=("${public[@]}" "SEED_AGENTS_MASTER_KEY=$key" SEED_AGENTS_REPLICA_URL=file:///tmp/replica)
serve
expect "the server has dropped root for good" unprivileged "$server"
expect "so has its replicator" unprivileged "$(child "$server")"
expect "the health check fails where nothing listens" fails inside env SEED_AGENTS_HTTP_PORT=1 "${healthcheck[@]}"
inside sh -c 'sleep 0.1 &'
expect "orphans are reaped" eventually only_child "$init" "$server"
stop

launch --exec-selfcheck
expect "the sandbox works" exits 0 'ok  *runtime shell'
expect "with Python and TypeScript" test "$(grep -Ec '^ok +runtime (python|ts)' "$log")" = 2
expect "the image has git" test -x "$root/usr/bin/git"
touch "$root/.dockerenv"
masked=/proc/sys launch --exec-selfcheck
expect "where /proc is masked it does not, and names Docker's options" exits 1 systempaths=unconfined
rm "$root/.dockerenv"

launch doctor
expect "doctor runs" exits 0
rm "$volume"/agents.sqlite*
launch restore
expect "restore runs" exits 0
expect "and leaves nothing to root" owned_by $uid "$volume"

# Without the replica, only the volume can remember which key is right.
launch keygen
expect "keygen makes another key" exits 0
settings=("${public[@]}" "SEED_AGENTS_MASTER_KEY=$(cat "$log")")
launch
expect "the next start finds the database, and refuses that key" exits 1 'master key'
chown -R 0:0 "$volume"
settings=("${public[@]}" "SEED_AGENTS_MASTER_KEY=$key")
serve
stop

as=4242
chown -R $as:$as "$volume"
serve
expect "started as another user, it stays that user" has "$server" Uid "($as\s*){4}"
stop
expect "and leaves the volume's owner alone" owned_by $as "$volume"
