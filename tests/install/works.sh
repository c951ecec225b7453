#!/bin/sh
# works.sh ROOT BINDIR PKGCONFIGDIR
# Uses an installed daemon, command line, library and pkg-config file, and nothing of the build's.
# ROOT is what DESTDIR was, and may be empty.
set -eu
top=$(cd "$(dirname "$0")/../.." && pwd)
# shellcheck source=tests/support/daemon.sh
. "$top/tests/support/daemon.sh"

root=$1 bindir=$2
export PKG_CONFIG_LIBDIR="$root$3" PKG_CONFIG_PATH=''
LD_LIBRARY_PATH=$root$(pkg-config --variable=libdir gpulaclient)
export LD_LIBRARY_PATH
cd "$work"

grep -qF "$bindir/gpulad" "$LD_LIBRARY_PATH/libgpulaclient.so" ||
    fail "the library would start another daemon than $bindir/gpulad"
grep -qF "${LD_LIBRARY_PATH#"$root"}/gpula" "$root$bindir/gpulad" ||
    fail "gpulad would look for its CUDA module under another prefix"
[ -s "$root$(pkg-config --variable=fortran_module gpulaclient)" ] || fail "no Fortran module"

flags=$(PKG_CONFIG_SYSROOT_DIR=$root PKG_CONFIG_ALLOW_SYSTEM_CFLAGS=1 \
    PKG_CONFIG_ALLOW_SYSTEM_LIBS=1 pkg-config --cflags --libs gpulaclient)
# shellcheck disable=SC2086 # both are lists of words
${GPULA_TEST_CC:-cc} -std=c99 -Wall -Wextra -pedantic -Werror -o solve "$top/examples/solve.c" $flags

start_daemon "$root$bindir/gpulad"
answer=$(./solve)
[ "$answer" = "x = 1 2 3" ] || fail "the example printed: $answer"

"$root$bindir/gpula-client" generate poisson2d-10 -o a.mtx
"$root$bindir/gpula-client" solve a.mtx -o x.npy
