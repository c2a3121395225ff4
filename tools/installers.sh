# shellcheck shell=bash disable=SC2154
# Part of ./dev: installs the packages and tools that its commands need.

# Installs what is missing of the packages in tools/packages/LIST.txt.
install_packages() {
    local list package wanted=() missing=() as_root=()
    for list in "$@"; do
        mapfile -t -O "${#wanted[@]}" wanted < <(grep -v -E '^(#|$)' "tools/packages/$list.txt")
    done
    if ! command -v dpkg-query >/dev/null; then
        say "this is not Debian or Ubuntu; going on as if you had the equivalents of: ${wanted[*]}"
        return
    fi
    local installed
    installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p')
    for package in "${wanted[@]}"; do
        grep -qxF "$package" <<<"$installed" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    say "about to install, with ${as_root[*]:+sudo }apt-get: ${missing[*]}"
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

install_python_tools() {
    cmp -s tools/requirements.txt "$venv/requirements.txt" && return
    say "about to install into $venv: $(xargs <tools/requirements.txt)"
    [[ -x $venv/bin/pip ]] || /usr/bin/python3 -m venv "$venv"
    "$venv/bin/pip" install -q -r tools/requirements.txt
    cp tools/requirements.txt "$venv/requirements.txt"
}

# install_crate CRATE VERSION PROGRAM: builds it for release, with debug info.
install_crate() {
    [[ -x $HOTLOUPE_DEV_CACHE/bin/$3 ]] && return
    say "about to build $1 $2 from its crate into $HOTLOUPE_DEV_CACHE"
    cargo install -q --locked --root "$HOTLOUPE_DEV_CACHE" --version "$2" "$1" \
        --config profile.release.debug=true --config profile.release.strip=false
}

# install_from_conda FOLDER PROGRAM PACKAGE...: without micromamba, the tests that need the program are skipped.
install_from_conda() {
    local folder=$HOTLOUPE_DEV_CACHE/$1 program=$2
    shift 2
    [[ ! -x $folder/bin/$program ]] || return 0
    if ! command -v micromamba >/dev/null; then
        say "without micromamba, this is not installed: $*"
        return
    fi
    say "about to install from conda-forge into $folder: $*"
    micromamba create -q -y -p "$folder" --override-channels -c conda-forge "$@" >/dev/null
}

install_node_tools() {
    local folder=$HOTLOUPE_DEV_CACHE/node
    cmp -s tools/package.json "$folder/installed.json" && return
    command -v npm >/dev/null || install_packages node
    say "about to install into $folder the packages of tools/package.json"
    mkdir -p "$folder"
    cp tools/package.json "$folder"
    npm install --prefix "$folder" --silent --no-audit --no-fund
    cp tools/package.json "$folder/installed.json"
}

install_test_tools() {
    install_packages build test
    command -v cargo >/dev/null || install_packages rust
    install_python_tools
    command -v go >/dev/null || install_packages go
    install_node_tools
    install_crate ripgrep 15.2.0 rg
    # Debian's build of SQLite's shell has no symbols, and its Node and Python are older.
    install_from_conda sqlite sqlite3 sqlite=3.53
    install_from_conda runtimes node nodejs=26 python=3.13
    install_from_conda geckodriver geckodriver geckodriver
    install_from_conda python-3.12 python3 python=3.12
    tools/install-dotnet.sh
}
