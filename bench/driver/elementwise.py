"""Element-wise operations and reductions: problems that only pass over memory."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from driver.arrays import Array
from driver.libraries import Library
from driver.measure import Case
from driver.problems import QUICK_ORDER, Check, Problem, at_most, distance, epsilon

CHECKED_SIDE = 256  # of the sample of a large result


@dataclass(frozen=True)
class Formula:
    """`compute` takes NumPy, CuPy or PyTorch, then the arrays, and has the scalars written in."""

    compute: Callable[..., Any]
    arrays: str = "a"
    scalars: Mapping[str, float] = field(default_factory=dict)
    reduces: bool = True


def remap(xp: Any, a: Any) -> Any:
    low = a.min()
    return (a - low) * (255 / (a.max() - low))


def transposed_copy(xp: Any, a: Any) -> Any:
    """In whichever order is cheaper, as gpula's is when no order is asked for."""
    return a.T.clone() if hasattr(a, "clone") else a.copy().T


FORMULAS = {
    "add": Formula(lambda xp, a, b: a + b, "ab", reduces=False),
    "scale": Formula(lambda xp, a: 2.5 * a, scalars={"alpha": 2.5}, reduces=False),
    "transpose": Formula(transposed_copy, reduces=False),
    "remap": Formula(remap, scalars={"low": 0, "high": 255}, reduces=False),
    "dot": Formula(lambda xp, a, b: xp.vdot(a.ravel(), b.ravel()), "ab"),
    "norm": Formula(lambda xp, a: xp.linalg.norm(a)),
    "sum": Formula(lambda xp, a: a.sum()),
    "min": Formula(lambda xp, a: a.min()),
    "max": Formula(lambda xp, a: a.max()),
    "iamax": Formula(lambda xp, a: abs(a).argmax()),
    "trace": Formula(lambda xp, a: xp.trace(a)),
}


@dataclass(frozen=True)
class Pass(Problem):
    """One of FORMULAS on random matrices of order n."""

    op: str
    n: int
    type: str = "f64"

    peers = ("cupy", "torch", "scipy")

    @property
    def formula(self) -> Formula:
        return FORMULAS[self.op]

    def quick(self) -> Self:
        return replace(self, n=min(self.n, QUICK_ORDER))

    def slow_on_cpu(self, case: Case) -> bool:
        return self.n > 4096

    def case(self, folder: Path) -> Case:
        formula, side = self.formula, 1 if self.formula.reduces else self.n
        inputs = {x: Array.random(folder / x, self.type, self.n, self.n) for x in formula.arrays}
        for name, value in formula.scalars.items():
            inputs[name] = Array.zeros(folder / name, self.type, 1)
            inputs[name].values()[0] = value
        out = Array.zeros(folder / "out", "i64" if self.op == "iamax" else self.type, side, side)
        return Case(self.op, {}, inputs, {"out": out})

    def call(self, library: Library, *inputs: Any) -> Any:
        formula = self.formula
        result = formula.compute(library.xp, *inputs[: len(formula.arrays)])
        return result.reshape(1) if formula.reduces else result

    def checker(self, case: Case) -> Check:
        """A sum's error is judged against n, the root of the number of its terms."""
        arrays = [case.inputs[name].load() for name in self.formula.arrays]
        out, unit = case.outputs["out"], epsilon(case.inputs["a"])
        if self.formula.reduces:
            exact = self.formula.compute(np, *(np.asarray(a, np.float64) for a in arrays))
            scale = 1 if self.op in ("min", "max", "iamax") else self.n
            bound = 64 * unit if out.type != "i64" else 0
            return lambda _: at_most("the error", abs(out.load()[0] - exact) / scale, bound)
        sample = (slice(None, None, -(self.n // CHECKED_SIDE | 1)),) * 2
        expected = self.formula.compute(np, *arrays)[sample].copy()
        return lambda _: at_most("the error", distance(out.load()[sample], expected), 8 * unit)
