"""What the rows compute. A class says how to make the operands, how a peer would write the call,
and how to check an answer with NumPy, in double precision."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from driver.arrays import Array, Dense
from driver.libraries import Library
from driver.measure import BenchError, Budget, Case, Place, Run, median
from driver.service import Service, generate, library_cg

# Checks the answer now in the output files, given gpula's report or None, and returns its error.
Check = Callable[[Run | None], float]

QUICK_ORDER = 128
QUICK_SIDES = {"tridiag": 10000, "mesh": 10000, "poisson2d": 50, "powerlaw": 10000, "elasticity": 8}
QUICK_CUBE_SIDE = 20
QUICK_STEPS = 10


def at_most(what: str, value: float, bound: float) -> float:
    if not value <= bound:
        raise BenchError(f"{what} is {value:.3g}, over {bound:.3g}")
    return value


def times(a: Any, x: Dense) -> Dense:
    """A x in double precision, without a double copy of a dense A."""
    x = x.astype(np.promote_types(x.dtype, np.float64), copy=False)
    widen = isinstance(a, np.ndarray) and a.dtype != x.dtype
    return np.asarray(np.einsum("ij,j->i", a, x) if widen else a @ x)


def distance(found: Dense, expected: Dense) -> float:
    expected = expected.astype(found.dtype, copy=False)
    return float(np.linalg.norm(found - expected) / np.linalg.norm(expected))


def epsilon(array: Array) -> float:
    return float(np.finfo(array.values().dtype).eps)


def residual(case: Case) -> float:
    a, b, x = case.inputs["a"].load(), case.inputs["b"].load(), case.outputs["x"].load()
    return distance(times(a, x), b)


def residual_confirmed(case: Case, report: Run | None) -> float:
    """Well above rounding in double, the report's residual must be the recomputed one."""
    found = residual(case)
    if report:
        gap = abs(report["residual"] - found)
        at_most("the reported residual's distance from the true one", gap, 1e-3 * found + 1e-13)
    return found


def system_case(system: str, folder: Path, **options: str | float) -> Case:
    a, b = generate(system, folder)
    return Case(
        "solve", options, {"a": a, "b": b}, {"x": Array.zeros(folder / "x", b.type, b.rows)}
    )


def quick_system(system: str) -> str:
    family = system.rpartition("-")[0]
    return f"{family}-{QUICK_SIDES.get(family, QUICK_CUBE_SIDE)}"


class Problem(ABC):
    peers: ClassVar[tuple[str, ...]] = ("cupy", "torch", "jax", "scipy")
    status: ClassVar[str] = "ok"

    @property
    def repeats(self) -> int:
        """How many of the things that the row times are in one call."""
        return 1

    def slow_on_cpu(self, case: Case) -> bool:
        """Whether NumPy or SciPy would take a second or more."""
        return False

    def prepared(self, library: Library, inputs: list[Any]) -> list[Any]:
        """What a peer may make of resident inputs before the timing."""
        return inputs

    def measure(self, service: Service, case: Case, place: Place, budget: Budget) -> list[Run]:
        """gpula's runs."""
        return service.measure(case, place, budget)

    def typical(self, runs: Sequence[Run]) -> Run:
        return median(runs)

    @abstractmethod
    def quick(self) -> Self:
        """The same at a size for a smoke test."""

    @abstractmethod
    def case(self, folder: Path) -> Case: ...

    @abstractmethod
    def call(self, library: Library, *inputs: Any) -> Any:
        """The output, or a tuple of the outputs, as a peer computes them."""

    @abstractmethod
    def checker(self, case: Case) -> Check: ...


@dataclass(frozen=True)
class Square(Problem):
    """A problem on random dense matrices of order n."""

    n: int
    type: str = "f64"

    def quick(self) -> Self:
        return replace(self, n=min(self.n, QUICK_ORDER))

    def slow_on_cpu(self, case: Case) -> bool:
        return self.n > 4096


class Matmul(Square):
    def case(self, folder: Path) -> Case:
        inputs = {name: Array.random(folder / name, self.type, self.n, self.n) for name in "ab"}
        product = Array.zeros(folder / "out", self.type, self.n, self.n)
        return Case("matmul", {}, inputs, {"out": product})

    def call(self, library: Library, *inputs: Any) -> Any:
        return library.xp.matmul(*inputs)

    def checker(self, case: Case) -> Check:
        """C v against A (B v) for a random v. In f32, the bound is too tight for TF32."""
        probe = np.random.default_rng().standard_normal(self.n)
        expected = times(case.inputs["a"].load(), times(case.inputs["b"].load(), probe))
        product = case.outputs["out"]
        bound = 4 * epsilon(product) * self.n**0.5
        return lambda _: at_most(
            "the error", distance(times(product.load(), probe), expected), bound
        )


class Solve(Square):
    def case(self, folder: Path) -> Case:
        """With b = A x for a random x, the residual does not depend on the condition of A."""
        a = Array.random(folder / "a", self.type, self.n, self.n)
        b, x = (Array.random(folder / name, self.type, self.n) for name in "bx")
        b.load()[:] = times(a.load(), x.load())
        return Case("solve", {}, {"a": a, "b": b}, {"x": x})

    def call(self, library: Library, *inputs: Any) -> Any:
        return library.xp.linalg.solve(*inputs)

    def checker(self, case: Case) -> Check:
        bound = 10 * self.n * epsilon(case.outputs["x"])
        return lambda _: at_most("the residual", residual(case), bound)


@dataclass(frozen=True)
class Cg(Problem):
    """Plain CG, to a tolerance."""

    system: str
    rtol: float

    peers = ("cupy", "jax", "scipy")

    def quick(self) -> Self:
        return replace(self, system=quick_system(self.system))

    def case(self, folder: Path) -> Case:
        return system_case(self.system, folder, method="cg", rtol=self.rtol)

    def call(self, library: Library, *inputs: Any) -> Any:
        return library.cg(*inputs, rtol=self.rtol)

    def checker(self, case: Case) -> Check:
        def check(report: Run | None) -> float:
            # The peers stop by their recurrence, which the true residual may lag.
            bound = self.rtol if report else 2 * self.rtol
            return at_most("the residual", residual_confirmed(case, report), bound)

        return check


def plain_cg(a: Any, b: Dense, steps: int) -> Dense:
    x, r, p, rr = np.zeros_like(b), b.copy(), b.copy(), b @ b
    for _ in range(steps):
        q = a @ p
        alpha = rr / (p @ q)
        x += alpha * p
        r -= alpha * q
        rr, previous = r @ r, rr
        p *= rr / previous
        p += r
    return x


@dataclass(frozen=True)
class CgSteps(Problem):
    """A fixed number of steps of plain CG, timed per step."""

    system: str
    steps: int = 200

    peers = ("library-cg", "scipy")
    status = "max_iterations"

    @property
    def repeats(self) -> int:
        return self.steps

    def slow_on_cpu(self, case: Case) -> bool:
        return case.inputs["a"].entries * self.steps > 4e8

    def quick(self) -> Self:
        return replace(self, system=quick_system(self.system), steps=QUICK_STEPS)

    def case(self, folder: Path) -> Case:
        return system_case(self.system, folder, method="cg", rtol=1e-300, max_iter=self.steps)

    def call(self, library: Library, *inputs: Any) -> Any:
        return library.cg(*inputs, rtol=1e-300, maxiter=self.steps)

    def reference(self, case: Case) -> Case:
        """The case, answered by plain_cg, or by library-cg where there is a GPU and a need."""
        a, b = case.inputs["a"], case.inputs["b"]
        x = Array.zeros(Path(b.path).with_name("reference"), b.type, b.rows)
        answered = replace(case, outputs={"x": x})
        if self.slow_on_cpu(case) and case.device != "cpu":
            library_cg(answered, Budget(seconds=0, min_runs=1))
        else:
            x.load()[:] = plain_cg(a.load(), b.load(), self.steps)
        return answered

    def checker(self, case: Case) -> Check:
        @cache
        def expected() -> tuple[Dense, float]:
            answered = self.reference(case)
            return answered.outputs["x"].load(), residual(answered)

        def check(report: Run | None) -> float:
            if report and report["iterations"] != self.steps:
                raise BenchError(f"it took {report['iterations']} steps, not {self.steps}")
            found = residual_confirmed(case, report)
            x, reference = expected()
            # CG magnifies rounding: on the diffusion systems, the last bits of b alone move the
            # residual by up to a factor of 2, and x by up to 2%.
            ratio = max(found, reference) / min(found, reference)
            at_most("the ratio of its residual and the reference CG's", ratio, 3)
            at_most("x's distance from the reference", distance(case.outputs["x"].load(), x), 0.05)
            return found

        return check
