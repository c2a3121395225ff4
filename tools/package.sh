#!/usr/bin/env bash
# package.sh BUILD_FOLDER OUTPUT_FOLDER: makes a Debian package of a build, and prints its path.
set -euo pipefail
build=$(realpath "$1")
output=$(realpath "$2")
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
umask 022
cd "$work"
root=debian/hotloupe

meson install -C "$build" --no-rebuild --quiet --strip --destdir "$work/$root"
mapfile -t binaries < <(find "$root" -type f \( -name '*.so' -o -path '*/bin/*' \))
find "$root" -name '*.1' -exec gzip -9n {} +
documents=$(find "$root" -path '*/doc/hotloupe')
cat "$documents/LICENSE" <(echo) "$documents/docs/licences.md" >"$documents/copyright"

# The dependencies are read from the binaries. What is only loaded or run on demand is listed here.
touch debian/control
depends=$(dpkg-shlibdeps -O "${binaries[@]}" 2>shlibdeps.log) || { cat shlibdeps.log >&2 && exit 1; }
version=$("$build/hotloupe" --version)
mkdir "$root/DEBIAN"
cat >"$root/DEBIAN/control" <<CONTROL
Package: hotloupe
Version: ${version#hotloupe }
Architecture: $(dpkg --print-architecture)
Maintainer: ${DEBFULLNAME:-The hotloupe authors}${DEBEMAIL:+ <$DEBEMAIL>}
Installed-Size: $(du -sk "$root" | cut -f1)
Depends: ${depends#shlibs:Depends=}, libncursesw6
Recommends: libcapstone4, libcurl4, libdebuginfod1
Suggests: binutils, less, libc6-dbg, llvm, valgrind, xdg-utils
Built-Using: $(dpkg-query -W -f '${source:Package} (= ${source:Version})' libiberty-dev)
Section: devel
Priority: optional
Description: shows what a source function became, and what it costs
 It shows a function's assembly beside its source, its CPU time, waits, calls,
 heap use and benchmark, and why it is slow. It works on release builds of
 Rust, C, C++ and .NET, also when the function was inlined.
CONTROL
(cd "$root" && find . -type f ! -path './DEBIAN/*' -printf '%P\0' | sort -z | xargs -0 md5sum) >"$root/DEBIAN/md5sums"
package=$output/hotloupe_${version#hotloupe }_$(dpkg --print-architecture).deb
dpkg-deb --root-owner-group --build "$root" "$package" >/dev/null
echo "$package"
