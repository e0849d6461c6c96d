#!/usr/bin/env bash
# Runs a lab as root until stdin is closed, then removes the lab's folder. See start.mjs.
#
# The lab has its own PID, network and mount namespaces. No traffic can leave the machine, and when
# the lab's first process exits, the kernel kills all the others. Only the API server's port is
# exposed to the host, on 127.0.0.1.
set -uo pipefail
folder=$1 port=$2 node=$3 programs=$4 libraries=$5
script_folder=$(cd "$(dirname "$0")" && pwd)
export PATH=$programs:/usr/sbin:/usr/bin:/sbin:/bin
umask 022
cd "$folder" || exit

# Relay the host's port to a Unix socket. A second socat in the lab relays that to the API server.
LD_LIBRARY_PATH=$libraries socat -b 65536 \
  "TCP-LISTEN:$port,bind=127.0.0.1,fork,reuseaddr,nodelay,backlog=512" UNIX-CONNECT:api.sock \
  &>outer-relay.log &
relay_pid=$!

namespaces=(--pid --net --mount --uts --ipc)
# With cgroup v1, the pods' cgroups can be nested under this script's cgroup. cgroup v2 forbids
# that, because this cgroup contains processes.
[[ -e /sys/fs/cgroup/cgroup.controllers ]] || namespaces+=(--cgroup)
unshare "${namespaces[@]}" --mount-proc --fork --kill-child \
  bash "$script_folder/inside/init.sh" "$node" "$libraries" &>init.log
kill "$relay_pid"

# The lab may have exited unexpectedly. Notify the parent process, and keep the logs until the
# parent closes stdin.
trap '' PIPE
echo ended 2>/dev/null
cat >/dev/null
rm -rf --one-file-system "$folder"
