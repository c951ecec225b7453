"""Sparse solves with no options: generated systems, steps in time, and public matrices."""

import csv
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import scipy.io
import scipy.sparse.linalg

from driver.arrays import Array
from driver.libraries import Library
from driver.measure import Case, Run
from driver.problems import Check, Problem, at_most, quick_system, residual_confirmed, system_case
from driver.service import generate

DEFAULT_RTOL = 1e-8
QUICK_ENTRIES = 10000


@dataclass(frozen=True)
class First(Problem):
    """Set-up and solve. The peer is SciPy's direct solver, where that is bearable."""

    system: str

    peers: ClassVar[tuple[str, ...]] = ("scipy",)

    def quick(self) -> Self:
        return replace(self, system=quick_system(self.system))

    def slow_on_cpu(self, case: Case) -> bool:
        return not self.system.startswith("poisson2d")

    def case(self, folder: Path) -> Case:
        """Elasticity comes with what its user knows: the rigid-body modes."""
        case = system_case(self.system, folder)
        family, _, size = self.system.partition("-")
        if family != "elasticity":
            return case
        (folder / "modes").mkdir()
        modes = generate(f"modes-{size}", folder / "modes")[0]
        return replace(case, options={"block_size": 3}, inputs={**case.inputs, "modes": modes})

    def call(self, library: Library, *inputs: Any) -> Any:
        return scipy.sparse.linalg.spsolve(*inputs[:2])

    def checker(self, case: Case) -> Check:
        return lambda report: at_most(
            "the residual", residual_confirmed(case, report), DEFAULT_RTOL
        )


class Again(First):
    """A right-hand side from x = 0, on a resident solver."""

    peers = ()

    def case(self, folder: Path) -> Case:
        return replace(super().case(folder), solver=True)


@dataclass(frozen=True)
class TimeSteps(Again):
    """The mean of steps that each send new values from the host, and solve from the last x."""

    steps: int = 100

    @property
    def repeats(self) -> int:
        return self.steps

    def case(self, folder: Path) -> Case:
        return replace(super().case(folder), series=(self.system, self.steps))

    def checker(self, case: Case) -> Check:
        folder = Path(case.inputs["a"].path).with_name("last")
        folder.mkdir()
        last = generate(f"{self.system}:{self.steps - 1}", folder)[0]
        return super().checker(replace(case, inputs={**case.inputs, "a": last}))


@dataclass(frozen=True)
class Public(First):
    """The system is a Matrix Market file, and b = A 1."""

    def slow_on_cpu(self, case: Case) -> bool:
        return False

    def case(self, folder: Path) -> Case:
        a = scipy.io.mmread(self.system).tocsr().astype(np.float64)
        n = a.shape[0]
        parts = {"values": a.data, "col_index": a.indices, "row_index": a.indptr}
        for name, part in parts.items():
            part.tofile(folder / f"a.{name}")
        b, x = (Array.zeros(folder / name, "f64", n) for name in "bx")
        b.load()[:] = a @ np.ones(n)
        matrix = Array(str(folder / "a"), "f64", "csr", n, n, a.nnz)
        return Case("solve", {}, {"a": matrix, "b": b}, {"x": x})

    def checker(self, case: Case) -> Check:
        def check(report: Run | None) -> float:
            """SciPy promises nothing, so its error is only shown."""
            error = float(np.abs(case.outputs["x"].load() - 1).max())
            return at_most("the error in x", error, 1e-4 if report else np.inf)

        return check


@dataclass(frozen=True)
class Collection(First):
    """The real, square, nonsingular matrices in a folder of $GPULA_TEST_DATA."""

    most_entries: float = np.inf

    def quick(self) -> Self:
        return replace(self, most_entries=QUICK_ENTRIES)

    def members(self) -> Sequence[tuple[str, Problem]]:
        """None if the variable is not set."""
        data = os.getenv("GPULA_TEST_DATA")
        if not data:
            return []
        folder = Path(data, self.system)
        with (folder / "index.tsv").open() as index:
            return [
                (entry["name"], Public(str(folder / f"{entry['name']}.mtx.gz")))
                for entry in csv.DictReader(index, delimiter="\t")
                if entry["field"] != "complex"
                and entry["class"] not in ("singular", "rectangular")
                and int(entry["nnz"]) <= self.most_entries
            ]
