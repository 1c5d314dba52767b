"""The DSM-TKP paper's Figures 8 to 12, for its maintenance and for the bounded one."""

from collections.abc import Iterator
from functools import partial
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any

import navmine
from navmine import generate

from benchmarks.data import Bench
from benchmarks.measure import MB, in_child, stopwatch
from benchmarks.results import Plot, Row, Table

_FORESTS: dict[str, dict[str, Any]] = {
    "paper": {"maintenance": "paper"},
    "bounded": {"unit": "forward_path"},
    "bounded, 4MB": {"unit": "forward_path", "memory": "4MB"},
}
_MEASURES = {
    "construction": ("Figure 8: building the forest", "seconds"),
    "answer": ("Figure 9: pruning and finding the top k", "seconds"),
    "memory": ("Figure 11: memory", "megabytes"),
    "precision": ("Figure 12: precision", "share of rows in the true top k"),
}


def against_k(path: Path, size: int, ks: list[int]) -> dict[str, list[Row]]:
    """Return rows for each measure. As in the paper, memory is taken at twice the sessions."""
    first, second = _slices(path, [size, size])
    rows: dict[str, list[Row]] = {measure: [] for measure in _MEASURES}
    for k in ks:
        true_top = {row.pages for row in navmine.top_paths(first, k, unit="forward_path")}
        for measure in _MEASURES:
            rows[measure].append({"k": k})
        for name, options in _FORESTS.items():
            forest = navmine.TKPForest(k, **options)
            rows["construction"][-1][name] = stopwatch(partial(forest.update_many, first))[1]
            found, rows["answer"][-1][name] = stopwatch(partial(_answer, forest))
            hits = sum(row.pages in true_top for row in found)
            rows["precision"][-1][name] = hits / len(found)
            forest.update_many(second)
            rows["memory"][-1][name] = forest.memory_used / MB
    return rows


def against_size(path: Path, sizes: list[int], k: int) -> list[Row]:
    rows = []
    parts = _slices(path, [b - a for a, b in zip([0, *sizes], sizes, strict=False)])

    def work(options: dict[str, Any], count: int) -> None:
        forest = navmine.TKPForest(k, **options)
        for part in parts[:count]:
            forest.update_many(part)
        _answer(forest)

    for count, size in enumerate(sizes, 1):
        times = {name: stopwatch(partial(work, o, count))[1] for name, o in _FORESTS.items()}
        rows.append({"sessions": size} | times)
    return rows


def run(bench: Bench) -> Iterator[Table]:
    ks = [20, 40] if bench.quick else [200, 400, 600, 800, 1000]
    sizes = [bench.scaled(size) for size in (100_000, 200_000, 400_000, 700_000, 1_000_000)]
    by_k: dict[str, list[Row]] = {measure: [] for measure in _MEASURES}
    by_size = []
    for length in (5, 15):
        name = f"H10.P{length}"
        source = partial(generate.traversal, sizes[-1], length=length)
        path = bench.prepare(f"{name}.D{sizes[-1]}", source).lines
        for measure, rows in in_child(against_k, path, sizes[0], ks).items():
            by_k[measure] += [{"set": name} | row for row in rows]
        by_size += [{"set": name} | row for row in in_child(against_size, path, sizes, ks[-1])]

    counting = "Closed paths, counted in forward paths; the paper's maintenance runs every 1,000."
    for measure, (title, unit) in _MEASURES.items():
        size = sizes[0] * (2 if measure == "memory" else 1)
        plot = Plot(f"dsm-tkp-{measure}", "k", list(_FORESTS), unit, panels="set")
        method = f"{unit.capitalize()}, for {size:,} sessions. {counting}"
        yield Table(f"DSM-TKP, {title}", method, by_k[measure], plots=[plot])
    plot = Plot("dsm-tkp-scaling", "sessions", list(_FORESTS), "seconds", panels="set")
    method = f"Seconds to build, prune and answer, for k = {ks[-1]:,}. {counting}"
    yield Table("DSM-TKP, Figure 10: scaling", method, by_size, plots=[plot])


def _answer(forest: navmine.TKPForest) -> navmine.Patterns:
    forest.maintain()
    return forest.top()


def _slices(path: Path, sizes: list[int]) -> list[navmine.Sessions]:
    with path.open("rb") as file:
        return [navmine.read(BytesIO(b"".join(islice(file, n))), format="lines") for n in sizes]
