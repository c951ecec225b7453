# shellcheck shell=bash
# The set-up that the scripts share. Sourcing this moves to the top of the tree.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Debian 12 and Ubuntu 24.04 have the same names.
build_packages=(
    gcc g++ libc6-dev make autoconf automake libtool pkg-config
    libuv1-dev libmsgpack-dev libopenblas-dev liblapacke-dev zlib1g-dev libjansson-dev uthash-dev
    libsuperlu-dev libsuitesparse-dev
    libzip-dev help2man libcmocka-dev
    libsystemd-dev libinih-dev
)

say() {
    printf '==> %s\n' "$*"
}

die() {
    printf '%s: %s\n' "$0" "$*" >&2
    exit 1
}

# Shows a command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || {
        printf '%s\n' "$output" >&2
        die "failed: $*"
    }
}

install_packages() {
    local package missing=() as_root=()

    if ! command -v apt-get >/dev/null; then
        say "There is no apt here, so install the likes of these yourself: $*"
        return
    fi
    for package; do
        dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID)); then
        command -v sudo >/dev/null || die "as root, run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    say "Installing with apt: ${missing[*]}"
    "${as_root[@]}" apt-get -qq update
    quietly "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y --no-install-recommends "${missing[@]}"
}

# Each GPU architecture takes a minute or more to compile, so this names only the machine's own.
cuda_option() {
    local found usable

    found=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null) || found=
    found=$(tr -d . <<<"$found" | awk '/^[0-9]+$/')
    usable=$(awk '$1 >= 80' <<<"${found:-90}" | sort -nu | paste -sd,)
    if [[ $usable ]]; then
        echo "--with-cuda-arch=$usable"
    else
        echo --without-cuda
    fi
}

# For the tests of the bindings, the linters and the benchmark.
install_tools() {
    install_packages gfortran python3-dev python3-venv
    say "Installing with pip, in build-tools/"
    python3 -m venv build-tools
    quietly build-tools/bin/pip install --requirement scripts/requirements.txt
    PATH=$PWD/build-tools/bin:$PATH
}

prepare_tree() {
    install_packages "${build_packages[@]}"
    quietly autoreconf --install
}

# build FOLDER [CONFIGURE-OPTION]...
build() {
    local folder=$1 before
    shift

    say "Building in $folder/"
    mkdir -p "$folder"
    before=$("$folder/config.status" --config 2>/dev/null) || before=
    quietly env -C "$folder" ../configure "$@"
    sed -n 's/^configure:[0-9]*: \(CUDA back end: \)/\1/p' "$folder/config.log"
    # make does not notice new flags.
    [[ $before == "$("$folder/config.status" --config)" ]] || quietly make -s -C "$folder" clean
    quietly make -s -C "$folder" -j"$(nproc)"
}
