"""A long stream of ever-new pages and visitors: memory, rate, and the time to answer."""

from collections.abc import Iterator

import navmine
import numpy as np
import pyarrow as pa

from benchmarks.data import Bench
from benchmarks.measure import MB, in_child, memory, reset_peak, stopwatch
from benchmarks.results import Plot, Row, Table, Verdict

_FOREST_BYTES = 128 * 2**20
_SESSIONIZER_BYTES = 64 * 2**20
_BATCH = 50_000
_CLICKS_PER_VISIT = 5
_CLICKS_PER_SECOND = 200
_STAGES = 10


def batch(first: int, rng: np.random.Generator) -> tuple[pa.Array, pa.Array, pa.Array]:
    """Return interleaved visits by new visitors. One click in five is on a page never seen."""
    clicks = np.arange(first, first + _BATCH)
    visitors = first + clicks % (_BATCH // _CLICKS_PER_VISIT)
    popular = (1000 ** rng.random(_BATCH)).astype(np.int64)
    pages = np.where(rng.random(_BATCH) < 0.2, 1000 + clicks, popular)
    times = 1_700_000_000 + clicks // _CLICKS_PER_SECOND
    return pa.array(visitors).cast(pa.string()), pa.array(times), pa.array(pages).cast(pa.string())


def endure(clicks: int) -> tuple[list[Row], float]:
    """Return a row for each stage, and the seconds that the slowest of some answers took."""
    rng = np.random.default_rng(0)
    batch(0, rng)
    idle = reset_peak()
    forest = navmine.TKPForest(100, memory=_FOREST_BYTES)
    sessionizer = navmine.Sessionizer(memory=_SESSIONIZER_BYTES)

    def push(first: int) -> float:
        columns = batch(first, rng)
        return stopwatch(lambda: forest.update_many(sessionizer.push_many(*columns)))[1]

    rows, stage = [], clicks // _STAGES
    for start in range(0, clicks, stage):
        seconds = sum(map(push, range(start, start + stage, _BATCH)))
        rows.append(
            {
                "million clicks": (start + stage) / 1e6,
                "million clicks a second": stage / seconds / 1e6,
                "peak above idle (MB)": (memory("VmHWM") - idle) / MB,
            }
        )

    # The time depends on how much is waiting to be folded in, so ask at several moments.
    answers = []
    for start in range(clicks, clicks + 80 * _BATCH, _BATCH):
        push(start)
        if start // _BATCH % 10 == 0:
            answers.append(stopwatch(forest.top)[1])
    return rows, max(answers)


def run(bench: Bench) -> Iterator[Table]:
    rows, answer = in_child(endure, bench.scaled(200_000_000), timeout=1200)
    rates = [row["million clicks a second"] for row in rows]
    allowed = (1.25 * _FOREST_BYTES + _SESSIONIZER_BYTES) / MB
    yield Table(
        "A stream that never repeats itself",
        "Arrow batches of clicks through a `Sessionizer` of 64MB into a `TKPForest` of 128MB. "
        "Every visitor is new, as is the page of one click in five.",
        rows,
        [
            Verdict("Memory above idle", rows[-1]["peak above idle (MB)"], allowed, " MB", True),
            Verdict("Last stage's rate over the second's", rates[-1] / rates[1], 0.8),
            Verdict("Slowest top() at k = 100", 1000 * answer, 250, " ms", at_most=True),
        ],
        [Plot("endurance", "million clicks", ["peak above idle (MB)"], "megabytes")],
    )
