#!/usr/bin/env bash
# PID 1 of the lab's Linux namespaces. It sets them up to look like a dedicated Kubernetes node, and
# reaps the orphaned processes that container shims leave behind.
set -euo pipefail
node=$1 libraries=$2

# Replaces a file's content inside the lab with a bind mount. The host's file is not changed.
override_file() {
  local target=$1 content=$2 copy
  copy=$(mktemp -p /run)
  echo "$content" >"$copy"
  mount --bind "$copy" "$target"
}

busybox hostname real
mount --make-rshared /
for path in /run /var/log /var/lib /var/cache; do mount -t tmpfs tmpfs "$path"; done

# runc drops LD_LIBRARY_PATH when it re-executes itself, so the lab's libraries must be in
# ld.so.cache.
tr : '\n' <<<"$libraries" >/run/ld.so.conf
ldconfig -X -f /run/ld.so.conf -C /run/ld.so.cache
mount --bind /run/ld.so.cache /etc/ld.so.cache

# Remount the cgroup v1 hierarchies, so that they are rooted in the lab's cgroup namespace.
if [[ ! -e /sys/fs/cgroup/cgroup.controllers ]]; then
  hierarchies=$(grep -E '^\S+ /sys/fs/cgroup/\S+ cgroup2? ' /proc/mounts)
  mount -t tmpfs tmpfs /sys/fs/cgroup
  while read -r _ path type options _; do
    mkdir -p "$path"
    mount -t "$type" -o "$options" cgroup "$path"
  done <<<"$hierarchies"
fi

# The kubelet requires these sysctl values. Fake them, so that the host's settings are not changed.
for path in /proc/sys/vm /proc/sys/kernel; do mount --bind -o ro "$path" "$path"; done
override_file /proc/sys/vm/overcommit_memory 1
override_file /proc/sys/vm/panic_on_oom 0
override_file /proc/sys/kernel/panic 10
override_file /proc/sys/kernel/panic_on_oops 1

# With systemd-resolved, /etc/resolv.conf is a symlink into /run, which the tmpfs above has emptied.
resolver=$(readlink -m /etc/resolv.conf)
[[ $resolver != /run/* ]] || install -D /dev/null "$resolver"
[[ ! -e $resolver ]] || override_file "$resolver" 'nameserver 127.0.0.1'

"$node" "$(dirname "$0")/main.mjs" "$libraries" || true

# The containers are killed anyway when this script exits, but their cgroups would be left behind.
for state in /run/containerd/runc/k8s.io/*/; do
  runc --root "$(dirname "$state")" delete --force "$(basename "$state")" &
done
wait
