"""NumPy's rules for stacks of matrices and for result types."""

import math
from typing import Any

import numpy as np

from ._arrays import Shape, type_in_memory, type_of
from ._resident import Kept
from ._session import Expected, Operand, operand
from ._vocabulary import OPERATIONS

_ARITHMETIC = {type_of(code): np.dtype(code) for code in "dfDF"}


def result_dtype(*operands: Any) -> np.dtype[Any] | None:
    """None for the storage types, whose rules are the library's to apply."""
    result = None
    for a in operands:
        dtype = _ARITHMETIC.get(a._kind if isinstance(a, Kept) else type_in_memory(a.dtype))
        if dtype is None:
            return None
        result = dtype if result is None else np.promote_types(result, dtype)
    return result


def real_dtype(a: Any) -> np.dtype[Any] | None:
    dtype = result_dtype(a)
    return None if dtype is None else np.dtype(dtype.char.lower())


def call_dtype(op: str, operands: list[Any], keywords: dict[str, Any]) -> np.dtype[Any] | None:
    """The result's type, with the operands that are keywords. A scalar can make it complex, but
    not more precise."""
    dtype = None if "result_type" in keywords else result_dtype(*operands)
    for key, value in keywords.items():
        if dtype is not None and value is not None and key in OPERATIONS[op].inputs:
            other = operand(value)
            if key not in OPERATIONS[op].scalars:
                dtype = result_dtype(np.empty(0, dtype), other)
            elif other.dtype.kind == "c":
                dtype = np.promote_types(dtype, np.complex64)
    return dtype


def op_shape(a: Any, transpose: str | None) -> Shape:
    """The rows and columns of op(a). A vector is a column."""
    rows, cols = a.shape[-2:] if a.ndim > 1 else (math.prod(a.shape), 1)
    return (rows, cols) if transpose in (None, "none") else (cols, rows)


def as_matrix(a: Operand) -> Any:
    a = operand(a)
    if a.ndim < 2:
        raise ValueError(f"a must be a matrix or a stack of them, but has shape {a.shape}")
    return a


def is_dense(a: Any) -> bool:
    return not a.sparse if isinstance(a, Kept) else isinstance(a, np.ndarray)


# NumPy would lay these out as other shapes than the library's, so a stack's are left to it.


def per_matrix(name: str, stack: Shape, dtype: np.dtype[Any] | None) -> Expected:
    return Expected(name, stack, None if len(stack) > 1 else dtype)


def vector_per_matrix(
    name: str, stack: Shape, length: int, dtype: np.dtype[Any] | None
) -> Expected:
    return Expected(name, (*stack, length), None if stack else dtype)


def broadcast_stacks(a: Any, b: Any) -> tuple[Any, Any, Shape]:
    """The library pairs members one to one, or lets one matrix serve them all."""
    if a.ndim <= 2 and b.ndim <= 2:
        return a, b, ()
    stack = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    return _spread(a, stack), _spread(b, stack), stack


def _spread(a: Any, stack: Shape) -> Any:
    if math.prod(a.shape[:-2]) in (1, math.prod(stack)):
        return a
    if isinstance(a, Kept):
        raise ValueError(f"{a!r} cannot be broadcast to a stack of shape {stack}")
    return np.broadcast_to(a, stack + a.shape[-2:])
