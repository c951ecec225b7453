dnl Finds the CUDA toolkit. Sets NVCC, CUDA_CPPFLAGS, CUDA_LIBDIR and CUDA_GENCODE, the
dnl conditional HAVE_CUDA, and $cuda_summary.
AC_DEFUN([GPULA_CUDA], [
AC_ARG_WITH([cuda],
  [AS_HELP_STRING([--with-cuda@<:@=DIR@:>@], [need the CUDA toolkit, in DIR if given @<:@use it if found@:>@])],
  [], [with_cuda=check])
AC_ARG_WITH([cuda-arch],
  [AS_HELP_STRING([--with-cuda-arch=LIST], [GPUs to compile for, such as 90 or 80,86 @<:@80 and up@:>@])])

AS_CASE([$with_cuda],
  [no], [NVCC=],
  [yes | check], [AC_PATH_PROG([NVCC], [nvcc], [], [$PATH:${CUDA_HOME:-/usr/local/cuda}/bin])],
  [AC_PATH_PROG([NVCC], [nvcc], [], [$with_cuda/bin])])

cuda_summary="not built, since nvcc was not found; gpulad will run on the CPU"
AS_IF([test "$with_cuda" = no], [cuda_summary="not built, as asked; gpulad will run on the CPU"])

AS_IF([test -n "$NVCC"], [
  cuda_root=$(dirname "$(dirname "$(readlink -f "$NVCC")")")
  CUDA_CPPFLAGS="-isystem $cuda_root/include"
  CUDA_LIBDIR=$cuda_root/lib64
  saved_cppflags=$CPPFLAGS
  CPPFLAGS="$CPPFLAGS $CUDA_CPPFLAGS"
  AC_MSG_CHECKING([for CUDA 13 with cuBLAS, cuSPARSE and cuSOLVER])
  AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>
#include <cusparse.h>
_Static_assert(CUDART_VERSION >= 13000, "too old");
]])], [AC_MSG_RESULT([yes])], [
    AC_MSG_RESULT([no])
    cuda_summary="not built, since $cuda_root is not a whole CUDA 13; gpulad will run on the CPU"
    NVCC=])
  CPPFLAGS=$saved_cppflags])

AS_IF([test -n "$NVCC"], [
  dnl Code for one major version runs on all its minor ones; PTX serves GPUs newer than the list.
  cuda_archs=$(echo "${with_cuda_arch:-80,90,100,120}" | tr , ' ')
  for arch in $cuda_archs; do
    AS_IF([test "$arch" -ge 80 2>/dev/null], [],
      [AC_MSG_ERROR([--with-cuda-arch takes numbers from 80 up, not "$arch"])])
    CUDA_GENCODE="$CUDA_GENCODE -gencode=arch=compute_$arch,code=sm_$arch"
  done
  AS_IF([test -z "$with_cuda_arch"],
    [CUDA_GENCODE="$CUDA_GENCODE -gencode=arch=compute_90,code=compute_90"])
  cuda_summary="built with $NVCC for sm $cuda_archs"],
  [test "$with_cuda" != no && test "$with_cuda" != check],
  [AC_MSG_ERROR([the CUDA back end was asked for but is $cuda_summary])])

AC_ARG_VAR([NVCCFLAGS], [more flags for nvcc])
AC_SUBST([CUDA_CPPFLAGS])
AC_SUBST([CUDA_LIBDIR])
AC_SUBST([CUDA_GENCODE])
AM_CONDITIONAL([HAVE_CUDA], [test -n "$NVCC"])
])
