#!/usr/bin/env bash
# Installs into $HOTLOUPE_DEV_CACHE the runtimes that the tests need and Debian does not install: the .NET SDK,
# an older .NET, and 32-bit Mono. One that cannot be had here is left out, and its tests are skipped.
set -euo pipefail
cache=$HOTLOUPE_DEV_CACHE

say() {
    printf 'dev: %s\n' "$*" >&2
}

# from_conda FOLDER PACKAGE
from_conda() {
    [[ ! -x $cache/$1/lib/dotnet/dotnet ]] || return 0
    if ! command -v micromamba >/dev/null; then
        say "without micromamba, $2 is not installed"
        return
    fi
    say "about to install conda-forge's $2 into $cache/$1"
    micromamba create -q -y -p "$cache/$1" --override-channels -c conda-forge "$2" >/dev/null
}

# Debian's i386 Mono conflicts with its amd64 one, so it is only unpacked. It shares the class library.
unpack_mono_x86() {
    local root=$cache/mono-x86 package
    [[ ! -x $cache/bin/mono-x86 && $(uname -m) == x86_64 ]] && command -v apt-get >/dev/null || return 0
    say "about to unpack 32-bit Mono into $root"
    mkdir -p "$root/apt/lists/partial" "$cache/bin"
    cd "$root/apt"
    local apt=(apt-get -qq -o APT::Architecture=i386 -o APT::Architectures=i386 -o "APT::Sandbox::User=$(id -un)"
        -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD" -o Dir::State::status=/dev/null)
    "${apt[@]}" update
    "${apt[@]}" download mono-runtime-sgen mono-runtime-common libc6 libgcc-s1 libstdc++6 zlib1g \
        libgssapi-krb5-2 libkrb5-3 libk5crypto3 libkrb5support0 libcom-err2 libkeyutils1
    for package in *.deb; do
        dpkg-deb -x "$package" "$root"
    done
    cd "$root"
    rm -r apt
    sed "s|[$]mono_libdir|$root/usr/lib|" etc/mono/config >config
    printf '#!/usr/bin/env bash\nMONO_CONFIG=%q exec %q --library-path %q %q "$@"\n' "$root/config" \
        "$(find "$root" -name ld-linux.so.2 -type f)" "$root/lib/i386-linux-gnu:$root/usr/lib/i386-linux-gnu" \
        "$root/usr/bin/mono-sgen" >"$cache/bin/mono-x86"
    chmod +x "$cache/bin/mono-x86"
}

command -v dotnet >/dev/null || from_conda dotnet-sdk dotnet-sdk=10.0
from_conda dotnet-older dotnet-runtime=8.0
unpack_mono_x86
