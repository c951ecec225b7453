"""Threads, forks, pools and Ctrl-C."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from systems import assert_same, regular, tridiagonal

import gpula

pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork")


def endless_solve(**options):
    """CG needs half a million steps for this, which is many seconds on any device."""
    n = 1_000_000
    return gpula.solve(tridiagonal(n), np.ones(n), method="cg", max_iter=10**9, **options)


def wait_until_iterating():
    """Uploads are jobs too, but none lasts through so many calls."""
    seen = 0
    while seen < 200:
        seen = seen + 1 if gpula.status()["jobs"] else 0


def test_threads_share_a_connection_and_a_solver(rng):
    a = regular(rng, (40, 40))
    solver = gpula.solver(a)

    def work(i):
        b = gpula.put(a[:, i % 40])
        return solver.solve(b).get()

    with ThreadPoolExecutor(8) as pool:
        assert_same(np.array(list(pool.map(work, range(200)))), np.tile(np.eye(40), (5, 1)))


def test_ctrl_c_cancels_while_other_threads_go_on():
    def interrupt():
        wait_until_iterating()
        answers.append(gpula.solve(np.eye(2), [1, 2]))
        os.kill(os.getpid(), signal.SIGINT)

    answers = []
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        endless_solve(keep=True)
    signal.signal(signal.SIGINT, before)
    assert_same(answers[0], [1.0, 2])
    while gpula.status()["jobs"]:
        continue
    assert not [row for row in gpula.objects() if row["rows"] == 1_000_000]


def test_timeout():
    with pytest.raises(gpula.Error, match="timed_out"):
        endless_solve(timeout=0.01)


def test_sixteen_forked_workers_share_a_factorisation(rng):
    a = regular(rng, (16, 16))
    with gpula.solver(a, "shared") as solver, multiprocessing.get_context("fork").Pool(16) as pool:
        assert_same(np.array(pool.map(solver.solve, a.T, chunksize=1)), np.eye(16))
        with pytest.raises(gpula.Error, match="invalid"):
            pool.apply(solver.solve, [np.ones(3)])


def test_a_named_object_reaches_a_fresh_process_with_its_socket(spare_daemon):
    with spare_daemon(), gpula.connect(spare_daemon.socket) as g:
        kept = g.put([1, 2], "elsewhere")
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            assert_same(pool.apply(kept.get), [1.0, 2])


def test_fork_while_another_thread_is_in_a_call():
    def busy():
        while not stop.is_set():
            gpula.matmul(large, large[0])

    def child():
        assert_same(gpula.solve(np.eye(2), buffer), [3.0, 4])
        with pytest.raises(gpula.Error, match="stale"):
            unnamed.get()
        unnamed.remove()

    large, stop = np.ones((400, 400)), threading.Event()
    unnamed, buffer = gpula.put([1, 2]), gpula.empty(2)
    buffer[:] = 3, 4
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(busy)
        children = [multiprocessing.get_context("fork").Process(target=child) for _ in range(6)]
        for process in children:
            process.start()
        for process in children:
            process.join()
        stop.set()
        running.result()
    assert [process.exitcode for process in children] == [0] * 6
    assert_same(unnamed.get(), [1.0, 2])
