"""The command line, and the walk through the rows."""

import argparse
import shutil
import signal
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import partial
from itertools import groupby
from pathlib import Path

from driver.measure import BenchError, Budget, Case, Run
from driver.peers import PEER_NAMES, Peer, started
from driver.problems import Check, Problem
from driver.results import Result, Results, geometric_mean
from driver.rows import ROWS, Row
from driver.service import Service, use_build
from driver.sparse import Collection

SCRATCH_BYTES = 6 << 30  # the largest row's files, with room to spare


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description="Times gpula beside its peers, and checks every answer.",
        epilog="Exits with 1 if an answer was wrong or missing. A missed target is only shown.",
    )
    add = parser.add_argument
    add("patterns", nargs="*", metavar="ID", help="rows to run, such as 'step/*' (default: all)")
    add("--peers", default="all", help=f"none, all (default), or a list of {','.join(PEER_NAMES)}")
    add("--device", default="auto", help="for gpulad: auto (default), cpu or cuda:N")
    add("--quick", action="store_true", help="a smoke test, at small sizes")
    add("--seconds", type=float, help="time each contender for this long per row (default: 0.3)")
    add("--build", type=Path, metavar="DIR", help="take programs from this build, not from PATH")
    add("--scratch", type=Path, metavar="DIR", help="for operands (default: /dev/shm if roomy)")
    add("--tsv", type=Path, default=Path("bench.tsv"), metavar="FILE", help="default: bench.tsv")
    add("--list", action="store_true", help="only list the rows and their targets")
    arguments = parser.parse_args()

    for pattern in arguments.patterns:
        if not any(fnmatchcase(row.id, pattern) for row in ROWS):
            parser.error(f"no row matches {pattern!r}; see --list")
    arguments.named = [] if arguments.peers in ("all", "none") else arguments.peers.split(",")
    for name in arguments.named:
        if name not in PEER_NAMES:
            parser.error(f"there is no peer {name!r}; choose from {', '.join(PEER_NAMES)}")
    if arguments.seconds is None:
        arguments.seconds = 0.02 if arguments.quick else 0.3
    return arguments


def choose_rows(patterns: Sequence[str], quick: bool) -> list[Row]:
    rows = [row for row in ROWS if any(fnmatchcase(row.id, p) for p in patterns or ["*"])]
    return [replace(row, problem=row.problem.quick()) for row in rows] if quick else rows


def default_scratch() -> Path | None:
    memory = Path("/dev/shm")
    return memory if memory.is_dir() and shutil.disk_usage(memory).free > SCRATCH_BYTES else None


def cause(error: Exception) -> str:
    return str(error) if isinstance(error, BenchError) else f"{type(error).__name__}: {error}"


def attempt(row: Row, who: str, case: Case, check: Check, time: Callable[[], list[Run]]) -> Result:
    result = Result(row, who)
    try:
        case.poison()
        runs = time()
        result.run, result.runs = row.problem.typical(runs), len(runs)
        reports = runs if who == "gpula" else []
        for report in reports:
            if report["status"] != row.problem.status:
                raise BenchError(f"the status is {report['status']}: {report.get('message', '')}")
        result.error = check(reports[-1] if reports else None)
    except Exception as error:
        result.failure = cause(error)
    return result


@dataclass(frozen=True)
class Bench:
    service: Service
    device: str
    peers: dict[str, Peer]
    named: Sequence[str]
    budget: Budget
    results: Results

    def run_row(self, row: Row, case: Case, check: Check) -> list[Result]:
        problem = row.problem
        time = partial(problem.measure, self.service, case, row.place, self.budget)
        ours, theirs = attempt(row, "gpula", case, check, time), []
        for name, peer in self.peers.items():
            too_slow = name == "scipy" and name not in self.named and problem.slow_on_cpu(case)
            if name in problem.peers and row.place in peer.places and not too_slow:
                time = partial(peer.measure, problem, case, row.place, self.budget)
                theirs.append(attempt(row, name, case, check, time))
        self.results.add(ours, theirs)
        return [ours, *theirs]

    def run_problem(self, problem: Problem, rows: Sequence[Row], folder: Path) -> list[Result]:
        if isinstance(problem, Collection):
            return self.run_collection(problem, rows[0], folder)
        try:
            case = replace(problem.case(folder), device=self.device)
            check = problem.checker(case)
        except Exception as error:
            failed = [Result(row, "gpula", failure=f"no operands: {cause(error)}") for row in rows]
            for result in failed:
                self.results.add(result)
            return failed
        return [result for row in rows for result in self.run_row(row, case, check)]

    def run_collection(self, collection: Collection, row: Row, folder: Path) -> list[Result]:
        """Each member gets a line and a share of the time, and the row is their geometric mean."""
        members = collection.members()
        if not members:
            print(f"{row.id}: skipped, since GPULA_TEST_DATA is not set", flush=True)
            return []
        brief = replace(self, budget=replace(self.budget, seconds=self.budget.seconds / 10))
        contenders: dict[str, list[Result]] = {}
        for name, problem in members:
            line = replace(
                row, id=f"{row.id.partition('/')[0]}/{name}", target=None, problem=problem
            )
            for result in brief.run_problem(problem, [line], folder):
                contenders.setdefault(result.who, []).append(result)
        means = [geometric_mean(row, results) for results in contenders.values()]
        self.results.add(means[0], means[1:])
        return means


def present(peers: dict[str, Peer]) -> dict[str, Peer]:
    ready = {}
    for name, peer in peers.items():
        try:
            print(f"{name}: {peer.describe()}", flush=True)
            ready[name] = peer
        except BenchError as error:
            print(f"{name}: absent ({error})", flush=True)
    return ready


def run(arguments: argparse.Namespace, rows: Sequence[Row]) -> int:
    """Returns the number of failures. A peer that was named and is absent counts as one."""
    if arguments.build:
        use_build(arguments.build)
    names = PEER_NAMES if arguments.peers == "all" else arguments.named
    names = [name for name in names if any(name in row.problem.peers for row in rows)]
    scratch = arguments.scratch or default_scratch()
    with ExitStack() as stack:
        tsv = stack.enter_context(arguments.tsv.open("w"))
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="gpula-bench-")))
        service = stack.enter_context(closing(Service(home / "socket", arguments.device)))
        device, model = service.default_device()
        print(f"gpula: on {device}, {model}", flush=True)
        peers = present(stack.enter_context(started(names, device)))
        print("\nQuick sizes: the times do not belong to these ids.\n" if arguments.quick else "")
        results = Results(tsv, judge_targets=not arguments.quick)
        bench = Bench(service, device, peers, arguments.named, Budget(arguments.seconds), results)
        for problem, neighbours in groupby(rows, lambda row: row.problem):
            with tempfile.TemporaryDirectory(prefix="gpula-bench-", dir=scratch) as folder:
                bench.run_problem(problem, list(neighbours), Path(folder))
    return results.failures + sum(name in arguments.named and name not in peers for name in names)


def main() -> int:
    arguments = parse_arguments()
    rows = choose_rows(arguments.patterns, arguments.quick)
    if arguments.list:
        for row in rows:
            print(f"{row.id:<24} {row.target or 'peers':>6} {row.unit}")
        return 0
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        failures = run(arguments, rows)
    except (BenchError, OSError) as error:
        print(f"bench/run: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    print(f"\n{failures} failed; the figures are in {arguments.tsv}")
    return 1 if failures else 0
