"""Arrays in raw files, which every contender maps. bench/job.h is the other side of this."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

Dense = NDArray[Any]

DTYPES = {"f64": "f8", "f32": "f4", "c128": "c16", "c64": "c8", "i32": "i4", "i64": "i8"}
DTYPES |= {"bf16": "i2", "f8e4m3": "u1"}  # as codes, since NumPy has no such types
RANDOM_CHUNK = 1 << 22


@dataclass(frozen=True)
class Array:
    path: str
    type: str
    format: str
    rows: int
    cols: int
    entries: int = 0
    batch: int = 1

    @classmethod
    def zeros(cls, path: Path, element: str, rows: int, cols: int = 1, batch: int = 1) -> Self:
        """Takes the space at once: a full disk is then an error here, and not a SIGBUS later."""
        with Path(f"{path}.values").open("wb") as file:
            size = rows * cols * batch * np.dtype(DTYPES[element]).itemsize
            os.posix_fallocate(file.fileno(), 0, size)
        return cls(
            str(path), element, "row_major" if cols > 1 else "col_major", rows, cols, batch=batch
        )

    @classmethod
    def random(cls, path: Path, element: str, rows: int, cols: int = 1, batch: int = 1) -> Self:
        """Uniform in [-1, 1), seeded by the file's name, and filled by many threads."""
        array = cls.zeros(path, element, rows, cols, batch)
        values = array.values()
        reals = values.view(values.real.dtype)

        def fill(start: int) -> None:
            chunk = reals[start : start + RANDOM_CHUNK]
            np.random.default_rng([start, *path.name.encode()]).random(None, chunk.dtype, chunk)
            chunk *= 2
            chunk -= 1

        with ThreadPoolExecutor() as threads:
            list(threads.map(fill, range(0, reals.size, RANDOM_CHUNK)))
        return array

    def _part(self, name: str, element: str) -> Dense:
        return np.asarray(np.memmap(f"{self.path}.{name}", DTYPES[element], "r+"))

    def values(self) -> Dense:
        return self._part("values", self.type)

    def load(self) -> Any:
        """A view of the files: a SciPy CSR matrix, a NumPy matrix, or a vector for one column."""
        shape = (self.rows, self.cols)
        if self.format == "csr":
            parts = self.values(), self._part("col_index", "i32"), self._part("row_index", "i32")
            return scipy.sparse.csr_matrix(parts, shape)
        if self.batch > 1:
            return self.values().reshape(self.batch, *shape)
        if self.cols == 1:
            return self.values()
        return self.values().reshape(shape, order="C" if self.format == "row_major" else "F")
