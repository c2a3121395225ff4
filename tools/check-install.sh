#!/usr/bin/env bash
# check-install.sh PACKAGE, as root: in a minimal Debian 12, the package alone must work, and so must
# `./dev demo` in a clone of what is committed.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/.."
# shellcheck source=tools/debian.sh
source tools/debian.sh
package=$1

if (($# == 1)); then
    in_own_namespaces tools/check-install.sh "$package"
    exit
fi
root=$2
log=$PWD/build/check-install.log
trap 'say "the check failed; $log has the details"' ERR

# expect TEXT COMMAND...
expect() {
    local said
    said=$(inside "${@:2}" 2>&1 | tee -a "$log")
    grep -q -F "$1" <<<"$said"
}

make_debian bookworm

say "installing the package, and running it as a plain user"
cp "$package" examples/split.c tests/programs/grow.c "$root/tmp"
for program in split grow; do
    (cd "$root/tmp" && cc -O2 -g "-fdebug-prefix-map=$root=" "$program.c" -o "$program")
done
inside apt-get install -y --no-install-recommends "./${package##*/}" >>"$log" 2>&1
plainly=(setpriv --reuid=nobody --regid=nogroup --clear-groups)
expect 'scramble  split.c' "${plainly[@]}" hotloupe cpu ./split
expect 'at the peak' "${plainly[@]}" hotloupe heap ./grow
expect 'x ^= x >> 29;' "${plainly[@]}" hotloupe asm ./split scramble
expect 'of wall time' "${plainly[@]}" hotloupe wall ./split 100
expect '201 calls' "${plainly[@]}" hotloupe trace ./split 100
expect 'scramble' "${plainly[@]}" hotloupe cpu -o split.loupe ./split 200
expect 'Loops' "${plainly[@]}" hotloupe explain split.loupe
inside apt-get install -y --no-install-recommends valgrind >>"$log" 2>&1
expect 'instructions in a run' "${plainly[@]}" hotloupe count ./split 1

say "cloning, and running ./dev demo"
inside apt-get purge -y --autoremove hotloupe valgrind >>"$log" 2>&1
inside apt-get install -y --no-install-recommends git >>"$log" 2>&1
git -c "safe.directory=$PWD" clone -q --bare --single-branch "file://$PWD" "$root/srv/hotloupe.git"
inside git clone -q file:///srv/hotloupe.git
expect 'x ^= x >> 29;' hotloupe/dev demo
say "the package runs cpu, heap, asm, wall, trace, explain and count, and the clone passes ./dev demo"
