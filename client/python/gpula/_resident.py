"""Arrays and solvers that stay on a device."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._arrays import COL_MAJOR, DTYPE_NAMES, ROW_MAJOR, Shape, dtype_of

if TYPE_CHECKING:
    from ._linalg import Connection
    from ._session import Operand, Result


class Kept:
    """An object on a device. Unless it has a name, it is freed when Python lets go of it."""

    __array_ufunc__ = None  # so that `array @ kept` comes here, and fetches nothing

    def __init__(
        self,
        connection: Connection,
        where: str | _core.Owned,
        kind: int,
        layout: int,
        shape: Shape,
    ) -> None:
        self.connection, self.shape, self.ndim = connection, shape, len(shape)
        self.name = where if isinstance(where, str) else None
        self.sparse = layout not in (ROW_MAJOR, COL_MAJOR)
        self._where: str | _core.Owned | None = where
        self._kind, self._layout = kind, layout

    @property
    def dtype(self) -> np.dtype[Any]:
        return dtype_of(self._kind)

    def _descriptor(self) -> _core.Descriptor:
        if self._where is None:
            raise ValueError(f"{self!r} has been removed")
        return 0, 0, self._where

    def update(self, values: Operand, **options: Any) -> None:
        """Takes new values; a solver keeps whatever of its set-up they do not change."""
        self.connection.update(self, values, **options)

    def remove(self) -> None:
        """Frees the object now; if it has a name, for every process."""
        if self.name is not None and self._where is not None:
            self.connection.remove(self.name)
        self._where = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.remove()

    def __reduce__(self) -> tuple[Any, ...]:
        if self.name is None:
            raise TypeError(f"{self!r} belongs to this process; make it with name= to share it")
        return type(self), (self.connection, self.name, self._kind, self._layout, self.shape)

    def __repr__(self) -> str:
        name = "" if self.name is None else f" {self.name!r}"
        form = f"{'sparse ' if self.sparse else ''}{DTYPE_NAMES[self._kind]}"
        return f"<gpula.{type(self).__name__}{name}, {form} of shape {self.shape}>"


class Resident(Kept):
    """An array on a device. SciPy takes it as a LinearOperator."""

    def get(self) -> Result:
        """A copy in this process: a NumPy array, or a SciPy CSR array."""
        return self.connection.get(self)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a resident array can only be copied")
        return np.asarray(self.get().toarray() if self.sparse else self.get(), dtype)

    def __float__(self) -> float:
        return float(self.get().item())

    def __matmul__(self, other: Operand) -> Result:
        return self.connection.matmul(self, other)

    def __rmatmul__(self, other: Operand) -> Result:
        return self.connection.matmul(other, self)

    def __add__(self, other: Operand) -> Result:
        return self.connection.add(self, other)

    def __sub__(self, other: Operand) -> Result:
        return self.connection.add(self, other, beta=-1)

    def __rsub__(self, other: Operand) -> Result:
        return self.connection.add(self, other, alpha=-1)

    def __mul__(self, factor: Operand) -> Result:
        return self.connection.scale(self, factor)

    def __neg__(self) -> Result:
        return self * -1

    __radd__, __rmul__ = __add__, __mul__

    @property
    def T(self) -> Result:  # noqa: N802
        """A transposed copy, on the device."""
        return self if self.ndim < 2 else self.connection.transpose(self)

    def astype(self, dtype: DTypeLike) -> Result:
        return self.connection.cast(self, dtype)

    def rmatvec(self, x: Operand) -> Result:
        return self.connection.matmul(self, x, transpose_a="adjoint")

    matvec = matmat = __matmul__
    rmatmat = rmatvec


class Solver(Kept):
    """A matrix with its factors or preconditioner. As a LinearOperator it is the inverse."""

    def solve(self, b: Operand, **keywords: Any) -> Result:
        return self.connection.solve(self, b, **keywords)

    def rmatvec(self, b: Operand) -> Result:
        return self.solve(b, transpose_a="adjoint")

    matvec = matmat = __matmul__ = solve
    rmatmat = rmatvec
