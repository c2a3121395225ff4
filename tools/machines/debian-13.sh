#!/usr/bin/env bash
# As root: builds this tree in Debian 13, whose compilers and C library are newer, and runs the recorders' tests there.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/../.."
# shellcheck source=tools/debian.sh
source tools/debian.sh

if (($# == 0)); then
    in_own_namespaces tools/machines/debian-13.sh
    exit
fi
root=$1
log=$PWD/build/debian-13.log
trap 'say "the check failed; $log has the details"' ERR

make_debian trixie
mount --rbind /dev "$root/dev"
mapfile -t packages < <(packages_of build && packages_of debian-13)
inside apt-get install -y --no-install-recommends "${packages[@]}" >>"$log" 2>&1
mkdir "$root/srv/hotloupe"
git ls-files -z --cached --others --exclude-standard | tar -c --null --ignore-failed-read -T - | tar -x -C "$root/srv/hotloupe"

say "building and testing in Debian 13"
inside meson setup /srv/hotloupe/build /srv/hotloupe -Dtests=true -Dwerror=true >>"$log" 2>&1
inside ninja -k 0 -C /srv/hotloupe/build >>"$log" 2>&1
recorders=(cpu timer unwinding harm heap heap_agent heap_allocators heap_leaks heap_sampling wall trace trace_detours)
recorders=("${recorders[@]/#/tests/e2e/test_}")
inside env -C /srv/hotloupe pytest -q --numprocesses auto --dist loadgroup "${recorders[@]/%/.py}" 2>&1 | tee -a "$log" | tail -n 30
