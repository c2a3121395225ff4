#!/usr/bin/env bash
# Compiles the harness for .NET and for Mono with the SDK's compiler, with every warning as an error.
set -euo pipefail
host=$(readlink -f "$(command -v dotnet || echo "$HOTLOUPE_DEV_CACHE/dotnet-sdk/lib/dotnet/dotnet")" || true)
if [[ ! -x $host ]]; then
    echo "dev: without the .NET SDK, C# is not linted" >&2
    [[ ${CI:-} != true ]]
    exit
fi

newest() {
    printf '%s\n' "$@" | sort -V | tail -n 1
}

# compile SYMBOL LIBRARY...
compile() {
    local libraries=("${@:2}")
    "$host" "$(newest "${host%/*}"/sdk/*/Roslyn/bincore/csc.dll)" -nologo -noconfig -nostdlib -langversion:7.0 \
        -warn:9999 -warnaserror -features:strict "-d:$1" -out:build/harness-lint.dll "${libraries[@]/#/-r:}" agents/dotnet/*.cs
}

compile NET "$(newest "${host%/*}"/shared/Microsoft.NETCore.App/*)"/System*.dll
compile MONO /usr/lib/mono/4.5/{mscorlib,System,System.Core}.dll
