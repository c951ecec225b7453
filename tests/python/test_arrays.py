"""Arrays go in as NumPy and SciPy hold them, and come out as NumPy would give them."""

import gc

import numpy as np
import pytest
import scipy.sparse
from systems import DTYPES, assert_same, random, regular, tridiagonal

import gpula


def misaligned(a):
    return np.frombuffer(b"\0" + a.tobytes(), a.dtype, offset=1).reshape(a.shape)


LAYOUTS = {
    "rows": lambda a: a,
    "columns": np.asfortranarray,
    "block of rows": lambda a: np.pad(a, 2)[2:-2, 2:-2],
    "block of columns": lambda a: np.asfortranarray(np.pad(a, 2))[2:-2, 2:-2],
    "every other": lambda a: np.repeat(a, 2, axis=1)[:, ::2],
    "backwards": lambda a: a[::-1].copy()[::-1],
    "byte-swapped": lambda a: a.astype(a.dtype.newbyteorder()),
    "misaligned": misaligned,
    "list": np.ndarray.tolist,
    "masked": np.ma.array,
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("n", [5, 200])  # through the socket, and in pieces
def test_any_layout(rng, layout, n):
    a, b = regular(rng, (n, n)), random(rng, (n, 3))
    assert_same(gpula.solve(LAYOUTS[layout](a), LAYOUTS[layout](b)), np.linalg.solve(a, b))


def test_broadcast_rows_are_copied():
    a = np.broadcast_to(np.arange(3.0), (4, 3))
    assert_same(gpula.matmul(a, np.broadcast_to(2.0, 3)), np.full(4, 6.0))


@pytest.mark.parametrize("a_type", [*DTYPES, np.int32, np.uint8, bool])
def test_result_type_is_that_of_numpy_linalg(a_type):
    a = np.array([[1, 1], [0, 1]], a_type)
    for b_type in DTYPES:
        b = np.array([3, 1], b_type)
        assert_same(gpula.solve(a, b), np.linalg.solve(a, b))


@pytest.mark.parametrize("dtype", [np.longdouble, object, str])
def test_other_types_are_refused_and_not_rounded(dtype):
    with pytest.raises(TypeError, match="no type for"):
        gpula.solve(np.eye(2).astype(dtype), [1, 2])


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "bsr", "dia", "lil", "dok"])
@pytest.mark.parametrize("kind", ["matrix", "array"])
def test_any_sparse_format(form, kind):
    dense = np.array([[2, 1, 0], [0, 3, 0], [1, 0, 4]])
    a = getattr(scipy.sparse, f"{form}_{kind}")(dense)
    np.testing.assert_allclose(gpula.solve(a, [4, 6, 13]), [1, 2, 3], rtol=1e-7)
    assert_same(gpula.matmul(a, np.eye(3)), dense * 1.0)
    assert_same(gpula.matmul(np.ones((2, 3)), a), np.ones((2, 3)) @ dense)
    assert_same(gpula.matmul(np.arange(3), a), np.arange(3.0) @ dense)


def test_unsorted_duplicate_and_mixed_indices_are_left_as_they_are():
    a = scipy.sparse.csr_matrix(([1.0, 3, 1, 3, 1], [1, 0, 0, 1, 0], [0, 3, 5]))
    a.indptr = a.indptr.astype(np.int64)
    np.testing.assert_allclose(gpula.solve(a, [6, 7]), [1, 2], rtol=1e-7)
    assert a.indices.tolist() == [1, 0, 0, 1, 0]


def test_damaged_sparse_matrices_are_refused():
    a = tridiagonal(4)
    a.indices[1] = 1000000
    with pytest.raises(gpula.Error, match="1000000"):
        gpula.solve(a, np.ones(4))
    a.indptr = a.indptr[:2]
    with pytest.raises(ValueError, match="wrong length"):
        gpula.solve(a, np.ones(4))


def test_sparse_right_hand_side():
    x = gpula.solve(tridiagonal(3), scipy.sparse.eye(3), rtol=1e-14)
    assert_same(x, np.linalg.inv(tridiagonal(3).toarray()))


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((3,), (3,)),
        ((3,), (3, 2)),
        ((2, 3), (3,)),
        ((2, 3), (3, 1)),
        ((2, 0), (0, 3)),
        ((0, 3), (3, 2)),
        ((3,), (4, 3, 2)),
        ((4, 2, 3), (3,)),
        ((1, 2, 3), (3, 5)),
        ((2, 3), (5, 4, 3, 2)),
        ((5, 1, 2, 3), (4, 3, 2)),
    ],
)
def test_matmul_shapes(rng, left, right):
    a, b = random(rng, left), random(rng, right)
    assert_same(gpula.matmul(a, b), a @ b)


def test_stacks_of_systems(rng):
    a, b = regular(rng, (2, 3, 4, 4)), random(rng, (3, 4, 2))
    assert_same(gpula.solve(a, b), np.linalg.solve(a, np.broadcast_to(b, (2, 3, 4, 2))))
    assert_same(
        gpula.solve(a.swapaxes(2, 3), b[0, :, 0]), np.linalg.inv(a).swapaxes(2, 3) @ b[0, :, 0]
    )
    with pytest.raises(ValueError, match="no matrices"):
        gpula.solve(a[:0], b)


def test_optional_operands_are_keywords(rng):
    a, b, c = random(rng, (3, 2), np.float32), random(rng, (4, 3), np.float32), np.ones((2, 4), "f")
    ours = gpula.matmul(a, b, c=c, alpha=2j, beta=3, transpose_a="adjoint", transpose_b="transpose")
    assert_same(ours, np.complex64(2j) * a.T @ b.T + 3 * c)


def test_shifted_operators(rng):
    a, m, b = tridiagonal(5), scipy.sparse.diags(np.arange(5.0)), random(rng, 5)
    shifted = (a + 2j * m).toarray()
    assert_same(gpula.matmul(a, b, m=m, t=2j), shifted @ b)
    assert_same(gpula.solve(a, b, m=m, t=2j, rtol=1e-14), np.linalg.solve(shifted, b))
    with pytest.raises(TypeError, match="with t, the sparse matrix must be a"):
        gpula.matmul(np.eye(5), a, t=1)


def test_optional_outputs_are_keywords():
    residuals = np.ones(2)
    gpula.solve(np.eye(3), np.ones((3, 2)), residuals=residuals)
    assert_same(residuals, np.zeros(2))


def test_out_is_filled_in_place():
    whole = np.zeros((4, 4))
    block = whole[1:3, 1:3]
    assert gpula.matmul(np.eye(2), [[1, 2], [3, 4]], out=block) is block
    assert_same(whole, np.pad([[1.0, 2], [3, 4]], 1))
    with pytest.raises(ValueError, match="contiguous"):
        gpula.matmul(np.eye(2), np.eye(2), out=whole[::2, ::2])
    with pytest.raises(gpula.Error, match="4 x 4"):
        gpula.matmul(np.eye(2), np.eye(2), out=whole)
    block.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        gpula.matmul(np.eye(2), np.eye(2), out=block)


def test_buffer_arrays_outlive_their_connection(rng):
    with gpula.connect() as g:
        a, x = g.empty((300, 300), order="F"), g.empty(300)
        a[:] = regular(rng, a.shape)
        g.solve(a, a[:, 0], out=x)
    first = x[:2]
    del a, x, g
    gc.collect()
    assert_same(first, [1.0, 0])


def test_any_operation_by_name():
    x, residuals = gpula.call("solve", np.eye(2), np.ones((2, 3)), outputs=["x", "residuals"])
    assert_same(x, np.ones((2, 3)))
    assert_same(residuals, np.zeros(3))
    with pytest.raises(ValueError, match="did you mean 'solve'"):
        gpula.call("slove")
