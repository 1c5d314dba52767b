"""Top paths and frequent patterns. The core's `Plan` says what to do, and Spark does it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Unpack

import pyarrow
from pyspark.sql import DataFrame, functions, types

from navmine import _core
from navmine.patterns import Patterns
from navmine.query import (
    MAX_PATTERNS,
    Constraints,
    Kind,
    Query,
    Threshold,
    Unit,
    check_counting,
    path_query,
    pattern_query,
    whole_number,
)
from navmine.spark import reading, steps
from navmine.spark.steps import BYTES, INT, LONG, Batches, Record

TASK_CLICKS = 50_000_000
_SHARD_CLICKS = 4_000_000
_SEEDING_SHARDS = 16
_COUNTS = pyarrow.schema({"parent": LONG, "page": BYTES, "support": LONG, "clicks": LONG})


def top_paths(
    frame: DataFrame,
    k: int = 10,
    *,
    unit: Unit = "session",
    keep_backtracks: bool = False,
    task_clicks: int = TASK_CLICKS,
    **constraints: Unpack[Constraints],
) -> Patterns:
    """Give the answer of `navmine.top_paths`, with its options, for a Spark DataFrame.

    Args:
        frame: Sessions, in the array column `pages`. Any other frame goes through `sessions`.
        task_clicks: About the most clicks that one task mines. It does not change the answer.
    """
    query = path_query(k, constraints)
    check_counting(unit, keep_backtracks)
    answer, _ = _mine(frame, lambda _: query, (unit, bool(keep_backtracks)), task_clicks)
    return Patterns(answer, query, gapped=False, unit=unit)


def frequent_patterns(
    frame: DataFrame,
    min_support: Threshold,
    *,
    kind: Kind = "all",
    min_length: int = 1,
    max_length: int | None = None,
    max_patterns: int = MAX_PATTERNS,
    task_clicks: int = TASK_CLICKS,
) -> Patterns:
    """Give the answer of `navmine.frequent_patterns` for a Spark DataFrame.

    `frame` and `task_clicks` are as in `top_paths`.
    """
    if min_support is None:
        raise ValueError('give min_support=, such as 50 or "1%"')
    constraints = Constraints(
        kind=kind, min_length=min_length, max_length=max_length, max_patterns=max_patterns
    )
    query_for = partial(pattern_query, min_support, None, None, constraints)
    query_for(0)  # A wrong call should fail before the data is read.
    answer, query = _mine(frame, query_for, None, task_clicks)
    return Patterns(answer, query, gapped=True)


def _mine(
    frame: DataFrame,
    query_for: Callable[[int], Query],
    counting: tuple[Unit, bool] | None,
    task_clicks: int,
) -> tuple[_core.Answer, Query]:
    """`query_for` is given the total. `counting` is `None` for patterns."""
    task_clicks = whole_number(task_clicks, "task_clicks", 1)
    pages = _pages(frame)
    are_integers = isinstance(pages.schema[0].dataType.elementType, types.IntegralType)
    pack = partial(_pack, counting[0] if counting else "session")
    with steps.cached(steps.try_records(pages, pack, id=LONG, units=LONG, shard=BYTES)) as shards:
        sizes = {row["id"]: row["units"] for row in steps.fetch(shards, "id", "units")}
        total = sum(sizes.values())
        query = query_for(total)
        plan = _core.Plan(query, counting, are_integers, total, task_clicks)
        job = _Job(plan, partial(_core.Plan.from_bytes, query, counting), shards)
        if counting:
            job.seed(sorted(sizes, key=sizes.__getitem__)[-_SEEDING_SHARDS:])
        job.count()
        job.mine()
        job.count()
    return plan.answer(), query


def _pages(frame: DataFrame) -> DataFrame:
    if not isinstance(frame, DataFrame):
        raise TypeError(
            f"navmine.spark mines a Spark DataFrame, not {type(frame).__name__}; "
            "navmine.spark.sessions makes one from files"
        )
    lists = [field.name for field in frame.schema if isinstance(field.dataType, types.ArrayType)]
    return (frame if "pages" in lists else reading.sessions(frame)).select("pages")


def _pack(unit: Unit, batches: Batches) -> Iterator[Record]:
    partition = steps.partition_id()
    for number, column in enumerate(_in_shards(batches)):
        try:
            sessions = _core.Sessions(column)
        except TypeError as error:
            raise TypeError(f"partition {partition}, {error}") from None
        shard, units = _core.Plan.pack(sessions, unit)
        yield {"id": partition << 32 | number, "units": units, "shard": shard}


def _in_shards(batches: Batches) -> Iterator[pyarrow.ChunkedArray]:
    chunks, size = [], 0
    for batch in batches:
        chunks.append(batch.column(0))
        size += len(batch) + len(batch.column(0).values)
        if size >= _SHARD_CLICKS:
            yield pyarrow.chunked_array(chunks)
            chunks, size = [], 0
    if chunks:
        yield pyarrow.chunked_array(chunks)


class _Job:
    """The driver's plan, and the shards that its steps run on."""

    def __init__(
        self, plan: _core.Plan, load: Callable[[bytes], _core.Plan], shards: DataFrame
    ) -> None:
        self._plan = plan
        self._load = load
        self._shards = shards

    def seed(self, ids: list[int]) -> None:
        load = self._for_executors()

        def seeds(batches: Batches) -> Iterator[Record]:
            for row in steps.records(batches):
                yield {"seeds": load().seeds(row["shard"])}

        chosen = self._shards.where(functions.col("id").isin(ids))
        rows = steps.fetch(steps.try_records(chosen, seeds, seeds=BYTES), "seeds")
        self._plan.seed([bytes(row["seeds"]) for row in rows])

    def count(self) -> None:
        """Run as many rounds of counting as the plan asks for."""
        while (least := self._plan.wanted_support) is not None:
            count = partial(_count, self._for_executors())
            sums = (
                steps.map_batches(self._shards, count, _COUNTS)
                .groupBy("parent", "page")
                .agg(*(functions.sum(name).alias(name) for name in ("support", "clicks")))
                .where(functions.col("support") >= least)
            )
            self._plan.absorb(sums.toArrow().cast(_COUNTS))

    def mine(self) -> None:
        tasks = self._plan.assign(steps.parallelism(self._shards))
        self._plan.join(self._findings(tasks) if tasks else [])

    def _findings(self, tasks: int) -> list[bytes]:
        load = self._for_executors()

        def deal(batches: Batches) -> Iterator[Record]:
            plan = load()
            for row in steps.records(batches):
                for task, parcel in plan.deal(row["shard"]):
                    yield {"task": task, "parcel": parcel}

        def mine(batches: Batches) -> Iterator[Record]:
            for task, parcels in steps.by_task(batches):
                findings, rows = load().mine(task, parcels)
                yield {"findings": findings, "rows": rows}

        parcels = steps.map_records(self._shards, deal, task=INT, parcel=BYTES)
        mined = steps.try_records(steps.shuffle(parcels, tasks), mine, findings=BYTES, rows=LONG)
        with steps.cached(mined):
            self._plan.check(sum(row["rows"] for row in steps.fetch(mined, "rows")))
            return [bytes(row["findings"]) for row in steps.fetch(mined, "findings")]

    def _for_executors(self) -> Callable[[], _core.Plan]:
        return partial(self._load, self._plan.to_bytes())


def _count(load: Callable[[], _core.Plan], batches: Batches) -> Iterator[object]:
    plan = load()
    return (plan.count(row["shard"]) for row in steps.records(batches))
