"""Products in lower precisions, and dense solves from kept factors and in batches."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from driver.arrays import Array, Dense
from driver.libraries import Library
from driver.measure import Case
from driver.problems import QUICK_ORDER, Check, Matmul, Solve, Square, at_most, distance, times

BF16_EPSILON = 2.0**-8


class LowerMatmul(Matmul):
    """gpula in split precision, held to the bound of the peers' full f32."""

    def case(self, folder: Path) -> Case:
        return replace(super().case(folder), options={"precision": "split"})


def decoded(array: Array) -> Dense:
    """The values of a narrow matrix, in f32. An e4m3 code is a bf16 one, shifted and rebiased."""
    codes = array.load()
    if array.type == "bf16":
        return np.asarray((codes.astype(np.int32) << 16).view(np.float32))
    every = np.arange(256, dtype=np.uint32)
    table = ((every & 0x80) << 24 | (every & 0x7F) << 20).view(np.float32) * np.float32(2.0**120)
    return np.asarray(table[codes])


def random_narrow(path: Path, element: str, n: int) -> Array:
    """Random signs and mantissas, at magnitudes from 1/16 to 1."""
    array = Array.zeros(path, element, n, n)
    codes = array.values()
    noise = np.frombuffer(
        np.random.default_rng(list(path.name.encode())).bytes(codes.nbytes), codes.dtype
    )
    random_bits, least = (-0x7E01, 0x3D80) if element == "bf16" else (0x9F, 0x18)
    codes[:] = (noise & random_bits) + least
    return array


class NarrowMatmul(Square):
    """With a bf16 result, and B by columns, which is how 8-bit tensor cores want it."""

    peers = ("torch",)

    def case(self, folder: Path) -> Case:
        a, b = (random_narrow(folder / name, self.type, self.n) for name in "ab")
        out = replace(Array.zeros(folder / "out", "bf16", self.n, self.n), format="col_major")
        inputs = {"a": a, "b": replace(b, format="col_major")}
        return Case("matmul", {"result_type": "bf16"}, inputs, {"out": out})

    def prepared(self, library: Library, inputs: list[Any]) -> list[Any]:
        torch = library.xp
        element = torch.bfloat16 if self.type == "bf16" else torch.float8_e4m3fn
        a, b = inputs[0].view(element), inputs[1].T.view(element).T
        return [a, b, torch.ones((), device=a.device)]

    def call(self, library: Library, *inputs: Any) -> Any:
        torch, (a, b, one) = library.xp, inputs
        if self.type == "bf16":
            return (a @ b).view(torch.int16)
        return torch._scaled_mm(a, b, one, one, out_dtype=torch.bfloat16).view(torch.int16)

    def checker(self, case: Case) -> Check:
        probe = np.random.default_rng().standard_normal(self.n)
        expected = times(decoded(case.inputs["a"]), times(decoded(case.inputs["b"]), probe))
        out = case.outputs["out"]
        return lambda _: at_most(
            "the error", distance(times(decoded(out), probe), expected), BF16_EPSILON
        )


class Cast(Square):
    """To bf16."""

    peers = ("torch",)

    def case(self, folder: Path) -> Case:
        a = Array.random(folder / "a", self.type, self.n, self.n)
        out = Array.zeros(folder / "out", "bf16", self.n, self.n)
        return Case("cast", {"result_type": "bf16"}, {"a": a}, {"out": out})

    def call(self, library: Library, *inputs: Any) -> Any:
        return inputs[0].to(library.xp.bfloat16).view(library.xp.int16)

    def checker(self, case: Case) -> Check:
        a, out = case.inputs["a"].load(), case.outputs["out"]
        return lambda _: at_most("the error", distance(decoded(out), a), BF16_EPSILON / 2)


class SolveAgain(Solve):
    """One more right-hand side for a matrix that has been factorised."""

    peers = ("torch",)

    def case(self, folder: Path) -> Case:
        return replace(super().case(folder), solver=True)

    def prepared(self, library: Library, inputs: list[Any]) -> list[Any]:
        return [*library.xp.linalg.lu_factor(inputs[0]), inputs[1][:, None]]

    def call(self, library: Library, *inputs: Any) -> Any:
        return library.xp.linalg.lu_solve(*inputs)[:, 0]


@dataclass(frozen=True)
class SolveBatch(Square):
    batch: int = 1

    peers = ("cupy", "torch", "jax")

    def quick(self) -> Self:
        return replace(self, batch=min(self.batch, QUICK_ORDER))

    def case(self, folder: Path) -> Case:
        a = Array.random(folder / "a", self.type, self.n, self.n, self.batch)
        b, x = (Array.random(folder / name, self.type, self.n, 1, self.batch) for name in "bx")
        b.load()[:] = a.load() @ x.load()
        return Case("solve", {}, {"a": a, "b": b}, {"x": x})

    def call(self, library: Library, *inputs: Any) -> Any:
        return library.xp.linalg.solve(*inputs)

    def checker(self, case: Case) -> Check:
        a, b, x = case.inputs["a"].load(), case.inputs["b"].load(), case.outputs["x"].load()
        return lambda _: at_most("the worst residual", float(abs(a @ x - b).max()), 1e-12)
