"""`navmine.spark.sessions` gives the sessions that `navmine.read` gives."""

import gzip
import random
from datetime import UTC, datetime, timedelta

import navmine
import navmine.spark
import pyarrow
import pytest
from navmine import generate
from pyspark.sql.functions import expr


def rows_of(table):
    return sorted(tuple(row.values()) for row in pyarrow.table(table).to_pylist())


def check(source, local_source, **options):
    rows = rows_of(navmine.spark.sessions(source, **options).toArrow())
    assert rows == rows_of(navmine.read(local_source, **options))
    return [pages for pages, *_ in rows]


def in_partitions(spark, *parts):
    """A frame with these lists of rows as its partitions, and the same rows as a local table."""
    rows = [row | {"part": at, "row": n} for at, p in enumerate(parts) for n, row in enumerate(p)]
    table = pyarrow.Table.from_pylist(rows)
    frame = spark.createDataFrame(table).repartitionById(len(parts), expr("int(part)"))
    return frame.sortWithinPartitions("row").drop("part", "row"), table.drop(["part", "row"])


def test_rotated_logs_with_equal_times_across_their_borders(spark, tmp_path):
    lines = list(generate.shop_log(9000, days=0.001))
    (tmp_path / "access.log.2.gz").write_bytes(gzip.compress("".join(lines[:3000]).encode()))
    (tmp_path / "access.log.1").write_text("".join(lines[3000:6000]))
    (tmp_path / "access.log").write_text("".join(lines[6000:]))
    assert len(check(tmp_path, tmp_path)) > 50


def test_a_file_that_several_paths_take_in_counts_once(spark, tmp_path):
    (tmp_path / "a.txt").write_text("a b\n")
    (tmp_path / "b.txt").write_text("b c\n")
    paths = [tmp_path / "b.txt", tmp_path, tmp_path / "*.txt"]
    assert check(paths, paths) == [["a", "b"], ["b", "c"]]


def test_a_real_log(spark, shared):
    log = shared / "data/logs/blog-2016.log.gz"
    assert len(check(log, log, timeout="10m", keep_query=True)) > 1000


def test_a_real_table_with_an_order_in_place_of_times(spark, shared):
    table = shared / "data/tables/eshop-2008.csv.gz"
    assert len(check(table, table, page="page 2 (clothing model)")) > 20_000


def test_files_without_times_keep_the_order_in_which_they_were_given(spark, tmp_path):
    files = [tmp_path / "b.csv", tmp_path / "a.csv"]
    for file in files:
        file.write_text(f"user,page\nann,/{file.stem}\n")
    assert check(files, files) == [["/b", "/a"]]


def test_files_of_whole_sessions(spark, tmp_path):
    (tmp_path / "a.spmf").write_text("1 -1 1 -1 -2\n")
    (tmp_path / "b.spmf").write_text("2 -1 3 -1 -2\n")
    assert check(f"{tmp_path}/*.spmf", f"{tmp_path}/*.spmf") == [[1, 1], [2, 3]]


def test_integer_pages_with_many_equal_times_are_mined_from_the_events(spark):
    draw, start = random.Random(0).randrange, datetime(2025, 3, 3, tzinfo=UTC)
    rows = [
        {"user": draw(50), "time": start + timedelta(minutes=20 * draw(40)), "page": draw(6)}
        | {"price": 1.5}
        for _ in range(3000)
    ]
    frame, table = in_partitions(spark, rows[:1], [], rows[1:2500], rows[2500:])
    assert len(check(frame, table)) > 200
    assert list(navmine.spark.top_paths(frame)) == list(navmine.top_paths(table))


def test_choices_are_made_on_all_partitions(spark):
    def click(user, time, url, method="GET"):
        return {"user": user, "time": time, "url": url, "method": method}

    # Taken alone, the first has one site and an ambiguous date, and the last is unreadable.
    frame, table = in_partitions(
        spark,
        [
            click("ann", f"{day} 10:00", f"http://a.test/{day[1]}")
            for day in ("02/03/2025", "03/02/2025")
        ],
        [click("bob", "02/25/2025 10:00", "http://b.test/x")],
        [click("cat", "02/25/2025 10:00", "http://b.test/y", "card")],
        [click("dan", "soon", "http://b.test/z")],
    )
    with pytest.warns(UserWarning, match="skipped 1 unreadable row; the first: partition 3, row 0"):
        sessions = check(frame, table, timeout="60d")
    assert sessions == [["a.test/2", "a.test/3"], ["b.test/x"]]


def test_errors_name_their_cause(spark, tmp_path):
    with pytest.raises(navmine.DataError, match=r'no column looks like the page.*"id"'):
        navmine.spark.sessions(spark.range(3))
    with pytest.raises(FileNotFoundError, match=r"missing\.log"):
        navmine.spark.sessions(tmp_path / "missing.log")
    (tmp_path / "cut.log.gz").write_bytes(
        gzip.compress("".join(generate.shop_log(99)).encode())[:-30]
    )
    with pytest.raises(navmine.DataError, match=r"cut\.log\.gz: the archive is cut off"):
        navmine.spark.sessions(tmp_path)


def test_no_events(spark):
    frame = spark.createDataFrame([], "user string, time timestamp, page string")
    assert navmine.spark.sessions(frame).collect() == []
