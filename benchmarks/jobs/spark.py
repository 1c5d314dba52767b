"""Frequent patterns on Spark, beside MLlib's PrefixSpan, and on ten times the data. Needs Java."""

import os
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

import navmine
from navmine import generate

from benchmarks.data import Bench, DataSet
from benchmarks.measure import digest, in_child, stopwatch
from benchmarks.results import Row, Table, Verdict, agreement

# Thresholds that keep MLlib busy for 30 s or more on two cores.
FIFA_COUNT = 2900
QUEST_SHARE = 0.003
QUEST_SESSIONS = 1_000_000


def start_spark() -> Any:
    from pyspark.sql import SparkSession

    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    cores = len(os.sched_getaffinity(0))
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.memory": "6g",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": cores,
    }
    return SparkSession.builder.master(f"local[{cores}]").config(map=settings).getOrCreate()


def load(spark: Any, data: DataSet) -> Any:
    """The sessions, cached in the form that each library takes."""
    frame = (
        spark.read.text(str(data.spmf))
        .repartition(spark.sparkContext.defaultParallelism)
        .selectExpr("cast(split(replace(value, ' -1 -2'), ' -1 ') as array<int>) as pages")
        .selectExpr("pages", "transform(pages, page -> array(page)) as sequence")
        .cache()
    )
    frame.count()
    return frame


def mllib(frame: Any, size: int, count: int) -> Any:
    from pyspark.ml.fpm import PrefixSpan

    # It rounds the share up, and by default stops at 10 pages.
    miner = PrefixSpan(minSupport=(count - 0.5) / size, maxPatternLength=1000)
    found = miner.findFrequentSequentialPatterns(frame.select("sequence"))
    return found.selectExpr("flatten(sequence) as pages", "freq").toArrow()


def measure(
    races: list[tuple[DataSet, int]], sizes: list[DataSet], share: float
) -> tuple[list[Row], list[Row]]:
    from navmine.spark import frequent_patterns, top_paths

    spark = start_spark()
    every_set = {data.name: data for data in [*sizes, *(data for data, _ in races)]}
    frames = {name: load(spark, data) for name, data in every_set.items()}
    # Neither side pays for starting workers or for loading classes.
    small = frames[sizes[0].name]
    mllib(small, sizes[0].size, sizes[0].size // 50)
    frequent_patterns(small, share)
    top_paths(small)

    raced = []
    for data, count in races:
        theirs, their_seconds = stopwatch(partial(mllib, frames[data.name], data.size, count))
        ours, seconds = stopwatch(partial(frequent_patterns, frames[data.name], count))
        their_rows = zip(*theirs.to_pydict().values(), strict=True)
        raced.append(
            {
                "set": data.name,
                "threshold": count,
                "patterns": len(ours),
                "MLlib (s)": their_seconds,
                "navmine (s)": seconds,
                "ratio": their_seconds / seconds,
                "answer": agreement(digest(their_rows), digest(ours)),
            }
        )

    scaled = []
    for call, argument in [(frequent_patterns, share), (top_paths, 100)]:
        runs = [stopwatch(partial(call, frames[data.name], argument)) for data in sizes]
        (_, few), (found, many) = runs
        local = getattr(navmine, call.__name__)(navmine.read(sizes[-1].spmf), argument)
        scaled.append(
            {
                "call": f"{call.__name__}({argument})",
                f"{sizes[0].size:,} sessions (s)": few,
                f"{sizes[1].size:,} sessions (s)": many,
                "growth": many / few,
                "answer": agreement(list(found), list(local)),
            }
        )
    spark.stop()
    return raced, scaled


def run(bench: Bench) -> Iterator[Table]:
    most = bench.scaled(QUEST_SESSIONS)
    sizes = [
        bench.prepare(f"N2K.C10.D{size}", partial(generate.quest, size))
        for size in (most // 10, most)
    ]
    share = 0.01 if bench.quick else QUEST_SHARE
    races = [(sizes[-1], round(share * most))]
    if bench.data and not bench.quick and (fifa := bench.data / "sequences/fifa.txt.gz").exists():
        races.append((bench.prepare("fifa", partial(navmine.read, fifa)), FIFA_COUNT))
    raced, scaled = in_child(measure, races, sizes, share, timeout=900)
    yield Table(
        "All frequent patterns on Spark",
        "One run each on the same local Spark, from a cached DataFrame to all rows on the driver.",
        raced,
        [Verdict("Spark, worst set against MLlib", min(row["ratio"] for row in raced), 5)],
    )
    yield Table(
        "Ten times the data on Spark",
        "Quest-like sessions, at the same share. Spark's fixed cost for each job is in both times. "
        "The answer is compared with the local one.",
        scaled,
        [
            Verdict(
                "Spark, time for ten times the data",
                max(row["growth"] for row in scaled),
                10,
                at_most=True,
            )
        ],
    )
