#!/bin/sh
# The image's seed-agents command. Started as root, it gives /data to the
# seed-agents user and becomes that user for good. Started as anyone else, it
# only runs the program.
set -eu

program=/usr/local/libexec/seed-agents
user=seed-agents

# A server on a container's loopback would look healthy and be unreachable. Asked
# for every address, it refuses to start until --allow-accounts is given.
case ${1:--} in
-*) export SEED_AGENTS_HTTP_HOSTNAME="${SEED_AGENTS_HTTP_HOSTNAME:-0.0.0.0}" ;;
esac

if [ "$(id -u)" != 0 ]; then
	exec "$program" "$@"
fi

# Links are changed and never followed, and -execdir keeps that true if a folder is
# swapped for a link meanwhile. A failure is not fatal, since a read-only file may be
# mounted here; the program names any file that it needs and cannot open.
if [ "${1:-}" != health ]; then
	find /data -xdev ! -user "$user" -execdir chown --no-dereference "$user:$user" {} + ||
		echo "seed-agents: some files in /data could not be given to uid $(id -u "$user")" >&2
fi

# On a machine of its own, as on Fly, the server starts in the root cgroup, where it could
# not make the cgroups that limit sandboxes. It gets one to divide. In a container they are
# read-only, and health then names the limits that apply instead.
delegate() { # FOLDER CONTROLLER, which is empty for version 2
	grep -Eq "^[0-9]+:([a-z,]+,)?$2(,[a-z,]+)?:/\$" /proc/self/cgroup && [ -w "$1/cgroup.procs" ] || return 0
	[ -n "$2" ] || echo '+memory +pids +cpu' >"$1/cgroup.subtree_control" || return 0
	mkdir -p "$1/$user" && chown "$user" "$1/$user" "$1/$user/cgroup.procs" || return 0
	[ -n "$2" ] || chown "$user" "$1/$user/cgroup.subtree_control" || return 0
	echo $$ >"$1/$user/cgroup.procs"
}
case ${1:--} in
--exec-selfcheck | --version | --help | -h) ;;
-*)
	delegate /sys/fs/cgroup '' 2>/dev/null || true
	for controller in memory pids cpu; do
		for folder in /sys/fs/cgroup/"$controller" /sys/fs/cgroup/"$controller",*; do
			delegate "$folder" "$controller" 2>/dev/null || true
		done
	done
	;;
esac

export HOME="/home/$user"
exec setpriv --reuid "$user" --regid "$user" --clear-groups --inh-caps=-all --no-new-privs "$program" "$@"
