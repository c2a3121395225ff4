#!/usr/bin/env bash
# Builds this tree for AArch64, and records a few programs with it on Debian's kernel under QEMU. That guest also has
# a `cycles` counter and /proc/kcore, which many virtual machines lack. test_aarch64.py judges the results.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/../.."
# shellcheck source=tools/debian.sh
source tools/debian.sh

folder=$PWD/build/aarch64
sysroot=$folder/sysroot
guest=$folder/guest
log=$folder.log
mkdir -p "$folder"
trap 'say "the check failed; $log has the details"' ERR

if [[ ! -f $folder/has-sysroot ]]; then
    say "unpacking Debian 12 for AArch64"
    rm -rf "$sysroot"
    packages=$(packages_of build | grep -E '^(lib|zlib)' | xargs)
    mmdebstrap --variant=extract --arch=arm64 --include="$packages busybox-static libcapstone4 linux-image-cloud-arm64" bookworm \
        "$sysroot" "$(debian_mirror)" >"$log" 2>&1
    find "$sysroot" -type l -lname '/*' -exec sh -c 'ln -sfnr "$0$(readlink "$1")" "$1"' "$sysroot" {} \;
    touch "$folder/has-sysroot"
fi

say "building for AArch64"
cat >"$folder/cross.ini" <<INI
[binaries]
c = ['aarch64-linux-gnu-gcc', '--sysroot=$sysroot']
ar = 'aarch64-linux-gnu-ar'
pkgconfig = 'pkgconf'
[properties]
sys_root = '$sysroot'
pkg_config_libdir = ['$sysroot/usr/lib/aarch64-linux-gnu/pkgconfig', '$sysroot/usr/share/pkgconfig']
[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'aarch64'
endian = 'little'
INI
[[ -f $folder/build/build.ninja ]] ||
    meson setup "$folder/build" --cross-file "$folder/cross.ini" --prefix=/usr --libdir=lib -Dwerror=true >>"$log" 2>&1
rm -rf "$guest"
meson install -C "$folder/build" --destdir "$guest" >>"$log" 2>&1

mkdir -p "$guest"/{bin,lib,proc,sys,dev,tmp,results}
cp "$sysroot/bin/busybox" "$guest/bin"
cp tools/machines/guest.sh "$guest/init"
cp -a "$sysroot"/{lib,usr/lib}/aarch64-linux-gnu/*.so* "$guest/lib"
find "$guest/lib" -type l -exec sh -c 'ln -sfn "$(basename "$(readlink "$0")")" "$0"' {} \;
for program in examples/split.c tests/programs/leaks.c; do
    aarch64-linux-gnu-gcc -O2 -g -pthread "$program" -o "$guest/tmp/$(basename "$program" .c)"
done
(cd "$guest" && find . | cpio --quiet -o -H newc >"$folder/initramfs")

say "recording under QEMU"
timeout 1200 qemu-system-aarch64 -M virt -cpu max,pauth-impdef=on -smp 2 -m 1500 -nic none -nographic -no-reboot \
    -kernel "$sysroot"/boot/vmlinuz-* -initrd "$folder/initramfs" -append 'quiet panic=-1' </dev/null >"$folder/console"
rm -rf "$folder/results"
tr -d '\r' <"$folder/console" | sed -n '/^RESULTS$/,/^END$/p' | sed '1d;$d' | base64 -d | tar -xz -C "$folder"
HOTLOUPE_RESULTS=$folder/results "$HOTLOUPE_DEV_CACHE/venv/bin/pytest" -q tools/machines/test_aarch64.py
