"""What `navmine paths` on a tiny file costs over starting Python."""

import compileall
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from navmine import generate

from benchmarks import measure
from benchmarks.conversions import converted
from benchmarks.data import Bench
from benchmarks.results import Table, Verdict

_RUNS = 15


def run(bench: Bench) -> Iterator[Table]:
    def milliseconds(command: Sequence[str | Path]) -> float:
        runs = (measure.stopwatch(partial(measure.run, command))[1] for _ in range(_RUNS))
        return 1000 * min(runs)

    compileall.compile_dir(Path(generate.__file__).parents[1], quiet=1)  # as pip would have
    log = bench.shop_log(100)
    sessions = bench.prepare("tiny", partial(generate.traversal, 100)).lines
    python = milliseconds([sys.executable, "-c", "pass"])
    inputs = {"sessions": sessions, "combined log": log, "CSV": converted(log, "csv")}
    extra = {
        name: milliseconds([*measure.NAVMINE, "paths", path]) - python
        for name, path in inputs.items()
    }
    yield Table(
        "Start-up",
        f"`navmine paths` on 100 lines, into a pipe; the best of {_RUNS} runs.",
        [{"input": name, "Python (ms)": python, "more (ms)": ms} for name, ms in extra.items()],
        [Verdict("Start-up over Python's", max(extra.values()), 100, " ms", at_most=True)],
    )
