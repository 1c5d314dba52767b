"""The exact top 100 paths of a Polars list column, beside Polars itself."""

from collections.abc import Iterator

import navmine
import polars as pl

from benchmarks.data import Bench, DataSet
from benchmarks.measure import Timing, in_child, timed
from benchmarks.results import Table, agreement, least_speedup, mean_speedup

K = 100
LONGEST = 5

Rows = list[tuple[tuple[str, ...], int]]


def count_runs(column: pl.Series, once_a_session: bool) -> Rows:
    """Return the most frequent runs of 2 to 5 pages, with ties."""
    clicks = (
        pl.LazyFrame({"0": column})
        .with_row_index("session")
        .explode("0")
        .with_columns(pl.col("0").cast(pl.Categorical))
        .collect()
        .lazy()
    )
    session, support = pl.col("session"), pl.col("support")
    queries = []
    for length in range(2, LONGEST + 1):
        steps = [str(step) for step in range(length)]
        shifted = (pl.col("0").shift(-int(step)).alias(step) for step in steps[1:])
        runs = clicks.with_columns(shifted).filter(session == session.shift(1 - length))
        runs = runs.unique() if once_a_session else runs
        counts = runs.group_by(steps).len("support")
        queries.append(counts.filter(support >= support.top_k(K).min()))
    rows = [(row[:-1], row[-1]) for frame in pl.collect_all(queries) for row in frame.rows()]
    rows.sort(key=lambda row: (-row[1], row[0]))
    return [row for row in rows if row[1] >= rows[:K][-1][1]]


def with_polars(data: DataSet) -> tuple[Timing, Timing]:
    column = _column(data)
    return timed(lambda: count_runs(column, False)), timed(lambda: count_runs(column, True), list)


def with_navmine(data: DataSet) -> tuple[Timing, Timing, Rows]:
    column, top_paths = _column(data), navmine.top_paths
    uncapped = timed(lambda: top_paths(column, K, kind="all", keep_backtracks=True))
    default = timed(lambda: top_paths(column, K))
    capped = top_paths(column, K, kind="all", keep_backtracks=True, max_length=LONGEST)
    return uncapped, default, [(row.pages, row.support) for row in capped]


def run(bench: Bench) -> Iterator[Table]:
    rows = []
    for data in bench.sets():
        peer, peer_by_session = in_child(with_polars, data)
        peer_alone, _ = in_child(with_polars, data, threads=1)
        ours, default, answer = in_child(with_navmine, data)
        alone, _, answer_alone = in_child(with_navmine, data, threads=1)
        rows.append(
            {
                "set": data.name,
                "Polars (s)": peer.seconds,
                "Polars, once a session (s)": peer_by_session.seconds,
                "navmine (s)": ours.seconds,
                "navmine, defaults (s)": default.seconds,
                "ratio": peer.seconds / ours.seconds,
                "ratio, 1 thread": peer_alone.seconds / alone.seconds,
                "answer": agreement(peer_by_session.answer, answer, answer_alone),
            }
        )
    yield Table(
        "Exact top 100 paths",
        "From a Polars column of lists of strings. The ratio is to Polars' easier job: counting "
        "every run of 2 to 5 pages. navmine counts runs of any length, once a session. Answers are "
        "compared for runs of 2 to 5 pages, once a session. On one thread, both sides have one.",
        rows,
        [
            mean_speedup("Top paths, mean", rows, 5, "Exact top paths\nvs Polars"),
            least_speedup("Top paths, worst set", rows, 3),
        ],
    )


def _column(data: DataSet) -> pl.Series:
    return pl.Series(data.lines.read_text().splitlines()).str.split(" ").rechunk()
