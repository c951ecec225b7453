"""Decompositions, of a matrix or of each in a stack. A sparse matrix is made dense."""

import math
from typing import Any, NamedTuple

import numpy as np

from ._session import Expected, Operand, Result, Session
from ._shapes import as_matrix, per_matrix, real_dtype, result_dtype, vector_per_matrix


class LU(NamedTuple):
    L: Result
    U: Result
    p: Result


class QR(NamedTuple):
    Q: Result
    R: Result


class SVD(NamedTuple):
    U: Result
    S: Result
    Vh: Result


class Eigh(NamedTuple):
    eigenvalues: Result
    eigenvectors: Result


class Slogdet(NamedTuple):
    sign: Result
    logabsdet: Result


def _square(name: str, a: Any) -> Expected:
    return Expected(name, a.shape, result_dtype(a))


def _reduced(left: str, right: str, a: Any) -> tuple[Expected, Expected]:
    """The m x k and k x n factors of an m x n matrix, where k is the lesser."""
    *stack, m, n = a.shape
    k, dtype = min(m, n), result_dtype(a)
    return Expected(left, (*stack, m, k), dtype), Expected(right, (*stack, k, n), dtype)


def _spectrum(name: str, a: Any) -> Expected:
    return vector_per_matrix(name, a.shape[:-2], min(a.shape[-2:]), real_dtype(a))


class Decompositions(Session):
    def _each(
        self, op: str, a: Any, expected: list[Expected], keywords: dict[str, Any]
    ) -> list[Any]:
        return self._run_with_statuses(op, [a], expected, keywords, math.prod(a.shape[:-2]))

    def lu(self, a: Operand, **keywords: Any) -> LU:
        """a[p] = L U."""
        a = as_matrix(a)
        p = vector_per_matrix("p", a.shape[:-2], a.shape[-2], np.dtype(np.int32))
        return LU(*self._each("lu", a, [*_reduced("l", "u", a), p], keywords))

    def cholesky(self, a: Operand, **keywords: Any) -> Result:
        """The lower triangular L of a = L L^H."""
        return self._each("cholesky", a := as_matrix(a), [_square("l", a)], keywords)[0]

    def inv(self, a: Operand, **keywords: Any) -> Result:
        """The inverse."""
        return self._each("inv", a := as_matrix(a), [_square("x", a)], keywords)[0]

    def qr(self, a: Operand, **keywords: Any) -> QR:
        """The reduced a = Q R."""
        return QR(*self._run("qr", [a := as_matrix(a)], _reduced("q", "r", a), keywords))

    def svd(self, a: Operand, full_matrices: bool = False, **keywords: Any) -> SVD:
        """The reduced a = U diag(S) Vh."""
        a = as_matrix(a)
        if full_matrices and a.shape[-1] != a.shape[-2]:
            raise ValueError("gpula computes only the reduced SVD: use full_matrices=False")
        u, vt = _reduced("u", "vt", a)
        return SVD(*self._run("svd", [a], [u, _spectrum("s", a), vt], keywords))

    def svdvals(self, a: Operand, **keywords: Any) -> Result:
        """The singular values, descending."""
        return self._run("svd", [a := as_matrix(a)], [_spectrum("s", a)], keywords)[0]

    def eigh(self, a: Operand, **keywords: Any) -> Eigh:
        """The eigenvalues, ascending, and eigenvectors of a symmetric or Hermitian matrix."""
        a = as_matrix(a)
        return Eigh(*self._run("eigh", [a], [_spectrum("w", a), _square("v", a)], keywords))

    def eigvalsh(self, a: Operand, **keywords: Any) -> Result:
        """The eigenvalues alone."""
        return self._run("eigh", [a := as_matrix(a)], [_spectrum("w", a)], keywords)[0]

    def det(self, a: Operand, **keywords: Any) -> Result:
        """The determinant."""
        a = as_matrix(a)
        return self._run("det", [a], [per_matrix("det", a.shape[:-2], result_dtype(a))], keywords)[
            0
        ]

    def slogdet(self, a: Operand, **keywords: Any) -> Slogdet:
        """The determinant as sign exp(logabsdet), which cannot overflow."""
        a = as_matrix(a)
        dtypes = {"det": result_dtype(a), "sign": result_dtype(a), "logarithm": real_dtype(a)}
        expected = [per_matrix(name, a.shape[:-2], dtype) for name, dtype in dtypes.items()]
        return Slogdet(*self._run("det", [a], expected, keywords)[1:])

    def cond(self, a: Operand, p: int | None = None, **keywords: Any) -> Result:
        """The condition number in the 2-norm; with p=1, a cheaper estimate in the 1-norm."""
        a = as_matrix(a)
        if p == 1:
            expected = per_matrix("cond", a.shape[:-2], np.dtype(np.float64))
            return self._run("cond", [a], [expected], keywords)[0]
        if p not in (None, 2):
            raise ValueError(f"p is {p!r}; use None, 2 or 1")
        s = self.svdvals(a, keep=False, **keywords)
        largest, least = s[..., 0], s[..., -1]
        return np.divide(largest, least, out=np.full_like(least, np.inf), where=least > 0)[()]
