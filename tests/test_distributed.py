"""The steps that Spark runs, run here in a loop: any partitioning gives the local answer."""

import subprocess
import sys

import navmine
import pyarrow
import pyarrow.compute
import pytest
from hypothesis import given
from hypothesis import strategies as st
from navmine import Patterns, _core
from navmine.query import path_query, pattern_query

SESSIONS = st.lists(st.lists(st.sampled_from("abcde"), max_size=9), max_size=25)
ANCHOR = st.sampled_from([None, None, None, None, "a", "b", "z"])
LENGTHS = st.sampled_from([(1, None), (2, None), (3, None), (1, 1), (1, 2), (2, 3), (4, 4)])
COUNTINGS = st.sampled_from([("session", False), ("session", True), ("forward_path", False)])
# How many partitions there are, how many of them seed, `task_clicks`, and the workers.
CLUSTERS = st.tuples(
    st.integers(1, 6), st.integers(0, 6), st.sampled_from([1, 15, 60, 10**6]), st.integers(1, 4)
)


def run(sessions, query, counting, cluster):
    """Return the answer, and the number of parcels that were shuffled."""
    partitions, seeding, task_clicks, workers = cluster
    parts = [_core.Sessions(sessions[at::partitions]) for at in range(partitions)]
    packed = [_core.Plan.pack(part, counting[0] if counting else "session") for part in parts]
    shards, units = zip(*packed, strict=True)
    plan = _core.Plan(query, counting, False, sum(units), task_clicks)

    def count():
        while (least := plan.wanted_support) is not None:
            counts = pyarrow.concat_tables(pyarrow.table(plan.count(shard)) for shard in shards)
            sums = counts.group_by(["parent", "page"]).aggregate(
                [("support", "sum"), ("clicks", "sum")]
            )
            plan.absorb(sums.filter(pyarrow.compute.field("support_sum") >= least))

    plan.seed([plan.seeds(shard) for shard in shards[:seeding]])
    count()
    hands = [[] for _ in range(plan.assign(workers))]
    for shard in shards:
        for task, parcel in plan.deal(shard):
            hands[task].append(parcel)
    plan.join([plan.mine(task, hand)[0] for task, hand in enumerate(hands)])
    count()
    return Patterns(plan.answer(), query, gapped=not counting), sum(map(len, hands))


def described(answer):
    return pyarrow.table(answer).to_pylist(), answer.total, answer.more_tied


@given(SESSIONS, COUNTINGS, CLUSTERS, LENGTHS, st.data())
def test_paths_are_the_local_ones(sessions, counting, cluster, lengths, data):
    k = data.draw(st.sampled_from([1, 2, 3, 8, 1000]))
    options = {anchor: data.draw(ANCHOR) for anchor in ("start", "end", "through")}
    options |= {"kind": data.draw(st.sampled_from(["all", "closed"]))}
    options |= {"ties": data.draw(st.booleans())}
    options["min_length"], options["max_length"] = lengths
    local = navmine.top_paths(sessions, k, unit=counting[0], keep_backtracks=counting[1], **options)
    answer, _ = run(sessions, path_query(k, options), counting, cluster)
    assert described(answer) == described(local)


@given(
    SESSIONS, st.integers(1, 5), st.sampled_from(["all", "closed", "maximal"]), CLUSTERS, LENGTHS
)
def test_patterns_are_the_local_ones(sessions, min_support, kind, cluster, lengths):
    options = {"kind": kind, "min_length": lengths[0], "max_length": lengths[1]}
    query = pattern_query(min_support, None, None, options, len(sessions))
    answer, _ = run(sessions, query, None, cluster)
    assert described(answer) == described(
        navmine.frequent_patterns(sessions, min_support, **options)
    )


@pytest.mark.parametrize("counting", [None, ("session", False)])
def test_a_page_in_every_session_is_counted_and_not_shuffled(counting):
    sessions = [["home", f"post {number}"] for number in range(1000)] + [["home", "cart"]] * 9
    query = path_query(1, {}) if counting else pattern_query(9, None, None, {"max_length": 2}, 0)
    answer, parcels = run(sessions, query, counting, (4, 4, 1, 2))
    assert (("home", "cart"), 9, 0) in answer
    assert parcels == 0


def test_supports_past_32_bits_are_refused():
    with pytest.raises(navmine.LimitError, match="at most 4294967295 sessions"):
        _core.Plan(path_query(1, {}), ("session", False), False, 2**32, 1)


def test_without_the_extra_the_import_says_how_to_install_it():
    code = "import sys; sys.modules['pyspark'] = None; import navmine.spark"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert 'pip install "navmine[spark]"' in done.stderr.splitlines()[-1]
