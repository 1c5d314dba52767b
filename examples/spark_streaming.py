"""Keep the top paths of a Spark stream of sessions in a snapshot.

    spark-submit spark_streaming.py SESSIONS STATE

SESSIONS is a folder that gains Parquet files with the array column `pages`. STATE is a folder on
the driver, for the snapshot and Spark's checkpoint. Each run takes what is new and prints the top
paths; without the trigger below, it would keep running.
"""

import pickle
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pyarrow
from navmine import TKPForest
from pyspark.sql import DataFrame, SparkSession

new_forest = partial(TKPForest, k=10, memory="32MB")


def grow(batches: Iterator[pyarrow.RecordBatch]) -> Iterator[pyarrow.RecordBatch]:
    """On an executor, count one partition of a micro-batch."""
    forest = new_forest()
    for batch in batches:
        forest.update_many(batch.column("pages"))
    yield pyarrow.record_batch({"forest": [pickle.dumps(forest)]})


def merge_batch(snapshot: Path, sessions: DataFrame, batch_id: int) -> None:
    """On the driver, add a micro-batch to the snapshot, unless it is there already.

    After a failure Spark runs the last batch again, under the same id. That id is saved in one
    step with the forest, so the snapshot has either both or neither.
    """
    forest = new_forest()
    if snapshot.exists():
        forest, last_id = TKPForest.load_with_attachment(snapshot)
        if batch_id == int(last_id):
            return
        if batch_id < int(last_id):
            raise RuntimeError(f"{snapshot} is ahead of the checkpoint; remove or restore both")
    for row in sessions.select("pages").mapInArrow(grow, "forest binary").collect():
        forest.merge(pickle.loads(row.forest))
    forest.save(snapshot, attachment=str(batch_id).encode())


def catch_up(spark: SparkSession, folder: Path, state: Path) -> TKPForest:
    """Count the files that earlier runs have not, and return the forest."""
    state.mkdir(parents=True, exist_ok=True)
    snapshot = state / "paths.nav"
    stream = spark.readStream.schema("pages array<string>").parquet(str(folder))
    (
        stream.writeStream.foreachBatch(partial(merge_batch, snapshot))
        .option("checkpointLocation", str(state / "checkpoint"))
        .trigger(availableNow=True)
        .start()
        .awaitTermination()
    )
    return TKPForest.load(snapshot) if snapshot.exists() else new_forest()


if __name__ == "__main__":
    folder, state = map(Path, sys.argv[1:])
    print(catch_up(SparkSession.builder.getOrCreate(), folder, state).top())
