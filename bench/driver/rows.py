"""The rows of the benchmark. A target is gpula's wall time at the client, on one H100."""

from dataclasses import dataclass
from typing import Literal

from driver.decompositions import DECOMPOSITIONS, Svd
from driver.dense import Cast, LowerMatmul, NarrowMatmul, SolveAgain, SolveBatch
from driver.elementwise import FORMULAS, Pass
from driver.measure import Place
from driver.problems import Cg, CgSteps, Matmul, Problem, Solve
from driver.sharing import BehindLong, Crowd
from driver.sparse import Again, Collection, First, TimeSteps


@dataclass(frozen=True)
class Row:
    id: str
    unit: Literal["us", "ms"]
    target: float | None  # None: keep up with CuPy and PyTorch; see results.py
    place: Place
    problem: Problem
    amgx: float | None = None  # recorded on an H100: the best of ten settings, to rtol 1e-8

    def figure(self, seconds: float) -> float:
        return seconds * {"us": 1e6, "ms": 1e3}[self.unit]


# Neighbours with equal problems share their operands.
ROWS = [
    Row("step/poisson2d-100", "us", 12, "resident", CgSteps("poisson2d-100")),
    Row("step/poisson3d-64", "us", 18, "resident", CgSteps("poisson3d-64")),
    Row("step/poisson3d-128", "us", 80, "resident", CgSteps("poisson3d-128")),
    Row("step/poisson3d-256", "us", 600, "resident", CgSteps("poisson3d-256")),
    Row("step/stencil27-128", "us", 125, "resident", CgSteps("stencil27-128")),
    Row("step/diffusion-128", "us", 100, "resident", CgSteps("diffusion-128")),
    Row("step/mesh-1m", "us", 65, "resident", CgSteps("mesh-1m")),
    Row("cg/tridiag-1m", "ms", 0.3, "resident", Cg("tridiag-1m", rtol=1e-6)),
    Row("cg/tridiag-1m-host", "ms", 4, "host", Cg("tridiag-1m", rtol=1e-6)),
    Row("start/solve-1024", "ms", 25, "process", Solve(1024)),
    Row("small/solve-32", "us", 50, "host", Solve(32)),
    Row("small/matmul-64", "us", 56, "host", Matmul(64)),
    Row("matmul/8192-f32", "ms", 19, "resident", Matmul(8192, "f32")),
    Row("matmul/8192-f32-split", "ms", 10.6, "resident", LowerMatmul(8192, "f32")),
    Row("matmul/8192-bf16", "ms", 1.5, "resident", NarrowMatmul(8192, "bf16")),
    Row("matmul/8192-f8", "ms", 0.85, "resident", NarrowMatmul(8192, "f8e4m3")),
    Row("matmul/8192-f64", "ms", 19, "resident", Matmul(8192)),
    Row("matmul/8192-f64-buffer", "ms", 32, "buffer", Matmul(8192)),
    Row("matmul/8192-f64-host", "ms", 130, "host", Matmul(8192)),
    Row("solve/4096-host", "ms", 21, "host", Solve(4096)),
    Row("solve/16384-host", "ms", 235, "host", Solve(16384)),
    Row("solve/16384-again", "ms", 2.2, "resident", SolveAgain(16384)),
    Row("solve/batch-100000x32", "ms", 1.9, "resident", SolveBatch(32, batch=100000)),
    Row("cast/small", "us", None, "resident", Cast(64, "f32")),
    Row("cast/large", "us", None, "resident", Cast(8192, "f32")),
]

# Each large array is 256 MiB.
ROWS += [
    Row(f"{op}/{size}", "us", None, "resident", Pass(op, n, element))
    for op in FORMULAS
    for size, n, element in [
        ("small", 64, "f64"),
        ("large", 5792, "f64"),
        ("large-f32", 8192, "f32"),
    ]
]

ROWS += [
    Row("svd/256", "ms", None, "resident", Svd(256)),
    Row("svd/2048", "ms", 95, "resident", Svd(2048)),
    Row("svd/4096", "ms", 330, "resident", Svd(4096)),
    *(
        Row(f"{problem.__name__.lower()}/{n}", "ms", None, "resident", problem(n))
        for problem in DECOMPOSITIONS
        for n in (256, 4096)
    ),
]

# The target and AmgX 2.5's figure for a first solve, then both for another right-hand side.
SPARSE_SYSTEMS = {
    "poisson2d-100": (5, 11.8, 1.6, 3.2),
    "poisson3d-64": (10, 21.5, 2.7, 5.4),
    "poisson3d-128": (33, 67.1, 8.3, 16.7),
    "poisson3d-256": (230, 465, 49, 99.3),
    "stencil27-128": (58, 117, 9.7, 19.5),
    "diffusion-128": (40, 81.6, 9.9, 19.8),
    "convection-128": (45, 90.8, 12.8, 25.6),
    "mesh-1m": (26, 53.4, 5.9, 11.8),
    "anisotropic-128": (None,) * 4,
    "elasticity-48": (None,) * 4,
    "powerlaw-1m": (None,) * 4,
}
for system, (first, amgx_first, again, amgx_again) in SPARSE_SYSTEMS.items():
    ROWS += [
        Row(f"first/{system}", "ms", first, "resident", First(system), amgx_first),
        Row(f"again/{system}", "ms", again, "resident", Again(system), amgx_again),
    ]
ROWS += [
    Row("update/heat-64", "ms", None, "resident", TimeSteps("heat-64")),
    Row("real/geomean", "ms", 8.8, "host", Collection("matrices")),
]

ROWS += [
    Row("share/solve-1024", "us", 890, "host", Crowd(1024)),
    Row("share/small-behind-long", "ms", 2, "resident", BehindLong(1024)),
]
