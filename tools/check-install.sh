#!/usr/bin/env bash
# check-install.sh PACKAGE, as root: in a minimal Debian 12, the package alone must work, and so must
# `./dev demo` in a clone of what is committed.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/.."
package=$1
suite=bookworm

say() {
    printf 'dev: %s\n' "$*" >&2
}

# All mounts and processes are in namespaces of their own, so none outlasts the check, however it ends.
if (($# == 1)); then
    root=$(mktemp -d "$PWD/build/debian.XXXXXX")
    trap 'rm -rf --one-file-system "$root"' EXIT
    unshare --mount --pid --kill-child --mount-proc tools/check-install.sh "$package" "$root"
    exit
fi
root=$2
log=$PWD/build/check-install.log
trap 'say "the check failed; $log has the details"' ERR

inside() {
    chroot "$root" env -i -C /tmp PATH=/usr/sbin:/usr/bin HOME=/tmp LANG=C.UTF-8 DEBIAN_FRONTEND=noninteractive \
        ${http_proxy:+"http_proxy=$http_proxy"} "$@"
}

# expect TEXT COMMAND...
expect() {
    local said
    said=$(inside "${@:2}" 2>&1 | tee -a "$log")
    grep -q -F "$1" <<<"$said"
}

# shellcheck disable=SC2016 # apt's own variable
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
[[ $mirror ]] || { say "apt knows no Debian mirror here; run apt-get update on a Debian machine" && exit 1; }
say "making a minimal Debian 12 from $mirror"
chmod 755 "$root"
debootstrap --variant=minbase "$suite" "$root" "$mirror" >"$log" 2>&1
apt-config dump Acquire::http >"$root/etc/apt/apt.conf.d/90host"
cp /etc/hosts "$root/etc/hosts"
mount -t proc proc "$root/proc"
mount -t sysfs -o ro sysfs "$root/sys"

say "installing the package, and running it as a plain user"
cp "$package" examples/split.c tests/programs/grow.c "$root/tmp"
for program in split grow; do
    (cd "$root/tmp" && cc -O2 -g "-fdebug-prefix-map=$root=" "$program.c" -o "$program")
done
inside apt-get update >>"$log" 2>&1
inside apt-get install -y --no-install-recommends "./${package##*/}" >>"$log" 2>&1
plainly=(setpriv --reuid=nobody --regid=nogroup --clear-groups)
expect 'scramble  split.c' "${plainly[@]}" hotloupe cpu ./split
expect 'at the peak' "${plainly[@]}" hotloupe heap ./grow
expect 'x ^= x >> 29;' "${plainly[@]}" hotloupe asm ./split scramble

say "cloning, and running ./dev demo"
inside apt-get purge -y --autoremove hotloupe >>"$log" 2>&1
inside apt-get install -y --no-install-recommends git >>"$log" 2>&1
git -c "safe.directory=$PWD" clone -q --bare --single-branch "file://$PWD" "$root/srv/hotloupe.git"
inside git clone -q file:///srv/hotloupe.git
expect 'x ^= x >> 29;' hotloupe/dev demo
say "the package runs cpu, heap and asm, and the clone passes ./dev demo"
