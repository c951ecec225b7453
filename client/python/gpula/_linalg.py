"""The connection that programs use, with its products and solves."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from ._arrays import is_sparse
from ._decompositions import Decompositions
from ._elementwise import Elementwise
from ._session import Expected, Operand, Result, last_report, operand
from ._shapes import as_matrix, broadcast_stacks, call_dtype, is_dense, op_shape

_SIDED = {"m", "t", "transpose_a", "transpose_b"}  # with these, a and b cannot change places


class Lstsq(NamedTuple):
    x: Result
    relative_residuals: Result
    rank: int


def _system(a: Operand, b: Any, keywords: dict[str, Any]) -> tuple[list[Any], Expected, int]:
    """The operands of op(a) x = b, its x, and the number of right-hand sides."""
    a, b, stack = broadcast_stacks(as_matrix(a), operand(b.toarray() if is_sparse(b) else b))
    if not b.ndim:
        raise ValueError("b must be a vector, a matrix or a stack of matrices")
    sides = b.shape[-1:] if b.ndim > 1 else ()
    shape = stack + op_shape(a, keywords.get("transpose_a"))[1:] + sides
    dtype = call_dtype("solve", [a, b], keywords) if sides or not stack else None
    return [a, b], Expected("x", shape, dtype), math.prod(stack + sides)


class Connection(Elementwise, Decompositions):
    """A connection to gpulad, which threads may share and forked children inherit.

    Every operation takes the library's options and optional operands as keywords, and also:
    `out=`, a NumPy array to fill; `keep=`, whether results stay on the device, as they do by
    default if all operands are there; and `name=`, to keep the result under a name.
    """

    def __reduce__(self) -> tuple[Any, ...]:
        return shared_connection, self._settings

    def solve(self, a: Operand, b: Operand, **keywords: Any) -> Result:
        """Solves a x = b, for a dense or sparse matrix, a stack of matrices, or a solver."""
        operands, x, count = _system(a, b, keywords)
        return self._run_with_statuses("solve", operands, [x], keywords, count)[0]

    def lstsq(self, a: Operand, b: Operand, rcond: float | None = None, **keywords: Any) -> Lstsq:
        """The shortest x that minimises |b - a x|. The rank is 0 where the method cannot tell."""
        operands, x, count = _system(a, b, keywords)
        residuals = np.zeros(count)
        keywords.update(rcond=rcond, residuals=residuals)
        (solution,) = self._run_with_statuses("lstsq", operands, [x], keywords, count)
        return Lstsq(solution, residuals, last_report().rank)

    def matmul(self, a: Operand, b: Operand, **keywords: Any) -> Result:
        """a @ b; with keywords, alpha op(a + t m) op(b) + beta c. Either a or b may be sparse."""
        a, b = operand(a), operand(b)
        if not a.ndim or not b.ndim:
            raise ValueError("matmul takes no scalars; use scale")
        if a.ndim == 1 and b.ndim == 2 and not keywords.keys() & _SIDED:
            return self.matmul(b, a, transpose_a="transpose", **keywords)
        if not is_dense(b):
            return self._times_sparse(a, b, keywords)
        if a.ndim == 1:
            keywords.setdefault("transpose_a", "transpose")
        a, b, stack = broadcast_stacks(a, b)
        rows = op_shape(a, keywords.get("transpose_a"))[:1] if a.ndim > 1 else ()
        cols = op_shape(b, keywords.get("transpose_b"))[1:] if b.ndim > 1 else ()
        shape = stack + rows + cols
        # NumPy can supply the memory only if it would give it the library's rows and columns.
        dtype = (
            call_dtype("matmul", [a, b], keywords)
            if (rows and cols) or not (stack or cols)
            else None
        )
        return self._run("matmul", [a, b], [Expected("out", shape, dtype)], keywords)[0]

    def _times_sparse(self, a: Any, b: Any, keywords: dict[str, Any]) -> Result:
        """The library takes a sparse matrix on the left, so this is the transpose of b' a'."""
        if not is_dense(a):
            raise TypeError("only one of a and b may be sparse")
        if unfit := keywords.keys() & {*_SIDED, "c", "out", "name"}:
            raise TypeError(f"with {', '.join(sorted(unfit))}, the sparse matrix must be a")
        return self.matmul(b, a, transpose_a="transpose", transpose_b="transpose", **keywords).T


@functools.cache
def shared_connection(socket: str | None, daemon: str | None, start: bool) -> Connection:
    """This process's one connection for these settings, which unpickled objects use."""
    return Connection(socket, daemon, start)
