"""Every feature, through Python and the command line, on tiny, usual and tenfold inputs."""

import pickle
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import navmine
from navmine import generate

from benchmarks import measure
from benchmarks.conversions import FORMATS, converted
from benchmarks.data import Bench, DataSet
from benchmarks.measure import in_child, stopwatch
from benchmarks.results import Row, Table, Verdict

Features = dict[str, Callable[[], object]]

_SHARE = "0.1%"
_FOREST_MEMORY = "16MB"
_SLACK = 2
_RUNS = 3


def reading(data: DataSet, log: Path) -> Features:
    import pandas as pd
    import polars as pl

    files = {"lines": data.lines, "spmf": data.spmf, "combined log": log}
    files |= {suffix: converted(log, suffix) for suffix in FORMATS}
    frames = {
        "pandas": pd.read_parquet(files["parquet"]),
        "Polars": pl.read_parquet(files["parquet"]),
    }
    features: Features = {
        f"read {name}": partial(navmine.read, source) for name, source in (files | frames).items()
    }
    return features | {"read, folding ids": partial(navmine.read, log, fold_ids=True)}


def mining(data: DataSet, _log: Path) -> Features:
    import polars as pl

    sessions, lists = navmine.read(data.lines), data.texts()
    common, rare = lists[0][-1], min(sessions.pages, key=lambda page: -int(page))
    paths = partial(navmine.top_paths, sessions, 100)
    threshold = _SHARE if data.size > 1000 else 5
    patterns = partial(navmine.frequent_patterns, sessions, threshold)
    top = partial(navmine.frequent_patterns, sessions, k=100)
    features: Features = {
        "top_paths from lists": partial(navmine.top_paths, lists, 100),
        "top_paths from a generator": lambda: navmine.top_paths(iter(lists), 100),
        "top_paths from Arrow": partial(navmine.top_paths, pl.Series(lists), 100),
        "paths": paths,
        "paths, forward_path": partial(paths, unit="forward_path"),
        "paths, keep_backtracks": partial(paths, keep_backtracks=True),
        "paths, min_length=6": partial(paths, min_length=6),
        "patterns": patterns,
        "patterns, closed": partial(patterns, kind="closed"),
        "patterns, maximal": partial(patterns, kind="maximal"),
        "patterns, closed, max_length=4": partial(patterns, kind="closed", max_length=4),
        "patterns, max_gap=0": partial(patterns, max_gap=0),
        "patterns, max_gap=2": partial(patterns, max_gap=2),
        "patterns, max_gap=2, maximal": partial(patterns, max_gap=2, kind="maximal"),
        "patterns, k=100": top,
        "WAPTree": partial(navmine.WAPTree, sessions),
        "containing": partial(sessions.containing, ["0", common]),
    }
    for anchor in ("start", "end", "through"):
        for how, page in (("common", common), ("rare", rare)):
            features[f"paths, {how} {anchor}"] = partial(paths, **{anchor: page})
            short = partial(top, max_length=6, **{anchor: page})
            features[f"patterns, k=100, {how} {anchor}"] = short
    return features


def streaming(data: DataSet, log: Path) -> Features:
    import polars as pl

    sessions, lists = navmine.read(data.lines), data.texts()
    times = [1.7e9 + n * 7200 / data.size for n in range(data.size)]
    events = pl.read_parquet(converted(log, "parquet"))
    seconds = events["timestamp"].str.to_datetime(time_zone="UTC").dt.epoch("s")

    def fed(times: list[float] | None = None, **options: Any) -> navmine.TKPForest:
        forest = navmine.TKPForest(100, memory=_FOREST_MEMORY, **options)
        forest.update_many(sessions if times is None else lists, times=times)
        return forest

    def merge() -> None:
        merged = navmine.TKPForest(100, memory=_FOREST_MEMORY)
        merged.merge(forest)
        merged.merge(forest)

    forest, windowed, snapshot = fed(), fed(times, window="1h"), Path("forest.nav")
    return {
        "update_many": fed,
        "update_many, window of time": partial(fed, times, window="1h"),
        "update_many, window of sessions": partial(fed, window=data.size // 2),
        "update_many, half-life": partial(fed, times, half_life="10m"),
        "top": forest.top,
        "top, window": windowed.top,
        "bounds": partial(forest.bounds, lists[0][:3]),
        "merge": merge,
        "save": partial(forest.save, snapshot),
        "load": partial(navmine.TKPForest.load, snapshot),
        "pickle": lambda: pickle.loads(pickle.dumps(forest)),
        "Sessionizer.push_many": lambda: navmine.Sessionizer().push_many(
            events["visitor_id"], seconds, events["page"]
        ),
    }


def exporting(data: DataSet, _log: Path) -> Features:
    import pandas  # noqa: F401 (to_pandas would import it while the clock runs)
    import polars  # noqa: F401
    import pyarrow as pa

    sessions = navmine.read(data.lines)
    rows = navmine.top_paths(sessions, data.size, kind="all", keep_backtracks=True, ties=False)

    def write(source: navmine.Patterns | navmine.Sessions, to: str) -> None:
        with Path("out").open("wb") as file:
            source.write(file, to)

    features: Features = {
        "iterate over rows": lambda: deque(rows, 0),
        "repr": partial(repr, rows),
        "to_pandas": rows.to_pandas,
        "to_polars": rows.to_polars,
        "rows to Arrow": partial(pa.table, rows),
        "iterate over sessions": lambda: deque(sessions, 0),
        "sessions to Arrow": partial(pa.table, sessions),
        "sessions to jsonl": partial(write, sessions, "jsonl"),
    }
    return features | {f"rows to {to}": partial(write, rows, to) for to in ("jsonl", "csv", "spmf")}


def commands(data: DataSet, log: Path) -> Features:
    def command(*arguments: object) -> Callable[[], object]:
        return partial(measure.run, [*measure.NAVMINE, *map(str, arguments)])

    forest = navmine.TKPForest(memory=_FOREST_MEMORY)
    forest.update_many(navmine.read(data.lines))
    forest.save("a.nav")
    forest.save("b.nav")
    features = {
        f"navmine {name} LOG": command(name, log)
        for name in ("paths", "patterns", "sessions", "stream")
    }
    features["navmine merge"] = command("merge", "a.nav", "b.nav")
    many = ["paths", data.lines, "-k", data.size // 2, "--no-ties", "--kind", "all"]
    for to in ("table", "jsonl", "csv", "spmf"):
        features[f"navmine paths --to {to}, a row for two sessions"] = command(*many, "--to", to)
    return features


def time_features(group: Callable[..., Features], data: DataSet, log: Path) -> dict[str, float]:
    def best(work: Callable[[], object]) -> float:
        return min(stopwatch(work)[1] for _ in range(_RUNS))

    with TemporaryDirectory() as folder, chdir(folder):
        return {name: best(work) for name, work in group(data, log).items()}


def run(bench: Bench) -> Iterator[Table]:
    sizes = {"tiny": 100, "usual": bench.scaled(100_000), "tenfold": bench.scaled(1_000_000)}
    inputs = {}
    for label, size in sizes.items():
        source = partial(generate.traversal, size, length=8)
        inputs[label] = bench.prepare(f"H10.P8.D{size}", source), bench.shop_log(size)

    for group in (reading, mining, streaming, exporting, commands):
        seconds = {label: in_child(time_features, group, *inputs[label]) for label in sizes}
        rows: list[Row] = [
            {"feature": name}
            | {f"{label} (ms)": 1000 * seconds[label][name] for label in sizes}
            | {"growth": seconds["tenfold"][name] / seconds["usual"][name]}
            for name in seconds["usual"]
        ]
        worst = max(row["growth"] for row in rows)
        yield Table(
            f"Every feature: {group.__name__}",
            f"On {', '.join(f'{size:,}' for size in sizes.values())} sessions, lines or rows; "
            f"the best of {_RUNS} runs. Growth is the tenfold input's time over the usual one's.",
            rows,
            [Verdict(f"Worst growth, {group.__name__}", worst, 10 * _SLACK, at_most=True)],
        )
