"""The dense decompositions, and what follows from them. Checks multiply by one random vector."""

import importlib
from abc import abstractmethod
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from driver.arrays import Array, Dense
from driver.libraries import Library
from driver.measure import Case
from driver.problems import Check, Square, at_most, distance, epsilon


class Decomposition(Square):
    peers: ClassVar[tuple[str, ...]] = ("cupy", "torch", "scipy")
    outputs: ClassVar[dict[str, int]]  # each one's number of dimensions

    def slow_on_cpu(self, case: Case) -> bool:
        return self.n > 1024

    def prepare(self, a: Dense) -> None:
        """Gives a random matrix the structure that the operation needs."""

    @abstractmethod
    def error(self, a: Dense, v: Dense, *outputs: Dense) -> float:
        """Relative, as far as the random vector v shows it."""

    def case(self, folder: Path) -> Case:
        a = Array.random(folder / "a", self.type, self.n, self.n)
        self.prepare(a.load())
        outputs = {
            name: Array.zeros(
                folder / name,
                "i32" if name == "p" else self.type,
                self.n if dimensions else 1,
                self.n if dimensions == 2 else 1,
            )
            for name, dimensions in self.outputs.items()
        }
        return Case(type(self).__name__.lower(), {}, {"a": a}, outputs)

    def checker(self, case: Case) -> Check:
        a, v = case.inputs["a"], np.random.default_rng(0).standard_normal(self.n)

        def check(_: object) -> float:
            error = self.error(a.load(), v, *(each.load() for each in case.outputs.values()))
            return at_most("the error", error, 10 * self.n * epsilon(a))

        return check


def orthogonality(q: Dense, v: Dense) -> float:
    return distance(q.T @ (q @ v), v)


class Lu(Decomposition):
    outputs: ClassVar = {"l": 2, "u": 2, "p": 1}

    def call(self, library: Library, *inputs: Any) -> Any:
        xp = library.xp
        home = {"numpy": "scipy", "cupy": "cupyx.scipy"}.get(xp.__name__, xp.__name__)
        p, lower, upper = importlib.import_module(f"{home}.linalg").lu(*inputs)
        return lower, upper, xp.asarray(p.argmax(0), dtype=xp.int32)

    def error(self, a: Dense, v: Dense, *outputs: Dense) -> float:
        lower, upper, p = outputs
        return distance(lower @ (upper @ v), (a @ v)[p])


class Cholesky(Decomposition):
    outputs: ClassVar = {"l": 2}

    def prepare(self, a: Dense) -> None:
        a += a.T
        np.fill_diagonal(a, self.n)

    def call(self, library: Library, *inputs: Any) -> Any:
        return library.xp.linalg.cholesky(*inputs)

    def error(self, a: Dense, v: Dense, *outputs: Dense) -> float:
        return distance(outputs[0] @ (outputs[0].T @ v), a @ v)


class Qr(Decomposition):
    outputs: ClassVar = {"q": 2, "r": 2}

    def call(self, library: Library, *inputs: Any) -> Any:
        return tuple(library.xp.linalg.qr(*inputs))

    def error(self, a: Dense, v: Dense, *outputs: Dense) -> float:
        q, r = outputs
        return distance(q @ (r @ v), a @ v) + orthogonality(q, v)


class Svd(Decomposition):
    outputs: ClassVar = {"u": 2, "s": 1, "vt": 2}

    def call(self, library: Library, *inputs: Any) -> Any:
        return tuple(library.xp.linalg.svd(*inputs, full_matrices=False))

    def error(self, a: Dense, v: Dense, *outputs: Dense) -> float:
        u, s, vt = outputs
        return distance(u @ (s * (vt @ v)), a @ v) + orthogonality(u, v) + orthogonality(vt, v)


class Eigh(Decomposition):
    outputs: ClassVar = {"w": 1, "v": 2}

    def prepare(self, a: Dense) -> None:
        a += a.T

    def call(self, library: Library, *inputs: Any) -> Any:
        return tuple(library.xp.linalg.eigh(*inputs))

    def error(self, a: Dense, v: Dense, *outputs: Dense) -> float:
        w, vectors = outputs
        return distance(vectors @ (w * v), a @ (vectors @ v)) + orthogonality(vectors, v)


class Inv(Decomposition):
    outputs: ClassVar = {"x": 2}

    def call(self, library: Library, *inputs: Any) -> Any:
        return library.xp.linalg.inv(*inputs)

    def error(self, a: Dense, v: Dense, *outputs: Dense) -> float:
        x = outputs[0] @ v
        return float(np.linalg.norm(a @ x - v) / np.linalg.norm(x) / self.n**0.5)


class Reflection(Decomposition):
    """On I - 2 u u^T with its rows shifted by two: dense, and with known answers."""

    def prepare(self, a: Dense) -> None:
        u = a[0] / np.linalg.norm(a[0])
        a[...] = np.roll(np.eye(self.n) - 2 * np.outer(u, u), 2, axis=0)


class Det(Reflection):
    outputs: ClassVar = {"det": 0}

    def call(self, library: Library, *inputs: Any) -> Any:
        return library.xp.linalg.det(*inputs).reshape(1)

    def error(self, a: Dense, v: Dense, *outputs: Dense) -> float:
        return float(abs(outputs[0][0] + 1))


class Cond(Reflection):
    outputs: ClassVar = {"cond": 0}

    def call(self, library: Library, *inputs: Any) -> Any:
        return library.xp.linalg.cond(*inputs, 1).reshape(1)

    def error(self, a: Dense, v: Dense, *outputs: Dense) -> float:
        """An estimate may be low by a factor of 3."""
        ratio = outputs[0][0] / (np.linalg.norm(a, 1) * np.linalg.norm(a, np.inf))
        return float(abs(ratio - np.clip(ratio, 1 / 3, 1)))


class Lstsq(Square):
    """2n equations in n unknowns. PyTorch assumes full rank, and CuPy always takes the SVD."""

    peers = ("cupy", "torch", "scipy")

    def slow_on_cpu(self, case: Case) -> bool:
        return self.n > 1024

    def case(self, folder: Path) -> Case:
        a = Array.random(folder / "a", self.type, 2 * self.n, self.n)
        b = Array.random(folder / "b", self.type, 2 * self.n)
        x = Array.zeros(folder / "x", self.type, self.n)
        return Case("lstsq", {}, {"a": a, "b": b}, {"x": x})

    def call(self, library: Library, *inputs: Any) -> Any:
        return library.xp.linalg.lstsq(*inputs, rcond=None)[0]

    def checker(self, case: Case) -> Check:
        a, b, x = case.inputs["a"].load(), case.inputs["b"].load(), case.outputs["x"]
        bound = 10 * self.n * epsilon(x)
        return lambda _: at_most("the error", distance(a.T @ (a @ x.load()), a.T @ b), bound)


DECOMPOSITIONS: list[type[Square]] = [Lu, Cholesky, Qr, Eigh, Inv, Det, Cond, Lstsq]
