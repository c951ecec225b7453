"""Runs the peers. Each Python one has a process of its own, so that its crash is only a row's."""

import multiprocessing
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from multiprocessing.connection import Connection
from typing import Any, Protocol

from driver.libraries import LIBRARIES, Library, Scipy
from driver.measure import (
    PATIENCE_SECONDS,
    BenchError,
    Budget,
    Case,
    Place,
    Run,
    repeat,
    repeat_process,
)
from driver.problems import Problem
from driver.service import library_cg, program

PEER_NAMES = ("library-cg", *LIBRARIES)

# CuPy and NumPy read and write .npy alike.
SOLVE_SCRIPT = """
import sys, {module} as xp
xp.save(sys.argv[1], xp.linalg.solve(*map(xp.load, sys.argv[2:])))
"""


def measure_process(library: Library, case: Case, budget: Budget) -> list[Run]:
    script = [sys.executable, "-c", SOLVE_SCRIPT.format(module=library.xp.__name__)]
    return repeat_process(lambda inputs, output: [*script, output, *inputs], case, budget)


def measure_calls(
    library: Library, problem: Problem, case: Case, place: Place, budget: Budget
) -> list[Run]:
    """As with gpula, results that go to the host land in memory that is there already."""
    compute = library.compiled(partial(problem.call, library))
    inputs = [array.load() for array in case.inputs.values()]
    outputs = files = [array.load() for array in case.outputs.values()]
    results: Any = None

    def download() -> None:
        each = results if isinstance(results, tuple) else (results,)
        for result, output in zip(each, outputs, strict=True):
            library.download(result, output)

    def on_device() -> None:
        nonlocal results
        results = compute(*inputs)
        library.wait(results)

    def from_host() -> None:
        nonlocal results
        results = compute(*map(library.upload, inputs))
        download()

    # NumPy has nothing to move.
    if place == "resident" or isinstance(library, Scipy):
        inputs = problem.prepared(library, [library.upload(array) for array in inputs])
        runs = repeat(on_device, budget)
        download()
        return runs
    if place == "host":
        return repeat(from_host, budget)
    inputs, outputs = ([library.pinned(array) for array in each] for each in (inputs, files))
    runs = repeat(from_host, budget)
    for file, output in zip(files, outputs, strict=True):
        file[...] = output
    return runs


def serve(name: str, device: str, pipe: Connection) -> None:
    """Sends the library's version and then the runs of each job, or a BenchError for either."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        library = LIBRARIES[name](device)
        pipe.send(str(sys.modules[name].__version__))
        while True:
            problem, case, place, budget = pipe.recv()
            if place == "process":
                pipe.send(measure_process(library, case, budget))
            else:
                pipe.send(measure_calls(library, problem, case, place, budget))
    except EOFError:
        pass
    except Exception as error:
        pipe.send(BenchError(f"{type(error).__name__}: {error}"))


class Peer(Protocol):
    places: tuple[Place, ...]

    def describe(self) -> str:
        """Waits until the peer is ready, or raises BenchError with why it cannot run."""

    def measure(self, problem: Problem, case: Case, place: Place, budget: Budget) -> list[Run]: ...

    def stop(self) -> None: ...


class LibraryCg:
    places: tuple[Place, ...] = ("resident",)

    def __init__(self, device: str) -> None:
        self.device = device

    def describe(self) -> str:
        if self.device == "cpu":
            raise BenchError("it needs a GPU")
        return program("library-cg")

    def measure(self, problem: Problem, case: Case, place: Place, budget: Budget) -> list[Run]:
        return library_cg(case, budget)

    def stop(self) -> None:
        pass


class Worker:
    """After any failure, which may have spoilt its CUDA context, the process is replaced."""

    def __init__(self, name: str, device: str) -> None:
        self.name, self.device, self.places = name, device, LIBRARIES[name].places
        self._start()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=serve, args=(self.name, self.device, theirs))
        self.process.start()
        theirs.close()

    def _receive(self) -> Any:
        try:
            answered = self.pipe.poll(PATIENCE_SECONDS)
            answer = self.pipe.recv() if answered else BenchError("it took too long")
        except (EOFError, OSError):
            answer = BenchError("its process died")
        if isinstance(answer, BenchError):
            self.stop()
            raise answer
        return answer

    def describe(self) -> str:
        return str(self._receive())

    def measure(self, problem: Problem, case: Case, place: Place, budget: Budget) -> list[Run]:
        if not self.process.is_alive():
            self._start()
            self.describe()
        self.pipe.send((problem, case, place, budget))
        return list(self._receive())

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self.pipe.close()


@contextmanager
def started(names: Sequence[str], device: str) -> Iterator[dict[str, Peer]]:
    """The peers load side by side; call describe on each before timing anything."""
    peers: dict[str, Peer] = {}
    try:
        for name in names:
            peers[name] = Worker(name, device) if name in LIBRARIES else LibraryCg(device)
        yield peers
    finally:
        for peer in peers.values():
            peer.stop()
