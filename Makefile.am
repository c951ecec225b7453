# One Makefile for the tree; each folder adds its part in its own build.am.
ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) -I$(top_srcdir)/client -I$(top_srcdir)/proto/public
AM_CFLAGS = -std=c11 -pthread $(WARNINGS) $(SANITIZERS)

bin_PROGRAMS =
check_LTLIBRARIES =
check_PROGRAMS =
include_HEADERS =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
noinst_PROGRAMS =
pkglib_LTLIBRARIES =
CLEANFILES =
EXTRA_DIST = CONTRIBUTING.md LICENSE README.md
TESTS =

include proto/build.am
include linalg/build.am
include cpu/build.am
include cuda/build.am
include daemon/build.am
include client/build.am
include client/cli/build.am
include client/python/build.am
include client/fortran/build.am
include systemd/build.am
include bench/build.am
include debian/build.am
include scripts/build.am
include tests/build.am

# These hold installed paths, which configuring for another prefix changes.
objects_with_paths = $(wildcard client/*-dial.lo daemon/*-device.*o)
$(objects_with_paths): Makefile
