"""One daemon for the session. GPULA_TEST_DEVICE puts it on a GPU, where it opens nothing else."""

import contextlib
import os
import subprocess
import tempfile

import numpy as np
import pytest

import gpula


@contextlib.contextmanager
def running_daemon(socket, device):
    read_end, write_end = os.pipe()
    program = os.environ.get("GPULA_TEST_DAEMON", "gpulad")
    command = [program, "--socket", socket, "--device", device, "--ready-fd", str(write_end)]
    environment = {k: v for k, v in os.environ.items() if k not in ("LD_PRELOAD", "ASAN_OPTIONS")}
    with subprocess.Popen(command, pass_fds=[write_end], env=environment) as process:
        os.close(write_end)
        try:
            with os.fdopen(read_end) as said:
                assert said.read() == "ready\n"
            yield process
        finally:
            process.terminate()
        assert process.wait() == 0


@pytest.fixture(scope="session")
def folder():
    """Short enough for a socket's path, which pytest's own may not be."""
    with tempfile.TemporaryDirectory(prefix="gpula-test-", dir="/tmp") as path:
        yield path


@pytest.fixture(scope="session", autouse=True)
def daemon(folder):
    os.environ["GPULA_SOCKET"] = f"{folder}/gpula.sock"
    with running_daemon(os.environ["GPULA_SOCKET"], os.environ.get("GPULA_TEST_DEVICE", "cpu")):
        yield


@pytest.fixture
def spare_daemon(folder):
    """Call it to start another daemon, on the socket that is its attribute."""

    def start():
        return running_daemon(start.socket, "cpu")

    start.socket = f"{folder}/spare.sock"
    return start


@pytest.fixture(autouse=True)
def no_names_left():
    yield
    for row in gpula.objects():
        if row["name"]:
            gpula.remove(row["name"])


@pytest.fixture
def rng():
    return np.random.default_rng(1)
