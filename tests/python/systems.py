"""Matrices for the tests."""

import numpy as np
import scipy.sparse

DTYPES = [np.float64, np.float32, np.complex128, np.complex64]


def tridiagonal(n, diagonal=2.0):
    return scipy.sparse.diags([-1.0, diagonal, -1.0], [-1, 0, 1], (n, n), format="csr")


def random(rng, shape, dtype=np.float64):
    a = rng.standard_normal(shape)
    if np.issubdtype(dtype, np.complexfloating):
        a = a + 1j * rng.standard_normal(shape)
    return a.astype(dtype)


def regular(rng, shape, dtype=np.float64):
    return random(rng, shape, dtype) + np.eye(shape[-1], dtype=dtype) * shape[-1] * 2


def assert_same(ours, theirs):
    """The same shape and type, and values as close as the type allows."""
    theirs = np.asarray(theirs)
    assert (np.shape(ours), np.asarray(ours).dtype) == (theirs.shape, theirs.dtype)
    tolerance = 1e3 * np.finfo(theirs.dtype).eps * np.abs(theirs).max(initial=1)
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance, equal_nan=False)
