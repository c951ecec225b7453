#!/bin/sh
# Installs into a temporary folder, and builds and runs the example against that copy alone.
# `make check` runs this from the top of the build tree.
set -eu

# shellcheck source=tests/support/daemon.sh
. "${srcdir:-.}/tests/support/daemon.sh"

root=$work
library=$root$GPULA_TEST_LIBDIR/libgpulaclient.so

$GPULA_TEST_MAKE -s install DESTDIR="$root"

sed -n 's/^[a-z].*[ *]\(gpula_[a-z_]*\)(.*/\1/p' "${srcdir:-.}/client/gpula.h" | sort >"$root/declared"
sed -n 's/^static inline .*[ *]\(gpula_[a-z_]*\)(.*/\1/p' "${srcdir:-.}/client/gpula.h" >"$root/inline"
nm -D --defined-only "$library" | awk '{ print $3 }' | sort - "$root/inline" |
    diff "$root/declared" - || fail "the library must export what gpula.h declares, and no more"

if readelf -d "$library" | grep NEEDED | grep -Ev 'lib(c|msgpack-?c|[a-z]*san)\.so|ld-linux'; then
    fail "the library must need only libc and msgpack-c"
fi

"${srcdir:-.}/tests/install/works.sh" "$root" "$GPULA_TEST_BINDIR" "$GPULA_TEST_PKGCONFIGDIR"
