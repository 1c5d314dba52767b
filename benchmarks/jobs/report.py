"""What `navmine report` costs over `navmine patterns`, and how large its file is."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks import measure
from benchmarks.data import Bench
from benchmarks.results import Table, Verdict

_RUNS = 5


def run(bench: Bench) -> Iterator[Table]:
    def seconds(name: str, log: Path) -> float:
        command = [*measure.NAVMINE, name, log, "-o", bench.inputs / f"{name}.out"]
        return min(measure.stopwatch(partial(measure.run, command))[1] for _ in range(_RUNS))

    rows = []
    for lines in map(bench.scaled, (50_000, 1_000_000)):
        log = bench.shop_log(lines)
        patterns, report = seconds("patterns", log), seconds("report", log)
        rows.append(
            {
                "lines": lines,
                "patterns (s)": patterns,
                "report (s)": report,
                "ratio": report / patterns,
                "report (MB)": (bench.inputs / "report.out").stat().st_size / measure.MB,
            }
        )
    yield Table(
        "The report",
        f"Both commands with their defaults on a combined log, into a file; the best of {_RUNS} "
        "runs. Nearly all of the report's size is plotly.js.",
        rows,
        [Verdict("Report's time over that of patterns", rows[-1]["ratio"], 3, at_most=True)],
    )
