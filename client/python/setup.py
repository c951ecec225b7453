"""Builds the extension module against the libgpulaclient that pkg-config finds."""

import shlex
import subprocess
from pathlib import Path

from setuptools import Extension, setup

MISSING = """
gpula needs the C library libgpulaclient, its headers and pkg-config.
Install the packages libgpulaclient-dev and pkg-config, or run `make install` in gpula's source.
If the library is under a prefix of its own, set PKG_CONFIG_PATH=PREFIX/lib/pkgconfig.
"""


def library_flags(option: str) -> list[str]:
    try:
        return shlex.split(
            subprocess.check_output(["pkg-config", option, "gpulaclient"], text=True)
        )
    except (OSError, subprocess.CalledProcessError):
        raise SystemExit(MISSING) from None


link_flags = library_flags("--libs")
core = Extension(
    "gpula._core",
    sources=sorted(map(str, Path("extension").glob("*.c"))),
    extra_compile_args=["-std=c11", "-fvisibility=hidden", *library_flags("--cflags")],
    extra_link_args=link_flags,
    # pkg-config names only the folders that the system does not search by itself.
    runtime_library_dirs=[flag[2:] for flag in link_flags if flag.startswith("-L")],
    py_limited_api=True,
)
setup(ext_modules=[core], options={"bdist_wheel": {"py_limited_api": "cp311"}})
