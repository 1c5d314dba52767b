"""The top paths of a stream of lists of strings, beside DataSketches."""

from collections.abc import Iterator
from functools import partial
from statistics import geometric_mean

import navmine

from benchmarks.data import Bench, DataSet
from benchmarks.measure import MB, Timing, in_child, timed
from benchmarks.results import Table, Verdict, mean_speedup

K = 100
LONGEST = 5
_LOG_SLOTS = 16
# A slot is a std::string, a count and a state. A string of over 15 bytes is on the heap too.
_SLOT_BYTES, _INLINE_BYTES = 32 + 8 + 2, 15

Paths = list[tuple[str, ...]]


def with_sketch(data: DataSet) -> Timing:
    """Time the sketch. The answer is its top paths and the bytes that it holds."""
    from datasketches import frequent_items_error_type, frequent_strings_sketch

    sessions = data.texts()

    def work() -> list[tuple[str, int, int, int]]:
        sketch = frequent_strings_sketch(_LOG_SLOTS)
        update, join = sketch.update, " ".join
        for session in sessions:
            for path in {
                join(session[start : start + length])
                for length in range(2, min(LONGEST, len(session)) + 1)
                for start in range(len(session) - length + 1)
            }:
                update(path)
        return list(sketch.get_frequent_items(frequent_items_error_type.NO_FALSE_NEGATIVES))

    def summarise(items: list[tuple[str, int, int, int]]) -> tuple[Paths, int]:
        heap = sum(len(item[0]) + 1 for item in items if len(item[0]) > _INLINE_BYTES)
        return [tuple(item[0].split()) for item in items[:K]], (_SLOT_BYTES << _LOG_SLOTS) + heap

    return timed(work, summarise)


def with_forest(data: DataSet, memories: list[int | str]) -> list[tuple[Timing, Timing]]:
    """Time `update_many` and `update` at each memory. The answers are their top paths."""
    sessions = data.texts()
    new_forest = partial(navmine.TKPForest, K, keep_backtracks=True)

    def work(memory: int | str, at_once: bool) -> Paths:
        forest = new_forest(memory=memory)
        if at_once:
            forest.update_many(sessions)
        else:
            for session in sessions:
                forest.update(session)
        return [row.pages for row in forest.top(kind="all", max_length=LONGEST, ties=False)]

    return [
        (timed(partial(work, memory, True), list), timed(partial(work, memory, False), list))
        for memory in memories
    ]


def run(bench: Bench) -> Iterator[Table]:
    batches, singles, recalls = [], [], []
    for data in bench.sets():
        peer = in_child(with_sketch, data)
        peer_paths, memory = peer.answer
        equal, default = in_child(with_forest, data, [memory, "128MB"])
        (alone,) = in_child(with_forest, data, [memory], threads=1)
        for rows, way in ((batches, 0), (singles, 1)):
            rows.append(
                {
                    "set": data.name,
                    "DataSketches (s)": peer.seconds,
                    "navmine (s)": equal[way].seconds,
                    "ratio": peer.seconds / equal[way].seconds,
                    "ratio, 1 thread": peer.seconds / alone[way].seconds,
                    "ratio, 128MB": peer.seconds / default[way].seconds,
                }
            )
        sessions = navmine.read(data.lines, format="lines")
        exact = navmine.top_paths(sessions, K, kind="all", keep_backtracks=True, max_length=LONGEST)
        true_paths, wanted = {row.pages for row in exact}, min(K, len(exact))
        recalls.append(
            {
                "set": data.name,
                "memory (MB)": memory / MB,
                "DataSketches": len(true_paths.intersection(peer_paths)) / wanted,
                "navmine": len(true_paths.intersection(equal[0].answer)) / wanted,
            }
        )

    method = (
        "From lists of strings to the top 100. The sketch has 2^16 slots and gets each session's "
        "distinct runs of 2 to 5 pages. The forest has the sketch's memory, or its own default in "
        "the last column, and tracks longer runs too."
    )
    for call, rows, target in (("update_many", batches, 20), ("update", singles, 10)):
        at_default = geometric_mean(row["ratio, 128MB"] for row in rows)
        headline = f"Stream, {call}\nvs DataSketches"
        verdicts = [
            mean_speedup(f"Stream, {call}, equal memory, mean", rows, target, headline),
            Verdict(f"Stream, {call}, default memory, mean", at_default, target),
        ]
        yield Table(f"Stream, `{call}`", method, rows, verdicts)
    margin = min(row["navmine"] - row["DataSketches"] for row in recalls)
    yield Table(
        "Stream, recall at equal memory",
        "The share of the true top 100 that each finds.",
        recalls,
        [Verdict("Recall less DataSketches', worst set", margin, 0, unit="")],
    )
