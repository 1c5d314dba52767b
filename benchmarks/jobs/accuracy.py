"""The errors that a small forest really makes, beside those that it reports."""

from collections.abc import Iterator

import navmine
import numpy as np
import pyarrow as pa

from benchmarks.data import Bench
from benchmarks.measure import in_child
from benchmarks.results import DIFFERENT, Row, Table

K = 100
_LENGTH = 6
_DRIFTS = 10


def sessions_of(stream: str, size: int) -> pa.Array:
    rng = np.random.default_rng(0)
    clicks = size * _LENGTH
    pages = rng.integers(300, size=clicks) if stream == "uniform" else rng.zipf(1.2, clicks) % 10**6
    if stream == "drifting":
        pages += np.arange(clicks) * _DRIFTS // clicks * 1000
    return pa.ListArray.from_arrays(np.arange(0, clicks + 1, _LENGTH, dtype=np.int32), pages)


def errors(stream: str, size: int, memories: list[str]) -> list[Row]:
    sessions = sessions_of(stream, size)
    exact = navmine.top_paths(sessions, K, kind="all")
    data = navmine.read(pa.table({"pages": sessions}))
    rows = []
    for memory in memories:
        forest = navmine.TKPForest(K, memory=memory)
        forest.update_many(sessions)
        found = forest.top(kind="all", ties=False)
        supports = {row.pages: row.support for row in exact}
        for row in found:
            if row.pages not in supports:
                supports[row.pages] = _support(data, row.pages)
        undercounts = [supports[row.pages] - row.support for row in found]
        untracked = [row.support for row in exact if not forest.bounds(row.pages)[0]]
        holds = max(untracked, default=0) <= found.missed and all(
            0 <= undercount <= row.error for undercount, row in zip(undercounts, found, strict=True)
        )
        rows.append(
            {
                "stream": stream,
                "memory": memory,
                "100th support": exact[-1].support,
                "recall": sum(supports[row.pages] >= exact[-1].support for row in found) / K,
                "observed error": max(undercounts),
                "reported .error": max(row.error for row in found),
                "best untracked of the top": max(untracked, default=None),
                "reported .missed": found.missed,
                "answer": "within bounds" if holds else DIFFERENT,
            }
        )
    return rows


def run(bench: Bench) -> Iterator[Table]:
    size = bench.scaled(500_000)
    memories = ["64KB"] if bench.quick else ["256KB", "4MB"]
    streams = ["drifting", "Zipf", "uniform"]
    yield Table(
        "Observed and reported error",
        f"The top {K} paths of {size:,} sessions of {_LENGTH} pages; errors are the largest of any "
        f"row. The drifting stream's favourite pages change {_DRIFTS} times. The uniform one has "
        "300 pages and no path stands out, which is the worst case.",
        [row for stream in streams for row in in_child(errors, stream, size, memories)],
    )


def _support(sessions: navmine.Sessions, path: tuple[int, ...]) -> int:
    return sum(
        any(path == walk[n : n + len(path)] for walk in walks for n in range(len(walk)))
        for walks in map(navmine.forward_paths, sessions.containing(path))
    )
