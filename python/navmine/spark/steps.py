"""Runs the core's steps on Spark. A row here holds many sessions or clicks, as bytes."""

from __future__ import annotations

import os
import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from typing import Any, TypeAlias

import pyarrow
from pyspark import TaskContext
from pyspark.sql import DataFrame, Row
from pyspark.sql.pandas.types import from_arrow_schema

from navmine.errors import NavmineError

Batches: TypeAlias = Iterator[pyarrow.RecordBatch]
Record: TypeAlias = dict[str, Any]

INT, LONG, BYTES, TEXT = pyarrow.int32(), pyarrow.int64(), pyarrow.binary(), pyarrow.string()


def map_batches(
    frame: DataFrame, step: Callable[[Batches], Iterable[Any]], schema: pyarrow.Schema
) -> DataFrame:
    """Run `step` on each partition. It yields Arrow tables, whose types are cast to `schema`."""

    def run(batches: Batches) -> Batches:
        # Or each of a machine's tasks would start a thread for each of its cores.
        os.environ.setdefault("RAYON_NUM_THREADS", str(TaskContext.get().cpus()))
        for table in step(batches):
            yield from pyarrow.table(table).cast(schema).to_batches()

    return frame.mapInArrow(run, from_arrow_schema(schema))


def map_records(
    frame: DataFrame, step: Callable[[Batches], Iterable[Record]], **columns: pyarrow.DataType
) -> DataFrame:
    """Run `step` on each partition. It yields rows with these columns."""
    schema = pyarrow.schema(columns)

    def run(batches: Batches) -> Iterator[pyarrow.Table]:
        for record in step(batches):
            yield pyarrow.Table.from_pylist([record], schema)

    return map_batches(frame, run, schema)


def try_records(
    frame: DataFrame, step: Callable[[Batches], Iterable[Record]], **columns: pyarrow.DataType
) -> DataFrame:
    """As `map_records`, but bad data or a passed limit becomes a row, for `fetch` to raise.

    Spark would run the task again to no purpose, and then raise an exception of its own.
    """

    def run(batches: Batches) -> Iterator[Record]:
        try:
            yield from step(batches)
        except (NavmineError, TypeError, ValueError) as error:
            yield {"error": pickle.dumps(error)}
            for _ in batches:  # Spark expects a task to take all of its input.
                pass

    return map_records(frame, run, **columns, error=BYTES)


def fetch(frame: DataFrame, *columns: str) -> list[Row]:
    """Bring some columns from `try_records` to the driver, or raise the first error."""
    rows: list[Row] = frame.select(*columns, "error").collect()
    for row in rows:
        if row["error"] is not None:
            raise pickle.loads(row["error"])
    return rows


def records(batches: Batches) -> Iterator[Record]:
    """The rows, one at a time, since each may be large."""
    for batch in batches:
        for row in range(len(batch)):
            yield from batch.slice(row, 1).to_pylist()


def shuffle(parcels: DataFrame, tasks: int, *order: str) -> DataFrame:
    """Give each value of the column `task` a partition of its own."""
    return parcels.repartitionById(tasks, "task").sortWithinPartitions("task", *order)


def by_task(batches: Batches) -> Iterator[tuple[int, Iterator[bytes]]]:
    """The column `parcel` for each task, after `shuffle`."""
    for task, rows in groupby(records(batches), lambda row: row["task"]):
        yield task, (row["parcel"] for row in rows)


def partition_id() -> int:
    number: int = TaskContext.get().partitionId()
    return number


def parallelism(frame: DataFrame) -> int:
    cores: int = frame.sparkSession.sparkContext.defaultParallelism
    return cores


@contextmanager
def cached(frame: DataFrame) -> Iterator[DataFrame]:
    try:
        yield frame.persist()
    finally:
        frame.unpersist()
