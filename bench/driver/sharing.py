"""Problems in which gpula serves more than one client."""

import subprocess
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from driver.measure import PATIENCE_SECONDS, BenchError, Budget, Case, Place, Run
from driver.problems import Matmul, Solve, quick_system, system_case
from driver.service import Service

ENDLESS = 10**9
START_SECONDS = 0.7  # for the last of a crowd to have begun


@dataclass(frozen=True)
class Crowd(Solve):
    """The time from one answer to the next, to any client, while all of them are at work."""

    clients: int = 16
    peers = ()

    def quick(self) -> Self:
        return replace(super().quick(), clients=2)

    def measure(self, service: Service, case: Case, place: Place, budget: Budget) -> list[Run]:
        longer = Budget(budget.seconds + START_SECONDS, budget.min_runs, ENDLESS)
        service.default_device()  # so that only one of them starts the daemon
        with ThreadPoolExecutor(self.clients) as pool:
            each = list(
                pool.map(lambda _: service.measure(case, place, longer), range(self.clients))
            )
        start, end = max(runs[0]["began"] for runs in each), min(runs[-1]["began"] for runs in each)
        within = [run for runs in each for run in runs if start <= run["began"] < end]
        if not within:
            raise BenchError("the clients were never all at work")
        return [run | {"seconds": (end - start) / len(within)} for run in within]


@dataclass(frozen=True)
class BehindLong(Matmul):
    """The 99th percentile, while another process solves a large system again and again."""

    system: str = "poisson3d-256"
    peers = ()

    def quick(self) -> Self:
        return replace(super().quick(), system=quick_system(self.system))

    def typical(self, runs: Sequence[Run]) -> Run:
        return sorted(runs, key=lambda run: run["seconds"])[len(runs) * 99 // 100]

    def measure(self, service: Service, case: Case, place: Place, budget: Budget) -> list[Run]:
        with TemporaryDirectory(dir=Path(case.inputs["a"].path).parent) as folder:
            job = system_case(self.system, Path(folder)).job(
                "resident", Budget(PATIENCE_SECONDS, max_runs=ENDLESS)
            )
            with subprocess.Popen(service.timer(), stdin=subprocess.PIPE, text=True) as other:
                try:
                    assert other.stdin
                    other.stdin.write(job)
                    other.stdin.close()
                    while other.poll() is None and not service.is_running("solve"):
                        time.sleep(0.01)
                    runs = service.measure(
                        case, place, Budget(3 * budget.seconds, budget.min_runs, ENDLESS)
                    )
                    if other.poll() is not None:
                        raise BenchError("the long solves ended too soon")
                finally:
                    other.kill()
        return runs
