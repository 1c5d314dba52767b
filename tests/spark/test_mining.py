"""Spark gives the local answers, however the sessions are partitioned."""

import navmine
import navmine.spark
import pyarrow
import pytest
from navmine import generate
from navmine.spark import steps
from pyspark import TaskContext
from pyspark.sql import functions

PARTITIONINGS = {
    "one": lambda frame: frame.coalesce(1),
    "even": lambda frame: frame.repartition(3),
    # Nearly all in the first, the longest sessions in two tiny ones, and two empty.
    "skewed": lambda frame: frame.repartitionById(
        5, functions.expr("if(size(pages) < 25, 0, 1 + size(pages) % 2)")
    ),
}


def frame_of(spark, sessions):
    return spark.createDataFrame(pyarrow.table(navmine.Sessions(sessions)).select(["pages"]))


def check(call, frame, sessions, *arguments, task_clicks=10**7, **options):
    local = getattr(navmine, call)(sessions, *arguments, **options)
    found = getattr(navmine.spark, call)(frame, *arguments, task_clicks=task_clicks, **options)
    assert pyarrow.table(found).equals(pyarrow.table(local))
    assert (found.total, found.more_tied, repr(found)) == (
        local.total,
        local.more_tied,
        repr(local),
    )
    return found


@pytest.fixture(scope="module")
def walks():
    return [*generate.traversal(3000, length=9), [], [-(2**63), 0] * 20]


@pytest.mark.parametrize(
    ("partitioning", "paths", "patterns"),
    [
        ("one", {"kind": "all", "ties": False}, {"kind": "maximal"}),
        ("even", {"unit": "forward_path", "min_length": 3}, {"min_length": 2, "max_length": 3}),
        ("skewed", {"keep_backtracks": True, "through": 2}, {"kind": "closed"}),
    ],
)
def test_generated_integer_pages(spark, walks, partitioning, paths, patterns):
    frame = PARTITIONINGS[partitioning](frame_of(spark, walks))
    assert len(check("top_paths", frame, walks, 40, **paths)) >= 40
    assert len(check("frequent_patterns", frame, walks, "1%", **patterns)) > 40


@pytest.mark.parametrize(
    ("partitioning", "paths", "kind"),
    [("even", {}, "all"), ("skewed", {"end": "United_States", "ties": False}, "closed")],
)
def test_real_text_pages(spark, shared, partitioning, paths, kind):
    sessions = navmine.read(shared / "data/sequences/wikispeedia.txt.gz")
    frame = PARTITIONINGS[partitioning](frame_of(spark, sessions))
    assert len(check("top_paths", frame, sessions, 100, **paths)) >= 100
    # Small tasks, so that the most visited pages are split.
    assert check("frequent_patterns", frame, sessions, 20, kind=kind, task_clicks=30_000)


def test_the_best_path_leads_in_no_partition(spark):
    parts = [[["x", "y"]] * 2 + [[f"a{at}", f"b{at}"]] * 3 for at in range(3)]
    rows = [(at, pages) for at, part in enumerate(parts) for pages in part]
    frame = spark.createDataFrame(rows, "at int, pages array<string>").repartitionById(4, "at")
    best = check("top_paths", frame, [pages for _, pages in rows], 1)
    assert list(best) == [(("x", "y"), 6, 0)]


def test_no_sessions(spark):
    frame = spark.createDataFrame([], "pages array<string>").coalesce(1)
    assert not check("top_paths", frame, [])
    assert not check("frequent_patterns", frame, [], 0.5)


def test_every_task_fails_once_after_it_has_sent_its_rows(spark, monkeypatch):
    map_batches = steps.map_batches

    def failing(frame, step, schema):
        def fail_once(batches):
            yield from step(batches)
            if TaskContext.get().attemptNumber() == 0 and TaskContext.get().partitionId() == 0:
                raise RuntimeError("the first attempt is lost")

        return map_batches(frame, fail_once, schema)

    monkeypatch.setattr(steps, "map_batches", failing)
    sessions = list(generate.quest(500, pages=20))
    assert check("frequent_patterns", frame_of(spark, sessions), sessions, 50)


def test_errors_are_the_local_ones_and_leave_nothing_cached(spark):
    sessions = [list("abcdef")] * 2
    frame = frame_of(spark, sessions)
    assert len(check("frequent_patterns", frame, sessions, 2, max_patterns=63)) == 63
    for too_few in (62, 3):  # passed by all tasks together, and by one alone
        with pytest.raises(navmine.LimitError, match=f"more than max_patterns={too_few} results"):
            navmine.spark.frequent_patterns(frame, 2, max_patterns=too_few)
    with pytest.raises(TypeError, match=r"partition \d, session 0: a page is .* not null"):
        navmine.spark.top_paths(spark.sql("select array('a', null) as pages"))
    with pytest.raises(ValueError, match="min_support="):
        navmine.spark.frequent_patterns(frame, 1.5)
    with pytest.raises(TypeError, match="a Spark DataFrame, not list"):
        navmine.spark.top_paths(sessions)
    assert spark._jsparkSession.sharedState().cacheManager().isEmpty()
