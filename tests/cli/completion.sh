#!/usr/bin/env bash
# Completes words against the built programs. `make check` runs this from the top of the build tree.

# shellcheck source=client/cli/completion.sh
source "${srcdir:-.}/client/cli/completion.sh"

# expect WANTED PROGRAM [WORD]... PARTIAL
expect() {
    COMP_WORDS=("${@:2}")
    COMP_CWORD=$(($# - 2))
    _gpula "$2" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    [[ ${COMPREPLY[*]} == "$1" ]] && return
    echo "${COMP_WORDS[*]} gave '${COMPREPLY[*]}', not '$1'" >&2
    exit 1
}

expect convert "$GPULA_TEST_CLIENT" --json conv
expect --rtol "$GPULA_TEST_CLIENT" solve a.mtx --rt
expect jacobi "$GPULA_TEST_CLIENT" solve --precond j
expect '' "$GPULA_TEST_CLIENT" info conv
expect '--socket --socket-mode' "$GPULA_TEST_DAEMON" --sock
