#!/bin/sh
# Installs the package with pip against the build tree's library, and runs pytest with any arguments.
# `make check` runs this from the top of the build tree.
set -eu
top=$(cd "${srcdir:-.}" && pwd)
# shellcheck source=tests/support/daemon.sh
. "$top/tests/support/daemon.sh"

python3 -c '
import importlib.util, sys
sys.exit(not all(map(importlib.util.find_spec, ["pip", "pytest", "scipy", "setuptools"])))' ||
    skip "these tests need python3 with the packages in scripts/requirements.txt"

cp -R "$top/client/python" "$work/source"
chmod -R u+w "$work/source"
CFLAGS="-O0 $GPULA_TEST_CFLAGS" PKG_CONFIG_PATH=$PWD/client python3 -m pip install --quiet \
    --no-build-isolation --no-deps --no-index --no-compile --target "$work/site" "$work/source"

# Python is not built with the sanitizer, so its runtime must be loaded first. Python never frees all.
runtime=$(ldd "$work"/site/gpula/_core*.so | awk '/libasan/ { print $3 }')
ASAN_OPTIONS=detect_leaks=0 LD_PRELOAD=$runtime PYTHONPATH=$work/site PYTHONDONTWRITEBYTECODE=1 \
    python3 -m pytest -q -p no:cacheprovider "$top/tests/python" "$@"
