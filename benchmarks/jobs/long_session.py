"""What one enormous session costs, beside as many ordinary clicks."""

from collections.abc import Iterator
from functools import partial
from itertools import count
from typing import Any

import navmine
from navmine import generate

from benchmarks.data import Bench
from benchmarks.measure import in_child, timed
from benchmarks.results import Row, Table, Verdict

_COUNTING: dict[str, dict[str, Any]] = {
    "sessions": {},
    "forward paths": {"unit": "forward_path"},
    "with backtracks": {"keep_backtracks": True},
}
_ABOUT_THE_SAME = 2


def costs(clicks: int, counting: str) -> list[Row]:
    options = _COUNTING[counting]
    ordinary = list(generate.traversal(2 * clicks // 5))
    background, extra = ordinary[::2], ordinary[1::2]
    new_pages = count(10**6)
    deep = [next(new_pages) for _ in range(clicks // 2)]
    fan = [page for _ in range(clicks // 4) for page in (next(new_pages), deep[-1])]
    shapes = {
        "repeats one page": [1] * clicks,
        "never repeats": [next(new_pages) for _ in range(clicks)],
        "deep, then fans out": deep + fan,
    }

    def exact(sessions: list[list[int]]) -> None:
        navmine.top_paths(sessions, 10, **options)

    def streamed(sessions: list[list[int]]) -> None:
        forest = navmine.TKPForest(10, **options)
        forest.update_many(sessions)
        forest.top()

    rows = []
    for name, miner in (("top_paths", exact), ("TKPForest", streamed)):
        usual = timed(partial(miner, background + extra)).seconds
        for shape, session in shapes.items():
            seconds = timed(partial(miner, [*background, session])).seconds
            case = {"miner": name, "counting": counting, "session": shape}
            rows.append(
                case | {"ordinary (s)": usual, "long (s)": seconds, "cost": seconds / usual}
            )
    return rows


def run(bench: Bench) -> Iterator[Table]:
    clicks = bench.scaled(100_000)
    rows = [row for counting in _COUNTING for row in in_child(costs, clicks, counting, timeout=60)]
    worst = max(row["cost"] for row in rows)
    yield Table(
        "One enormous session",
        f"The top 10 closed paths of {clicks:,} ordinary clicks and as many more, which are "
        "ordinary too or all in one session.",
        rows,
        [Verdict("Cost of one enormous session, worst case", worst, _ABOUT_THE_SAME, at_most=True)],
    )
