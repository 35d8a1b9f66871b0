# shellcheck shell=bash
# Set-up shared by the scripts, for Debian 12 and Ubuntu 24.04. Sourcing it enters the checkout.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

tools=$PWD/build-tools

say() {
    printf '\n== %s\n' "$*" >&2
}

apt_as_root() {
    local sudo=()
    ((EUID == 0)) || sudo=(sudo)
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=600 "$@" >&2
}

update_package_lists() {
    [[ -v lists_are_fresh ]] || apt_as_root update
    lists_are_fresh=1
}

is_installed() {
    [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
}

is_offered() {
    [[ $(LC_ALL=C apt-cache policy "$1") =~ Candidate:\ [0-9] ]]
}

# install_packages NAME...: installs those that are missing. A name that ends in ? is one that some
# distributions lack; the tests that need it then skip.
install_packages() {
    local name missing=()
    if ! command -v apt-get >/dev/null; then
        say "This system has no apt-get, so install its equivalents of: ${*%\?}"
        return
    fi
    for name; do
        is_installed "${name%\?}" && continue
        update_package_lists
        if [[ $name == *\? ]] && ! is_offered "${name%\?}"; then
            say "This distribution has no ${name%\?}: the tests that need it will skip"
        else
            missing+=("${name%\?}")
        fi
    done
    ((${#missing[@]})) || return 0
    say "Installing ${missing[*]}"
    apt_as_root install -y --no-install-recommends "${missing[@]}"
}

install_build_packages() {
    install_packages gcc libc6-dev cmake make pkgconf libssl-dev libsodium-dev libcurl4-openssl-dev \
        libjansson-dev libzmq3-dev libinih-dev libmicrohttpd-dev libsystemd-dev libevent-dev \
        ocl-icd-opencl-dev "$@"
}

# Puts the pinned Python tools on the PATH.
install_python_tools() {
    if ! cmp -s scripts/requirements.txt "$tools/requirements.txt"; then
        install_packages python3-venv ca-certificates
        say "Installing the Python tools in $tools"
        python3 -m venv "$tools"
        "$tools/bin/pip" install --quiet --requirement scripts/requirements.txt
        cp scripts/requirements.txt "$tools"
    fi
    PATH=$tools/bin:$PATH
}

# Debian 12 ships promtool only inside the prometheus package, and installing that starts a server.
unpack_promtool() {
    local package=prometheus
    if command -v promtool >/dev/null || ! command -v apt-get >/dev/null; then return; fi
    update_package_lists
    if is_offered promtool; then package=promtool; fi
    (
        cd "$tools"
        apt-get -q download "$package" >&2
        dpkg-deb --fsys-tarfile "$package"_*.deb | tar -x --strip-components=2 ./usr/bin/promtool
        rm "$package"_*.deb
    )
}

install_test_tools() {
    install_build_packages libcmocka-dev pocl-opencl-icd git dpkg-dev file systemd mandoc \
        faketime openssl 'oclgrind?' 'litecoind?' 'chromium?'
    install_python_tools
    unpack_promtool
}

# build FOLDER TARGET[,TARGET...] CMAKE_OPTION...
build() {
    local targets
    IFS=, read -ra targets <<<"$2"
    say "Building $1"
    cmake -S . -B "$1" -DCMAKE_RULE_MESSAGES=OFF "${@:3}" >&2
    cmake --build "$1" --target "${targets[@]}" --parallel "$(nproc)" >&2
}
