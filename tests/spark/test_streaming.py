"""The Structured Streaming example."""

import runpy
from pathlib import Path

import navmine
import pyarrow
import pyarrow.parquet
from navmine import generate

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "spark_streaming.py"


def test_a_replayed_batch_is_counted_once(spark, tmp_path):
    catch_up = runpy.run_path(str(EXAMPLE))["catch_up"]
    sessions = [[f"/{page}" for page in walk] for walk in generate.traversal(900)]
    folder, state = tmp_path / "sessions", tmp_path / "state"
    folder.mkdir()

    def arrive(start, stop):
        table = pyarrow.table({"pages": sessions[start:stop]})
        pyarrow.parquet.write_table(table, folder / f"{start}.parquet")

    arrive(0, 300)
    arrive(300, 600)
    assert catch_up(spark, folder, state).total == 600

    # As if the driver had died after it saved the snapshot, and before Spark noted the batch.
    commit = state / "checkpoint" / "commits" / "0"
    commit.unlink()
    commit.with_name(".0.crc").unlink(missing_ok=True)
    arrive(600, 900)
    forest = catch_up(spark, folder, state)
    assert commit.exists()
    if forest.total == 600:  # A run that starts with a replay may end with it.
        forest = catch_up(spark, folder, state)
    assert forest.total == 900
    assert list(forest.top()) == list(navmine.top_paths(sessions))
