#!/bin/sh
# Installs into a temporary folder, and builds and runs the example against that copy alone.
# `make check` runs this from the top of the build tree.
set -eu

root=$(mktemp -d /tmp/gpula-test-XXXXXX)
daemon=
trap '[ -z "$daemon" ] || { kill "$daemon"; wait "$daemon"; }; rm -rf "$root"' EXIT
library=$root$GPULA_TEST_LIBDIR/libgpulaclient.so

fail() {
    echo "$*" >&2
    exit 1
}

$GPULA_TEST_MAKE -s install DESTDIR="$root"

sed -n 's/^[a-z].*[ *]\(gpula_[a-z_]*\)(.*/\1/p' "${srcdir:-.}/client/gpula.h" | sort >"$root/declared"
sed -n 's/^static inline .*[ *]\(gpula_[a-z_]*\)(.*/\1/p' "${srcdir:-.}/client/gpula.h" >"$root/inline"
nm -D --defined-only "$library" | awk '{ print $3 }' | sort - "$root/inline" |
    diff "$root/declared" - || fail "the library must export what gpula.h declares, and no more"

if readelf -d "$library" | grep NEEDED | grep -Ev 'lib(c|msgpack-?c|[a-z]*san)\.so|ld-linux'; then
    fail "the library must need only libc and msgpack-c"
fi

flags=$(PKG_CONFIG_LIBDIR=$root$GPULA_TEST_PKGCONFIGDIR PKG_CONFIG_PATH='' \
    PKG_CONFIG_SYSROOT_DIR=$root PKG_CONFIG_ALLOW_SYSTEM_CFLAGS=1 PKG_CONFIG_ALLOW_SYSTEM_LIBS=1 \
    pkg-config --cflags --libs gpulaclient)
# shellcheck disable=SC2086 # both are lists of words
$GPULA_TEST_CC -std=c99 -Wall -Wextra -pedantic -Werror -o "$root/solve" \
    "${srcdir:-.}/examples/solve.c" $flags

export GPULA_SOCKET="$root/gpula.sock" LD_LIBRARY_PATH="$root$GPULA_TEST_LIBDIR"
mkfifo "$root/ready"
"$root$GPULA_TEST_BINDIR/gpulad" --socket "$GPULA_SOCKET" --device cpu --ready-fd 3 3>"$root/ready" &
daemon=$!
said=$(cat "$root/ready")
[ "$said" = ready ] || fail "gpulad did not start: $said"

answer=$("$root/solve")
[ "$answer" = "x = 1 2 3" ] || fail "the example printed: $answer"
