"""Objects on a device, alone and as SciPy's operators."""

import os
import pickle
import time

import numpy as np
import pytest
import scipy.sparse.linalg
from systems import DTYPES, assert_same, random, regular, tridiagonal

import gpula


@pytest.mark.parametrize("shape", [(), (3,), (3, 1), (2, 3), (1, 2, 3), (2, 2, 2, 3)])
def test_round_trip(rng, shape):
    for dtype in DTYPES:
        a = random(rng, shape, dtype)
        kept = gpula.put(a)
        assert (kept.shape, kept.dtype) == (shape, dtype)
        assert_same(kept.get(), a)


def test_a_sparse_matrix_comes_back_sparse():
    a = tridiagonal(4).tocsc()[:, :3]
    back = gpula.put(a).get()
    assert (back.format, back.shape) == ("csr", (4, 3))
    assert_same(back.toarray(), a.toarray())
    assert_same(np.asarray(gpula.put(a)), a.toarray())


def test_a_result_stays_if_all_operands_are_resident(rng):
    a, x = random(rng, (3, 3)), random(rng, 3)
    kept_a, kept_x = gpula.put(a), gpula.put(x)
    assert_same((kept_a @ (kept_a @ kept_x)).get(), a @ a @ x)
    assert_same((kept_x @ kept_a).get(), x @ a)
    assert_same(gpula.matmul(a, x, keep=True).get(), a @ x)
    for product in kept_a @ x, a @ kept_x, gpula.matmul(kept_a, kept_x, keep=False):
        assert type(product) is np.ndarray
        assert_same(product, a @ x)


def test_objects_go_when_python_lets_go():
    with gpula.connect() as g:
        kept, named = g.put(np.eye(2)), g.put(np.eye(2), "stays")
        for _ in range(5):
            kept = kept @ kept
        with pytest.raises(gpula.LinAlgError):
            g.solver(np.ones((2, 2)))
        assert len(g.objects()) == 2
        del kept, named
        assert [row["name"] for row in g.objects()] == ["stays"]


def test_names():
    with gpula.put([[1, 2]], "ünï code") as kept, gpula.connect() as other:
        assert_same(other.named("ünï code").get(), [[1.0, 2]])
        assert_same(pickle.loads(pickle.dumps(kept)).get(), [[1.0, 2]])
    with pytest.raises(gpula.Error, match="not_found"):
        gpula.named("ünï code")
    with pytest.raises(ValueError, match="removed"):
        kept.get()
    with pytest.raises(TypeError, match="name="):
        pickle.dumps(gpula.put([1]))


@pytest.mark.parametrize("name", [None, "changing"])
def test_update(name):
    a = scipy.sparse.coo_matrix(([1.0, 1, 2], ([1, 0, 1], [1, 0, 1])))
    solver, kept = gpula.solver(a, name), gpula.put(a)
    solver.update([1, 8, 3])
    kept.update(2 * a)
    assert_same(solver.solve([8, 8]), [1.0, 2])
    assert_same(kept @ [1, 1], [2.0, 6])
    with pytest.raises(gpula.Error, match="invalid"):
        solver.update([1, 2])
    assert_same(solver.solve([8, 8]), [1.0, 2])


def test_a_name_that_was_given_to_another_array():
    first = gpula.put(np.ones((2, 3)), "reused")
    gpula.put(np.eye(3, 2, dtype="f"), "reused")
    assert_same(first.get(), np.eye(3, 2, dtype="f"))


def test_sharing_and_leases():
    gpula.put([1, 2], "public", share="read", lease=600)
    assert_same(gpula.named(f"~{os.getuid()}/public").get(), [1.0, 2])
    gpula.put([1, 2], "brief", lease=0.01)
    while "brief" in [row["name"] for row in gpula.objects()]:
        time.sleep(0.01)
    assert gpula.query("users")


def test_a_solver_multiplies_as_the_inverse():
    assert_same(gpula.solver(np.diag([2.0, 4])) @ np.array([2.0, 2]), [1, 0.5])


def test_an_array_is_a_linear_operator(rng):
    a, x = random(rng, (6, 4), complex), random(rng, (6, 2), complex)
    operator = scipy.sparse.linalg.aslinearoperator(gpula.put(a))
    assert_same(operator @ x[:4], a @ x[:4])
    assert_same(operator.H @ x, a.conj().T @ x)


def test_a_solver_preconditions(rng):
    a, b = regular(rng, (30, 30)), random(rng, 30)
    steps = []
    x, info = scipy.sparse.linalg.bicg(a, b, M=gpula.solver(a), atol=0, callback=steps.append)
    assert (info, len(steps)) == (0, 1)
    assert_same(x, np.linalg.solve(a, b))


def test_a_solver_shifts_and_inverts():
    a, sigma = tridiagonal(60), 1.0
    inverse = gpula.solver((a - sigma * scipy.sparse.eye(60)).toarray())
    found, _ = scipy.sparse.linalg.eigsh(a, 3, sigma=sigma, OPinv=inverse)
    exact = 2 - 2 * np.cos(np.arange(1, 61) * np.pi / 61)
    assert_same(np.sort(found), np.sort(exact[np.argsort(abs(exact - sigma))[:3]]))
