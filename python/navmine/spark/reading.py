"""From a DataFrame of events, or from raw files, to a DataFrame of sessions."""

from __future__ import annotations

import errno
import io
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial, reduce
from itertools import chain
from typing import Any, TypeAlias, Unpack
from urllib.parse import unquote

import pyarrow
from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession, functions, types

from navmine import _core
from navmine.account import report_of
from navmine.reading import inputs
from navmine.reading.options import ReadOptions, checked, compile_rules
from navmine.sessions import Sessions
from navmine.spark import steps
from navmine.spark.steps import BYTES, INT, LONG, TEXT, Batches, Record

FilePath: TypeAlias = str | os.PathLike[str]
# A part's place in the input: the number of its argument or partition, and its name.
Place: TypeAlias = tuple[int, str]
Parts: TypeAlias = Callable[[Batches], Iterator[tuple[Place, _core.Part]]]

_HEAD_ROWS = 1000  # as many as `read` chooses the columns by
_TASK_CLICKS = 10_000_000
_INSTANT = pyarrow.timestamp("us", "UTC")


def sessions(
    source: DataFrame | FilePath | Iterable[FilePath], **options: Unpack[ReadOptions]
) -> DataFrame:
    """Give the sessions of `navmine.read`, with its options, as a Spark DataFrame.

    `source` is a DataFrame, or any paths, folders or globs that the active Spark session can read.
    The result has the array column `pages`, and `start` and `end` if the clicks have times.

    The source is read once now, to check it and to make the choices that depend on all of it, and
    again whenever the result is computed.
    """
    settings = checked(options)
    reader = _core.Reader(compile_rules(settings))
    if is_frame := isinstance(source, DataFrame):
        frame = _wanted_columns(source, reader)
        head = frame.limit(_HEAD_ROWS).toArrow().combine_chunks()
        parts: Parts = partial(_partitions, settings, head)
    else:
        frame, parts = _files(source), partial(_each_file, settings)

    surveys = steps.try_records(frame, partial(_survey, parts), at=INT, name=TEXT, survey=BYTES)
    rows = steps.fetch(surveys, "at", "name", "survey")
    rows.sort(key=lambda row: (row["at"], row["name"].split("/")))
    # A file that several of the paths take in counts once, where it first comes.
    firsts = {row["name"]: row["at"] for row in reversed(rows)}
    rows = [row for row in rows if firsts[row["name"]] == row["at"]]
    whole = _core.Survey([(row["name"], bytes(row["survey"])) for row in rows])
    facts = whole.facts()
    for note in report_of(facts).notes:
        warnings.warn(note, stacklevel=2)

    ranks = {(rows[at]["at"], rows[at]["name"]): rank for rank, at in enumerate(whole.order)}
    tasks = max(steps.parallelism(frame), facts["clicks"] // _TASK_CLICKS)
    deal = partial(_deal, parts, None if is_frame else ranks, tasks)
    parcels = steps.map_records(frame, deal, task=INT, rank=INT, number=INT, parcel=BYTES)
    finish = partial(_finish, settings, whole.to_bytes())
    return steps.map_batches(
        steps.shuffle(parcels, tasks, "rank", "number"), finish, _schema(facts)
    )


def _wanted_columns(frame: DataFrame, reader: _core.Reader) -> DataFrame:
    """Empty the columns that cannot be read. Their names stay, for the message that lists them."""

    def column(field: types.StructField) -> Any:
        is_nested = isinstance(field.dataType, types.StructType | types.ArrayType)
        if is_nested or reader.wants_column(field.name):
            return frame[f"`{field.name.replace('`', '``')}`"]
        return functions.lit(None).alias(field.name)

    return frame.select(*map(column, frame.schema))


def _files(source: FilePath | Iterable[FilePath]) -> DataFrame:
    paths = [*source] if isinstance(source, Iterable) and not isinstance(source, str) else [source]
    is_table = hasattr(type(source), "columns")
    if is_table or not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
        raise TypeError("navmine.spark.sessions takes a Spark DataFrame, or one or more paths")

    def load(at: int, path: FilePath) -> DataFrame:
        reader = SparkSession.active().read.format("binaryFile").option("recursiveFileLookup", True)
        try:
            files = reader.load(os.fspath(path))
        except AnalysisException as error:
            if error.getCondition() != "PATH_NOT_FOUND":
                raise
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path) from None
        return files.select(functions.lit(at).alias("at"), "path", "content")

    return reduce(DataFrame.union, (load(at, path) for at, path in enumerate(paths)))


def _partitions(
    settings: Mapping[str, object], head: pyarrow.Table, batches: Batches
) -> Iterator[tuple[Place, _core.Part]]:
    if (first := next(batches, None)) is not None:
        name = f"partition {steps.partition_id()}"
        part = _core.Part(compile_rules(settings))
        rows = pyarrow.RecordBatchReader.from_batches(first.schema, chain([first], batches))
        part.read_rows(name, head, rows)
        yield (steps.partition_id(), name), part


def _each_file(
    settings: Mapping[str, object], batches: Batches
) -> Iterator[tuple[Place, _core.Part]]:
    rules = compile_rules(settings)
    for row in steps.records(batches):
        file = io.BytesIO(row["content"])
        file.name = name = unquote(row["path"])
        part = _core.Part(rules)
        inputs.feed(part.reader, [file])
        yield (row["at"], name), part


def _survey(parts: Parts, batches: Batches) -> Iterator[Record]:
    for (at, name), part in parts(batches):
        yield {"at": at, "name": name, "survey": part.survey()}


def _deal(
    parts: Parts, ranks: Mapping[Place, int] | None, tasks: int, batches: Batches
) -> Iterator[Record]:
    """Clicks at one time keep the order of the files' `ranks`, or else of the partitions."""
    for place, part in parts(batches):
        if (rank := place[0] if ranks is None else ranks.get(place)) is None:
            continue
        for number, (task, parcel) in enumerate(part.deal(tasks, rank)):
            yield {"task": task, "rank": rank, "number": number, "parcel": parcel}


def _finish(settings: Mapping[str, object], whole: bytes, batches: Batches) -> Iterator[Any]:
    for _, parcels in steps.by_task(batches):
        found = Sessions(_core.Survey.sessions(compile_rules(settings), whole, parcels))
        yield from pyarrow.RecordBatchReader.from_stream(found)


def _schema(facts: Mapping[str, Any]) -> pyarrow.Schema:
    pages = pyarrow.list_(LONG if facts["pages_are_integers"] else TEXT)
    times = {"start": _INSTANT, "end": _INSTANT} if facts["has_times"] else {}
    return pyarrow.schema({"pages": pages, **times})
