"""gpula's programs, and a daemon of the benchmark's own."""

import os
import select
import shutil
import subprocess
from pathlib import Path

from driver.arrays import Array
from driver.measure import (
    PATIENCE_SECONDS,
    BenchError,
    Budget,
    Case,
    Place,
    Run,
    execute,
    repeat_process,
)

STOP_SECONDS = 20


def prepend(variable: str, folders: list[Path]) -> None:
    entries = [*map(str, folders), os.getenv(variable)]
    os.environ[variable] = os.pathsep.join(filter(None, entries))


def use_build(build: Path) -> None:
    """Puts a build folder's programs first on PATH.

    The programs in .libs come before libtool's wrappers, whose shell would be timed with them.
    """
    build = build.resolve()
    if not (build / "daemon/gpulad").exists():
        raise BenchError(f"{build} holds no build of gpula")
    folders = [build / "daemon", build / "client/cli", build / "bench"]
    prepend("PATH", [folder / ".libs" for folder in folders] + folders)
    prepend("LD_LIBRARY_PATH", [build / "client/.libs"])
    os.environ["GPULA_MODULE_DIR"] = str(build / "cuda/.libs")


def program(name: str) -> str:
    path = shutil.which(name)
    if not path:
        raise BenchError(f"{name} is not on PATH, nor in a folder given by --build")
    return path


def generate(system: str, folder: Path) -> tuple[Array, Array]:
    a, b = execute([program("gpula-bench"), "generate", system, f"{folder}/a", f"{folder}/b"])
    return Array(**a), Array(**b)


def library_cg(case: Case, budget: Budget) -> list[Run]:
    return list(execute([program("library-cg")], case.job("resident", budget)))


class Service:
    """If a row brings the daemon down, the next row gets a new one."""

    def __init__(self, socket: Path, device: str) -> None:
        self.socket, self.device = str(socket), device
        self.daemon: subprocess.Popen[bytes] | None = None

    def _ensure_running(self) -> None:
        if self.daemon and self.daemon.poll() is None:
            return
        command = [program("gpulad"), f"--socket={self.socket}", f"--device={self.device}"]
        reader, writer = os.pipe()
        with os.fdopen(reader) as ready:
            with os.fdopen(writer, "w"):
                self.daemon = subprocess.Popen(
                    [*command, f"--ready-fd={writer}"], pass_fds=[writer]
                )
            answered = select.select([ready], [], [], PATIENCE_SECONDS)[0]
            said = ready.readline().strip() if answered else ""
        if said != "ready":
            self.close()
            raise BenchError(f"gpulad did not start: {said or 'it gave no reason'}")

    def close(self) -> None:
        if not self.daemon:
            return
        self.daemon.terminate()
        try:
            self.daemon.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self.daemon.kill()
            self.daemon.wait()

    def _client(self, *arguments: str) -> list[str]:
        return [
            program("gpula-client"),
            "--socket",
            self.socket,
            "--no-start",
            "--json",
            *arguments,
        ]

    def default_device(self) -> tuple[str, str]:
        """Its name and its model."""
        self._ensure_running()
        first = execute(self._client("devices"))["devices"][0]
        return first["device"], first["model"]

    def measure(self, case: Case, place: Place, budget: Budget) -> list[Run]:
        self._ensure_running()
        if place == "process":
            flags = [f"--{name.replace('_', '-')}={value}" for name, value in case.options.items()]
            return repeat_process(
                lambda inputs, output: self._client(case.op, *inputs, "-o", output, *flags),
                case,
                budget,
            )
        return list(execute(self.timer(), case.job(place, budget)))

    def timer(self) -> list[str]:
        """The command that times the job on its standard input."""
        self._ensure_running()
        return [program("gpula-bench"), "time", self.socket]

    def is_running(self, op: str) -> bool:
        return any(job["op"] == op for job in execute(self._client("queue"))["queue"])
