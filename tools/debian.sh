# shellcheck shell=bash disable=SC2154
# For the checks that make a Debian of their own in the folder $root, and write what happens to $log.

say() {
    printf 'dev: %s\n' "$*" >&2
}

# in_own_namespaces SCRIPT ARGUMENT...: runs it with a fresh folder as its last argument. So no mount and no process
# outlasts the check, however it ends.
in_own_namespaces() {
    root=$(mktemp -d "$PWD/build/debian.XXXXXX")
    trap 'rm -rf --one-file-system "$root"' EXIT
    chmod 755 "$root"
    unshare --mount --pid --kill-child --mount-proc "$@" "$root"
}

debian_mirror() {
    # shellcheck disable=SC2016 # apt's own variable
    apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p | grep . ||
        { say "apt knows no Debian mirror here; run apt-get update on a Debian machine" && return 1; }
}

inside() {
    chroot "$root" env -i -C /tmp PATH=/usr/sbin:/usr/bin HOME=/tmp LANG=C.UTF-8 DEBIAN_FRONTEND=noninteractive \
        ${http_proxy:+"http_proxy=$http_proxy"} "$@"
}

# make_debian SUITE
make_debian() {
    local mirror
    mirror=$(debian_mirror)
    say "making a minimal Debian ($1) from $mirror"
    debootstrap --variant=minbase "$1" "$root" "$mirror" >"$log" 2>&1
    apt-config dump Acquire::http >"$root/etc/apt/apt.conf.d/90host"
    cp /etc/hosts "$root/etc/hosts"
    mount -t proc proc "$root/proc"
    mount -t sysfs -o ro sysfs "$root/sys"
    inside apt-get update >>"$log" 2>&1
}

# packages_of LIST: the names in tools/packages/LIST.txt.
packages_of() {
    grep -v -E '^(#|$)' "tools/packages/$1.txt"
}
