# shellcheck shell=bash
# Set-up shared by the scripts, for Debian 12 and Ubuntu 24.04. Sourcing it enters the checkout.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

tools=$PWD/build-tools
cuda_tools=$tools/cuda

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
        libjansson-dev libzmq3-dev libmicrohttpd-dev libsystemd-dev libevent-dev \
        ocl-icd-opencl-dev "$@"
}

# is_current FOLDER REQUIREMENTS: whether make_venv has made the folder from the file as it is now.
is_current() {
    cmp -s "$2" "$1/requirements.txt"
}

# make_venv FOLDER REQUIREMENTS
make_venv() {
    is_current "$@" && return
    install_packages python3-venv ca-certificates &&
        say "Installing the packages of $2 in $1" &&
        python3 -m venv "$1" &&
        "$1/bin/pip" install --quiet --requirement "$2" >&2 &&
        cp "$2" "$1/requirements.txt"
}

# Puts the pinned Python tools on the PATH.
install_python_tools() {
    make_venv "$tools" scripts/requirements.txt
    PATH=$tools/bin:$PATH
}

# NVIDIA's own compiler libraries, about 130 MB to download. Every later `build` uses them.
install_cuda_compiler() {
    make_venv "$cuda_tools" scripts/requirements-cuda.txt
}

has_nvidia_driver() {
    [[ -d /proc/driver/nvidia ]] || python3 -c 'import ctypes; ctypes.CDLL("libcuda.so.1")' 2>/dev/null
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
    local targets cuda_venv=
    if has_nvidia_driver && ! install_cuda_compiler; then
        say "The CUDA compiler could not be installed. Unless there is nvcc, NVIDIA cards will use OpenCL"
    fi
    if is_current "$cuda_tools" scripts/requirements-cuda.txt; then cuda_venv=$cuda_tools; fi
    IFS=, read -ra targets <<<"$2"
    say "Building $1"
    cmake -S . -B "$1" -DCMAKE_RULE_MESSAGES=OFF -DADIT_CUDA_VENV="$cuda_venv" "${@:3}" >&2
    cmake --build "$1" --target "${targets[@]}" --parallel "$(nproc)" >&2
}
