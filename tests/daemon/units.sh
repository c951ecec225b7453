#!/usr/bin/env bash
# systemd must find no fault with the units, nor gpulad with the settings that come with them.
set -euo pipefail

command -v systemd-analyze >/dev/null || exit 77
units=$(dirname "$0")/../../systemd
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

# verify UNIT-FOLDER [OPTION]
verify() {
    cp "$1/gpulad.socket" "$folder"
    sed -e "s|@bindir@/gpulad|$GPULA_TEST_DAEMON|" -e "s|@sysconfdir@|/etc|" \
        "$1/gpulad.service.in" >"$folder/gpulad.service"
    # Without --recursive-errors, a misspelt key is only a warning.
    XDG_RUNTIME_DIR=$folder systemd-analyze verify --recursive-errors=no "${@:2}" \
        "$folder"/gpulad.{socket,service}
}

verify "$units"
verify "$units/user" --user
"$GPULA_TEST_DAEMON" --config "$units/gpulad.conf" --check
