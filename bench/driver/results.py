"""The table on standard output and the TSV, both flushed line by line."""

import csv
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TextIO

from driver.measure import Run
from driver.rows import Row

PHASES = ("queue", "transfer", "setup", "solve")
COLUMNS = ("id", "who", "time", "unit", "target", "vs_gpula", "runs", "error", "device", *PHASES)
LINE = "{:<24} {:<10} {:>8} {:<4} {:>6} {:>8} {:>5} {:>8} {:<7}" + " {:>8}" * len(PHASES) + "  {}"

# A row with no target of its own may trail the faster of these by 5% and one round trip.
RIVALS = ("cupy", "torch")
RIVAL_FACTOR = 1.05
ROUND_TRIP_SECONDS = 30e-6


@dataclass
class Result:
    """A wrong answer keeps its time, beside the failure."""

    row: Row
    who: str
    run: Run | None = None  # the median
    runs: int = 0
    error: float | None = None
    failure: str = ""
    recorded: bool = False  # measured once elsewhere, and not by this run

    def figure(self, key: str = "seconds") -> float | None:
        if not self.run or key not in self.run:
            return None
        return self.row.figure(self.run[key] / self.row.problem.repeats)


def geometric_mean(row: Row, results: Sequence[Result]) -> Result:
    """Of one contender's results."""
    who, failed = results[0].who, [result.row.id for result in results if result.failure]
    if failed:
        return Result(row, who, failure=f"no answer for {', '.join(failed)}")
    seconds = statistics.geometric_mean(result.run["seconds"] for result in results if result.run)
    worst = max(result.error or 0 for result in results)
    return Result(row, who, {"seconds": seconds}, len(results), worst)


def digits(value: float | None) -> str:
    """Three significant ones, and never an exponent for a large number."""
    return "" if value is None else f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def target_of(row: Row, peers: Sequence[Result]) -> float | None:
    if row.target:
        return row.target
    times = [peer.figure() for peer in peers if peer.who in RIVALS and not peer.failure]
    best = min(filter(None, times), default=None)
    return best and RIVAL_FACTOR * best + row.figure(ROUND_TRIP_SECONDS)


class Results:
    def __init__(self, tsv: TextIO, judge_targets: bool) -> None:
        self.tsv, self.judge_targets = tsv, judge_targets
        self.failures = 0
        self._write([*COLUMNS, "verdict"])

    def _write(self, cells: list[str]) -> None:
        print(LINE.format(*cells), flush=True)
        csv.writer(self.tsv, delimiter="\t", lineterminator="\n").writerow(cells)
        self.tsv.flush()

    def add(self, ours: Result, peers: Sequence[Result] = ()) -> None:
        self._add_line(ours, target_of(ours.row, peers) if self.judge_targets else None, None)
        for peer in peers:
            self._add_line(peer, None, None if ours.failure else ours.figure())
        if ours.row.amgx and self.judge_targets and (ours.run or {}).get("device") != "cpu":
            run = {"seconds": ours.row.amgx / ours.row.figure(1)}
            self._add_line(Result(ours.row, "amgx", run, recorded=True), None, ours.figure())

    def _add_line(self, result: Result, target: float | None, gpula_time: float | None) -> None:
        row, time = result.row, result.figure()
        verdict = "recorded, not run" if result.recorded else "ok"
        if result.failure:
            verdict = "FAILED: " + " ".join(result.failure.split())
            self.failures += 1
        elif target and time:
            verdict = "met" if time <= target else "missed"
        ratio = time / gpula_time if time and gpula_time and not result.failure else None
        self._write(
            [
                row.id,
                result.who,
                digits(time),
                row.unit,
                digits(target),
                digits(ratio),
                str(result.runs),
                "" if result.error is None else f"{result.error:.1e}",
                (result.run or {}).get("device", ""),
                *(digits(result.figure(f"{phase}_seconds")) for phase in PHASES),
                verdict,
            ]
        )
