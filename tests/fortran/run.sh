#!/bin/sh
# Builds the Fortran module, its tests and the example against the build tree, and runs them.
set -eu
top=$(cd "${srcdir:-.}" && pwd)
built=$PWD/client
# shellcheck source=tests/support/daemon.sh
. "$top/tests/support/daemon.sh"

command -v gfortran >/dev/null || skip "these tests need gfortran"
start_daemon "$GPULA_TEST_DAEMON"
cd "$work"

fortran() {
    # shellcheck disable=SC2086 # a list of words
    gfortran -std=f2018 -Wall -Wextra -Wno-compare-reals -Werror -fcheck=all $GPULA_TEST_SANITIZERS "$@"
}

run() {
    fortran -o program "$1" gpula.o -L"$built/.libs" -lgpulaclient
    LD_LIBRARY_PATH=$built/.libs ./program
}

fortran -c "$built/fortran/gpula.f90"

for function in $(nm -D --defined-only "$built/.libs/libgpulaclient.so" | awk '{ print $3 }'); do
    grep -q "name='$function'" "$built/fortran/gpula.f90" || fail "the module lacks $function"
done

run "$top/tests/fortran/arrays.f90"

answer=$(run "$top/examples/heat.f90" | xargs)
[ "$answer" = "peak 0.61198 theory 0.61198" ] || fail "the example printed: $answer"

awk '/^```/ { inside = /fortran/; next } inside' "$top/docs/fortran.md" >page.f90
answer=$(run page.f90 | xargs)
[ "$answer" = "ok 1.0 2.0 3.0" ] || fail "the program in docs/fortran.md printed: $answer"

# A descriptor of a temporary copy would dangle, so these must not compile.
for mistake in 'plain' 'aimed(::2)'; do
    printf 'use gpula\nreal :: plain(4)\nreal, target :: aimed(4)\ntype(gpula_array) :: a\n' >mistake.f90
    printf 'a = gpula_dense(%s)\nend\n' "$mistake" >>mistake.f90
    ! gfortran -std=f2018 -fsyntax-only mistake.f90 2>/dev/null || fail "gpula_dense took $mistake"
done
