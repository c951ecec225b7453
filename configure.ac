AC_PREREQ([2.69])
AC_INIT([gpula], [0.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_SRCDIR([client/gpula.h])
AM_INIT_AUTOMAKE([foreign subdir-objects -Wall -Werror -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_OPENMP
LT_INIT([disable-static])

dnl msgpack-c changed its pkg-config name in version 6.
PKG_CHECK_MODULES([MSGPACK], [msgpack-c], [], [PKG_CHECK_MODULES([MSGPACK], [msgpack])])
PKG_CHECK_MODULES([UV], [libuv >= 1.44])
PKG_CHECK_MODULES([SERVICE], [libsystemd inih])
PKG_CHECK_MODULES([BLAS], [openblas lapacke])
PKG_CHECK_MODULES([SUPERLU], [superlu >= 5.3])
AC_CHECK_HEADER([suitesparse/amd.h], [], [AC_MSG_ERROR([AMD, from SuiteSparse, is needed])])
PKG_CHECK_MODULES([ZLIB], [zlib])
PKG_CHECK_MODULES([ZIP], [libzip >= 1.4])
PKG_CHECK_MODULES([JANSSON], [jansson])
AC_CHECK_HEADER([uthash.h], [], [AC_MSG_ERROR([uthash is needed])])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])
AC_PATH_PROG([HELP2MAN], [help2man])
AM_CONDITIONAL([HAVE_HELP2MAN], [test -n "$HELP2MAN"])
PKG_INSTALLDIR

GPULA_CUDA

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
WARNINGS="-Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla"
AS_IF([test "$enable_werror" = yes], [WARNINGS="$WARNINGS -Werror"])
AC_SUBST([WARNINGS])

AC_ARG_ENABLE([sanitizers],
  [AS_HELP_STRING([--enable-sanitizers=LIST], [build with -fsanitize=LIST, such as address,undefined])])
AS_CASE([$enable_sanitizers],
  ["" | no], [],
  [yes], [AC_MSG_ERROR([--enable-sanitizers needs a list, such as address,undefined])],
  [SANITIZERS="-fsanitize=$enable_sanitizers -fno-sanitize-recover=all -fno-omit-frame-pointer"])
AC_SUBST([SANITIZERS])

AC_CONFIG_FILES([Makefile client/gpulaclient.pc client/gpulaclient-uninstalled.pc])
AC_OUTPUT

AC_MSG_NOTICE([CUDA back end: $cuda_summary])
AS_IF([test -z "$HELP2MAN"], [AC_MSG_NOTICE([man pages: none, since help2man was not found])])
AS_IF([test "$have_cmocka" = no], [AC_MSG_NOTICE([tests: none, since cmocka was not found])])
