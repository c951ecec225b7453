"""NumPy's and SciPy's arrays as the library's descriptors, and its results as arrays."""

import functools
import importlib
import math
import sys
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._vocabulary import FORMATS, TYPES

Shape: TypeAlias = tuple[int, ...]

ROW_MAJOR, COL_MAJOR = FORMATS["row_major"], FORMATS["col_major"]

_NUMPY_NAMES = {
    "f64": "float64",
    "f32": "float32",
    "c128": "complex128",
    "c64": "complex64",
    "f16": "float16",
    "bf16": "bfloat16",
    "f8e4m3": "float8_e4m3fn",
    "f8e5m2": "float8_e5m2",
    "i32": "int32",
    "i64": "int64",
}
DTYPE_NAMES = {number: _NUMPY_NAMES.get(name, name) for name, number in TYPES.items()}
_BY_NAME = {name: number for number, name in DTYPE_NAMES.items()} | TYPES


def type_of(dtype: DTypeLike) -> int:
    """The library's number for a NumPy type, or for its own name of one."""
    name = dtype if isinstance(dtype, str) and dtype in _BY_NAME else np.dtype(dtype).name
    if name not in _BY_NAME:
        raise TypeError(f"gpula has no type for {name}; convert the array with astype")
    return _BY_NAME[name]


@functools.cache
def dtype_of(number: int) -> np.dtype[Any]:
    name = DTYPE_NAMES[number]
    if not hasattr(np, name):
        try:
            importlib.import_module("ml_dtypes")  # which teaches NumPy the name
        except ImportError:
            raise TypeError(f"NumPy has no {name}: install ml_dtypes, or cast the array") from None
    return np.dtype(name)


type_in_memory = functools.cache(type_of)


def is_sparse(a: object) -> bool:
    sparse = sys.modules.get("scipy.sparse")  # a program that has none need not import it
    return sparse is not None and sparse.issparse(a)


def in_floating_point(a: Any) -> Any:
    """An array, dense or sparse, in a type that the library computes with."""
    if type(a) is not np.ndarray:
        if not is_sparse(a):
            a = np.asarray(a)
        elif a.ndim != 2:
            a = a.toarray()
        elif a.format not in ("csr", "csc", "coo"):
            a = a.tocsr()
    if a.dtype.kind in "biu":
        return a.astype(np.float64)
    return a if a.dtype.isnative else a.astype(a.dtype.newbyteorder("="))


def describe_in_place(a: NDArray[Any]) -> "_core.Descriptor | None":
    """None if the array's strides or alignment are ones that a descriptor cannot express."""
    kind, flags, shape = type_in_memory(a.dtype), a.flags, a.shape
    if not flags.aligned:
        return None
    if len(shape) < 2:
        return (kind, COL_MAJOR, a.size, 1, 0, 1, a) if flags.c_contiguous else None
    batch = math.prod(shape[:-2])
    if not batch:
        raise ValueError(f"a stack of shape {shape} has no matrices")
    if flags.c_contiguous:
        return kind, ROW_MAJOR, shape[-2], shape[-1], 0, batch, a
    if a.swapaxes(-1, -2).flags.c_contiguous:
        return kind, COL_MAJOR, shape[-2], shape[-1], 0, batch, a
    for layout, across, along in (ROW_MAJOR, 0, 1), (COL_MAJOR, 1, 0):
        ld, rest = divmod(a.strides[across], a.itemsize)
        if a.ndim == 2 and a.strides[along] == a.itemsize and ld >= shape[along] and not rest:
            return kind, layout, *shape, ld, 1, a
    return None


def describe(a: Any) -> "_core.Descriptor":
    """For what `in_floating_point` returns. It copies only what it must."""
    if type(a) is np.ndarray:
        descriptor = describe_in_place(a) or describe_in_place(a.copy())
        assert descriptor
        return descriptor

    rows, cols = a.shape
    if a.format == "coo":
        indices, lengths = (a.row, a.col), (len(a.data), len(a.data))
    elif a.format == "csr":
        indices, lengths = (a.indptr, a.indices), (rows + 1, len(a.data))
    else:
        indices, lengths = (a.indices, a.indptr), (len(a.data), cols + 1)
    if (len(indices[0]), len(indices[1])) != lengths:
        raise ValueError(f"the {a.format} matrix has index arrays of the wrong length")
    index_type = np.dtype(
        np.int32 if indices[0].dtype == indices[1].dtype == np.int32 else np.int64
    )
    return (
        *(type_in_memory(a.dtype), FORMATS[a.format], rows, cols, 0, 1),
        np.ascontiguousarray(a.data),
        min(len(a.data), a.nnz),
        type_in_memory(index_type),
        np.ascontiguousarray(indices[0], index_type),
        np.ascontiguousarray(indices[1], index_type),
    )


class _Memory:
    """Lends NumPy the library's memory, for as long as any view of it lives."""

    def __init__(self, owner: _core.Owned, size: int) -> None:
        self.owner = owner
        self.__array_interface__ = {
            "version": 3,
            "data": (int(owner), False),
            "shape": (size,),
            "typestr": "|u1",
        }


def flat_view(owner: _core.Owned, count: int, dtype: np.dtype[Any]) -> NDArray[Any]:
    return np.asarray(_Memory(owner, count * dtype.itemsize)).view(dtype)


def natural_shape(written: "_core.Written") -> Shape:
    _, layout, rows, cols, batch, _, _ = written
    if batch > 1:
        return batch, rows, cols
    return (rows,) if cols == 1 and layout in (ROW_MAJOR, COL_MAJOR) else (rows, cols)


def resident_shape(written: "_core.Written", wanted: Shape | None) -> Shape:
    """`wanted`, if an array in memory of that shape would have the object's dimensions."""
    if wanted is not None:
        rows, cols = wanted[-2:] if len(wanted) > 1 else (math.prod(wanted), 1)
        if (rows, cols, math.prod(wanted[:-2])) == written[2:5]:
            return wanted
    return natural_shape(written)


def from_library(written: "_core.Written", shape: Shape | None) -> Any:
    """An allocated output, which takes no copy. It has `shape`, unless that is out of date."""
    kind, layout, rows, cols, batch, entries, (values, row_index, col_index) = written
    if layout == FORMATS["csr"]:
        from scipy.sparse import csr_array

        index = np.dtype(np.int32)
        data = flat_view(values, entries, dtype_of(kind))
        indices = flat_view(col_index, entries, index), flat_view(row_index, rows + 1, index)
        return csr_array((data, *indices), shape=(rows, cols))
    a = flat_view(values, batch * rows * cols, dtype_of(kind))
    if layout == COL_MAJOR:
        a = a.reshape(batch, cols, rows).swapaxes(1, 2)
    if shape is not None and 1 in (rows, cols) and math.prod(shape) == a.size:
        return a.reshape(shape)
    return a.reshape(resident_shape(written, shape))
