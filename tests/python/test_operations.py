"""Each function gives what NumPy's gives: for a matrix, for stacks, and on the device."""

import numpy as np
import pytest
from systems import DTYPES, assert_same, random, regular, tridiagonal

import gpula
from gpula._vocabulary import OPERATIONS

EACH = (-2, -1)


def adjoint(a):
    return a.conj().swapaxes(-1, -2)


# Ours and NumPy's, of a positive definite matrix.
PAIRS = {
    "add": (lambda a: gpula.add(a, a, 3, beta=-1), lambda a: 2 * a),
    "scale": (lambda a: gpula.scale(a, 2j), lambda a: a * 2j),
    "transpose": (gpula.transpose, lambda a: a.swapaxes(-1, -2)),
    "adjoint": (gpula.adjoint, adjoint),
    "cast": (lambda a: gpula.cast(a, np.complex64), lambda a: a.astype(np.complex64)),
    "dot": (lambda a: gpula.vdot(a, a), lambda a: (a.conj() * a).sum(EACH)),
    "norm": (gpula.norm, lambda a: np.linalg.norm(a, axis=EACH)),
    "sum": (gpula.sum, lambda a: a.sum(EACH)),
    "trace": (gpula.trace, lambda a: a.trace(0, *EACH)),
    "cholesky": (gpula.cholesky, np.linalg.cholesky),
    "inv": (gpula.inv, np.linalg.inv),
    "det": (gpula.det, np.linalg.det),
    "sign": (lambda a: gpula.slogdet(a).sign, lambda a: np.linalg.slogdet(a)[0]),
    "logarithm": (lambda a: gpula.slogdet(a).logabsdet, lambda a: np.linalg.slogdet(a)[1]),
    "svd": (gpula.svdvals, lambda a: np.linalg.svd(a, compute_uv=False)),
    "eigh": (gpula.eigvalsh, np.linalg.eigvalsh),
    "cond": (gpula.cond, np.linalg.cond),
}


@pytest.mark.parametrize("name", PAIRS)
def test_as_numpy(rng, name):
    ours, theirs = PAIRS[name]
    for dtype in DTYPES:
        for stack in (), (1,), (2,), (2, 3):
            a = regular(rng, (*stack, 4, 4), dtype)
            a += adjoint(a).copy()
            assert_same(ours(a), theirs(a))
            assert_same(np.asarray(ours(gpula.put(a))).reshape(theirs(a).shape), theirs(a))


@pytest.mark.parametrize("shape", [(5, 3), (3, 5), (4, 1), (2, 5, 3)])
@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
def test_factors_multiply_back(rng, shape, dtype):
    a = random(rng, shape, dtype)
    q, r = gpula.qr(a)
    assert_same(q @ r, a)
    u, s, vh = gpula.svd(a)
    assert_same((u * s[..., None, :]) @ vh, a)
    gram = a @ adjoint(a)
    gram += adjoint(gram).copy()
    w, v = gpula.eigh(gram)
    assert_same((v * w[..., None, :]) @ adjoint(v), gram)
    square = random(rng, gram.shape, dtype)
    lower, upper, p = gpula.lu(square)
    assert_same(lower @ upper, np.take_along_axis(square, p[..., None], -2))


@pytest.mark.parametrize(("shape", "sides"), [((6, 3), ()), ((3, 6), (2,))])
def test_lstsq(rng, shape, sides):
    a, b = random(rng, shape), random(rng, (shape[0], *sides))
    x, residuals, rank = gpula.lstsq(a, b)
    assert_same(x, np.linalg.lstsq(a, b, rcond=None)[0])
    assert_same(residuals, np.linalg.norm(b - a @ x, axis=0).ravel() / np.linalg.norm(b, axis=0))
    assert rank == 3


def test_vectors():
    x = np.array([1.0, -7, 4])
    assert (gpula.min(x), gpula.max(x), gpula.iamax(x)) == (-7, 4, 1)
    assert type(gpula.sum(x)) is np.float64
    assert_same(gpula.remap(x, 0, 11), x + 7)
    assert_same(gpula.remap(x, 0, 2, from_low=0, from_high=1), 2 * x)
    assert_same(gpula.adjoint(1j * x), -1j * x)


def test_norms(rng):
    a = random(rng, (3, 4))
    for order in None, 1, np.inf:
        assert_same(gpula.norm(a, order), np.linalg.norm(a, order))
        assert_same(gpula.norm(a[0], order), np.linalg.norm(a[0], order))
    assert_same(gpula.cond(np.diag([1.0, 8]), 1), 8.0)
    assert gpula.cond(np.zeros((2, 2))) == np.inf
    with pytest.raises(ValueError, match="svdvals"):
        gpula.norm(a, 2)


def test_sparse_operands_and_results():
    a = tridiagonal(4)[:3]
    assert_same(gpula.transpose(a).toarray(), a.T.toarray())
    assert_same((2 * gpula.put(a)).get().toarray(), 2 * a.toarray())
    assert_same((gpula.put(np.eye(3)) @ gpula.put(a)).get(), a.toarray())
    assert gpula.det(tridiagonal(4)) == pytest.approx(5)


def test_a_resident_number_scales_without_coming_back():
    x = gpula.put([3, 4])
    length = gpula.norm(x)
    assert isinstance(length, gpula.Resident)
    assert float(length) == 5
    assert_same((x * length - x + -x).get(), [9.0, 12])
    assert_same(np.ones(2) - x, [-2.0, -3])


def test_narrow_types():
    a = np.array([[1, 2], [3, 257.0]])
    assert_same(gpula.put(a).astype("bf16").astype(float).get(), [[1.0, 2], [3, 256]])
    half = a.astype(np.float16)
    assert_same(
        gpula.matmul(half, np.eye(2, dtype=np.float16), result_type="f32"), half.astype("f")
    )
    ml_dtypes = pytest.importorskip("ml_dtypes")
    rounded = gpula.cast(a, "f8e4m3")
    assert rounded.tobytes() == a.astype(ml_dtypes.float8_e4m3fn).tobytes()
    assert_same(gpula.cast(rounded, float), [[1.0, 2], [3, 256]])


def test_every_operation_that_computes_has_a_function():
    internal = {"reserve", "read"}
    computing = {name for name, op in OPERATIONS.items() if op.outputs} - internal
    assert computing - set(dir(gpula)) == {"dot"}  # which conjugates, so it is NumPy's vdot
