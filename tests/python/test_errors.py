"""Statuses, options and reports."""

import pickle

import numpy as np
import pytest
from systems import assert_same, tridiagonal

import gpula


def test_an_error_carries_the_report_and_the_last_x():
    with pytest.raises(gpula.Error, match=r"^max_iterations: ") as caught:
        gpula.solve(tridiagonal(10), np.ones(10), method="cg", max_iter=2)
    for error in caught.value, pickle.loads(pickle.dumps(caught.value)):
        assert (error.status, error.report.iterations) == ("max_iterations", 2)
        assert error.report.residual == pytest.approx(1.549, abs=1e-3)
        assert_same(error.x, [5.0, *[9] * 8, 5])


def test_each_member_has_its_own_status():
    with pytest.raises(np.linalg.LinAlgError) as caught:
        gpula.solve([np.eye(2), np.ones((2, 2)), 2 * np.eye(2)], [2, 4])
    assert caught.value.statuses == ["ok", "singular", "ok"]
    assert_same(caught.value.x[::2], [[2.0, 4], [1, 2]])


def test_a_refusal_is_not_a_linalg_error():
    with pytest.raises(gpula.Error, match=r"^invalid: .*(NaN|nan|finite)") as caught:
        gpula.solve([[1, 0], [np.nan, 1]], [1, 1])
    assert caught.value.x is None
    assert not isinstance(caught.value, np.linalg.LinAlgError)


def test_the_report_of_a_success():
    gpula.solve(tridiagonal(10), np.ones(10), method="cg", precond="jacobi", rtol=1e-12, x0=None)
    report = gpula.last_report()
    assert (report.status, report.method, report.preconditioner) == ("ok", "cg", "jacobi")
    assert report.device == gpula.devices()[0]["device"]
    assert report.as_dict()["residual"] <= 1e-12
    assert "iterations=5" in repr(report)


@pytest.mark.parametrize(
    ("options", "kind", "words"),
    [
        ({"maxiter": 3}, TypeError, "did you mean 'max_iter'"),
        ({"method": "CGS"}, ValueError, "use one of auto, cg"),
        ({"max_iter": 2.5}, TypeError, "max_iter must be an integer"),
        ({"rtol": "small"}, TypeError, "rtol must be a number"),
        ({"rtol": -1}, gpula.Error, "rtol"),
        ({"device": "x" * 99}, ValueError, "up to 15 bytes"),
        ({"device": "cuda:99"}, gpula.Error, "cuda:99"),
        ({"name": "a\0b"}, ValueError, "null"),
        ({"out": [0, 0]}, TypeError, "NumPy array"),
    ],
)
def test_bad_options_are_named(options, kind, words):
    with pytest.raises(kind, match=words):
        gpula.solve(np.eye(2), [1, 1], **options)


def test_diagnose():
    assert gpula.diagnose(tridiagonal(10)).method != "auto"


def test_only_a_table_can_be_queried():
    with pytest.raises(ValueError, match="use one of status, devices"):
        gpula.query("shutdown")


def test_no_daemon(folder):
    with pytest.raises(gpula.Error, match=r"unreachable: .*nobody\.sock"):
        gpula.connect(f"{folder}/nobody.sock")


def test_a_closed_connection_says_so():
    with gpula.connect() as g:
        kept = g.put([1, 2])
    with pytest.raises(gpula.Error, match="closed"):
        kept.get()


def test_a_new_daemon_is_found_and_old_objects_are_stale(spare_daemon):
    with spare_daemon():
        g = gpula.connect(spare_daemon.socket)
        kept = g.put([1, 2])
    with spare_daemon() as process:
        assert g.status()["pid"] == process.pid
        with pytest.raises(gpula.Error, match="stale"):
            kept.get()
        g.shutdown()
        process.wait()
