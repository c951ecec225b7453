# shellcheck shell=sh
# For test scripts: a folder, $work, and a daemon of their own, which both go at exit.

work=$(mktemp -d /tmp/gpula-test-XXXXXX)
daemon=
trap '[ -z "$daemon" ] || { kill "$daemon"; wait "$daemon"; }; rm -rf "$work"' EXIT

fail() {
    echo "$*" >&2
    exit 1
}

skip() {
    echo "$*"
    exit 77
}

# start_daemon PROGRAM
start_daemon() {
    export GPULA_SOCKET="$work/gpula.sock"
    mkfifo "$work/ready"
    "$1" --socket "$GPULA_SOCKET" --device cpu --ready-fd 3 3>"$work/ready" &
    daemon=$!
    said=$(cat "$work/ready")
    [ "$said" = ready ] || fail "gpulad did not start: $said"
}
