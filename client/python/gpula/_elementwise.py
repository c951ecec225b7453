"""Element-wise operations and reductions."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ._arrays import type_of
from ._session import Expected, Operand, Result, Session, operand
from ._shapes import broadcast_stacks, call_dtype, is_dense, per_matrix, real_dtype, result_dtype


class Elementwise(Session):
    def _map(self, op: str, a: Any, keywords: dict[str, Any]) -> Result:
        dtype = call_dtype(op, [a], keywords) if is_dense(a) else None
        return self._run(op, [a], [Expected("out", a.shape, dtype)], keywords)[0]

    def add(
        self, a: Operand, b: Operand, alpha: Operand = None, beta: Operand = None, **keywords: Any
    ) -> Result:
        """alpha a + beta b, where both factors are 1 by default."""
        a, b = operand(a), operand(b)
        if a.shape[-2:] != b.shape[-2:]:
            raise ValueError(f"cannot add arrays of shapes {a.shape} and {b.shape}")
        a, b, stack = broadcast_stacks(a, b)
        keywords.update(alpha=alpha, beta=beta)
        expected = Expected("out", stack + a.shape[-2:], call_dtype("add", [a, b], keywords))
        return self._run("add", [a, b], [expected], keywords)[0]

    def scale(self, a: Operand, alpha: Operand, **keywords: Any) -> Result:
        """alpha a."""
        return self._map("scale", operand(a), {**keywords, "alpha": alpha})

    def remap(self, a: Operand, low: Operand, high: Operand, **keywords: Any) -> Result:
        """Maps the range from_low..from_high, by default the array's own, onto low..high."""
        return self._map("remap", operand(a), {**keywords, "low": low, "high": high})

    def cast(self, a: Operand, dtype: DTypeLike, **keywords: Any) -> Result:
        """Rounds to a NumPy type, or to one such as "bf16" or "f8e4m3"."""
        a = operand(a)
        return self._run("cast", [a], [Expected("out", a.shape, kind=type_of(dtype))], keywords)[0]

    def transpose(self, a: Operand, **keywords: Any) -> Result:
        """The transpose of a matrix, or of each in a stack."""
        return self._flip("transpose", operand(a), keywords)

    def adjoint(self, a: Operand, **keywords: Any) -> Result:
        """The conjugate transpose."""
        return self._flip("adjoint", operand(a), keywords)

    def _flip(self, op: str, a: Any, keywords: dict[str, Any]) -> Result:
        shape = a.shape[:-2] + a.shape[-2:][::-1]
        dtype = result_dtype(a) if is_dense(a) and a.ndim > 1 else None
        return self._run(op, [a], [Expected("out", shape, dtype)], keywords)[0]

    # Reductions give a number for a vector or a matrix, and one for each matrix of a stack.

    def _reduce(
        self, op: str, a: Any, dtype: np.dtype[Any] | None, keywords: dict[str, Any]
    ) -> Result:
        return self._run(op, [a], [per_matrix("out", a.shape[:-2], dtype)], keywords)[0]

    def vdot(self, a: Operand, b: Operand, **keywords: Any) -> Result:
        """The sum of conj(a) b."""
        a, b, stack = broadcast_stacks(operand(a), operand(b))
        return self._run("dot", [a, b], [per_matrix("out", stack, result_dtype(a, b))], keywords)[0]

    def norm(self, a: Operand, ord: float | str | None = None, **keywords: Any) -> Result:  # noqa: A002
        """As numpy.linalg.norm, for an `ord` of None, 1, inf, "fro", or 2 for a vector."""
        a = operand(a)
        orders = {None: "2", "fro" if a.ndim > 1 else 2: "2", 1: "1", math.inf: "max"}
        if ord not in orders:
            hint = "; the 2-norm of a matrix is svdvals(a)[0]" if ord == 2 else ""
            raise ValueError(f"ord is {ord!r}; use one of {list(orders)}{hint}")
        return self._reduce("norm", a, real_dtype(a), {**keywords, "ord": orders[ord]})

    def sum(self, a: Operand, **keywords: Any) -> Result:
        """The sum of the elements."""
        return self._reduce("sum", a := operand(a), result_dtype(a), keywords)

    def min(self, a: Operand, **keywords: Any) -> Result:
        """The least element."""
        return self._reduce("min", a := operand(a), result_dtype(a), keywords)

    def max(self, a: Operand, **keywords: Any) -> Result:
        """The greatest element."""
        return self._reduce("max", a := operand(a), result_dtype(a), keywords)

    def trace(self, a: Operand, **keywords: Any) -> Result:
        """The sum of the diagonal."""
        return self._reduce("trace", a := operand(a), result_dtype(a), keywords)

    def iamax(self, a: Operand, **keywords: Any) -> Result:
        """Where the largest absolute value first occurs."""
        return self._reduce("iamax", operand(a), np.dtype(np.int64), keywords)
