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

export HOME="/home/$user"
exec setpriv --reuid "$user" --regid "$user" --clear-groups --inh-caps=-all --no-new-privs "$program" "$@"
