"""The table on standard output and the TSV, both flushed line by line."""

import csv
from dataclasses import dataclass
from typing import TextIO

from driver.measure import Run
from driver.rows import Row

PHASES = ("queue", "transfer", "setup", "solve")
COLUMNS = ("id", "who", "time", "unit", "target", "vs_gpula", "runs", "error", "device", *PHASES)
LINE = "{:<24} {:<10} {:>8} {:<4} {:>6} {:>8} {:>5} {:>8} {:<7}" + " {:>8}" * len(PHASES) + "  {}"


@dataclass
class Result:
    """A wrong answer keeps its time, beside the failure."""

    row: Row
    who: str
    run: Run | None = None  # the median
    runs: int = 0
    error: float | None = None
    failure: str = ""

    def figure(self, key: str = "seconds") -> float | None:
        if not self.run or key not in self.run:
            return None
        return self.row.figure(self.run[key] / self.row.problem.repeats)


def digits(value: float | None) -> str:
    """Three significant ones, and never an exponent for a large number."""
    return "" if value is None else f"{value:.0f}" if value >= 100 else f"{value:.3g}"


class Results:
    def __init__(self, tsv: TextIO, judge_targets: bool) -> None:
        self.tsv, self.judge_targets = tsv, judge_targets
        self.failures = 0
        self.gpula_time: float | None = None
        self._write([*COLUMNS, "verdict"])

    def _write(self, cells: list[str]) -> None:
        print(LINE.format(*cells), flush=True)
        csv.writer(self.tsv, delimiter="\t", lineterminator="\n").writerow(cells)
        self.tsv.flush()

    def add(self, result: Result) -> None:
        """Takes gpula's result for a row before the peers'."""
        row, time, ours = result.row, result.figure(), result.who == "gpula"
        target = row.target if ours and self.judge_targets else None
        verdict = "ok"
        if result.failure:
            verdict = "FAILED: " + " ".join(result.failure.split())
            self.failures += 1
        elif target and time:
            verdict = "met" if time <= target else "missed"
        if ours:
            self.gpula_time = None if result.failure else time
        comparable = not ours and not result.failure
        ratio = time / self.gpula_time if comparable and time and self.gpula_time else None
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
