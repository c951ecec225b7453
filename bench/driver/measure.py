"""What gpula and the peers are asked, and how they are timed."""

import json
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from driver.arrays import Array

# Where the operands and the results live. With "process", a new program reads and writes .npy.
Place = Literal["resident", "buffer", "host", "process"]

# One timed call: its "seconds" and, from gpula, the fields of its report.
Run = dict[str, Any]

PATIENCE_SECONDS = 300


class BenchError(Exception):
    """A contender gave no answer, or a wrong one."""


@dataclass(frozen=True)
class Budget:
    """After one run to warm up, runs are timed for this long, within these counts."""

    seconds: float
    min_runs: int = 3
    max_runs: int = 2000


@dataclass(frozen=True)
class Case:
    """One call, with its operands under the names that gpula's signature gives them."""

    op: str
    options: Mapping[str, str | float]
    inputs: Mapping[str, Array]
    outputs: Mapping[str, Array]
    device: str = "cpu"  # the daemon's first, which the peers use too
    solver: bool = False  # a resident `a` is made a solver before the timing
    series: tuple[str, int] | None = None  # a generated system's steps in time, as the one run

    def job(self, place: Place, budget: Budget) -> str:
        """As bench/job.h describes it."""
        call = {"op": self.op, "options": self.options, "in": self.inputs, "out": self.outputs}
        where = {
            "place": place,
            "device": self.device,
            "solver": self.solver,
            "series": self.series,
        }
        return json.dumps(call | where | asdict(budget), default=asdict)

    def poison(self) -> None:
        """So that nobody passes on the answer of the contender before."""
        for output in self.outputs.values():
            output.values().view(np.uint8).fill(0xFF)


def repeat(call: Callable[[], Run | None], budget: Budget) -> list[Run]:
    call()
    runs: list[Run] = []
    end = time.perf_counter() + budget.seconds
    while len(runs) < budget.min_runs or (
        len(runs) < budget.max_runs and time.perf_counter() < end
    ):
        start = time.perf_counter()
        report = call()
        seconds = time.perf_counter() - start
        runs.append({**(report or {}), "seconds": seconds})
    return runs


def median(runs: Sequence[Run]) -> Run:
    """A run that happened, so that its report adds up; of two in the middle, the slower."""
    return sorted(runs, key=lambda run: run["seconds"])[len(runs) // 2]


def execute(command: Sequence[str], stdin: str = "") -> Any:
    """Runs a program to its end, and returns the JSON that it printed, if any."""
    done = subprocess.run(
        command, input=stdin, capture_output=True, text=True, timeout=PATIENCE_SECONDS
    )
    if done.returncode:
        said = (done.stderr or done.stdout).strip()
        raise BenchError(f"{Path(command[0]).name} ended with {done.returncode}: {said}")
    return json.loads(done.stdout or "null")


def repeat_process(
    command: Callable[[list[str], str], list[str]], case: Case, budget: Budget
) -> list[Run]:
    """Times a new process, whose command line is made from its .npy inputs and output."""
    (output,) = case.outputs.values()
    result = Path(f"{output.path}.npy")
    result.unlink(missing_ok=True)
    for array in case.inputs.values():
        np.save(f"{array.path}.npy", array.load())
    arguments = command([f"{array.path}.npy" for array in case.inputs.values()], str(result))
    runs = repeat(lambda: execute(arguments), budget)
    answer = output.load()
    answer[...] = np.load(result).reshape(answer.shape)
    return runs
