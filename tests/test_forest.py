"""The bounded forest keeps its promise, even when it prunes all the time."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import brute
import navmine
import pytest
from hypothesis import given
from hypothesis import strategies as st
from navmine import LimitError, TKPForest
from promise import assert_promise
from strategies import COUNTINGS, countings, path_queries, random_sessions, rows

seeds = st.integers(0, 10**6)
memories = st.sampled_from([2048, 3000, 8192, 20_000])
alphabets = st.sampled_from([3, 8, 40])


def fed(sessions, **options):
    forest = TKPForest(**options)
    forest.update_many(sessions)
    return forest


@given(seeds, alphabets, memories, countings, st.data())
def test_bounds_hold_under_pruning(seed, pages, memory, counting, more):
    sessions = random_sessions(seed, 150, pages, 8)
    forest = TKPForest(memory=memory, **counting)
    for session in sessions:
        forest.update(session)
        assert forest.memory_used <= memory
    supports = brute.path_supports(sessions, **counting)
    assert_promise(forest, supports, more.draw(path_queries([0, 1, 2])))
    assert forest.total == sum(len(brute.units(session, **counting)) for session in sessions)
    assert forest.bounds([-1, -2])[0] == 0


@given(seeds, alphabets, memories, memories, countings, st.data())
def test_bounds_hold_after_a_merge(seed, pages, memory, other_memory, counting, more):
    first, second = random_sessions(seed, 80, pages, 8), random_sessions(seed + 1, 80, pages + 3, 8)
    forest = fed(first, memory=memory, **counting)
    other = fed(second, memory=other_memory, **counting)
    before = pickle.dumps(other)
    forest.merge(other)
    assert pickle.dumps(other) == before
    assert forest.memory_used <= memory
    forest.update_many(first[:20])
    supports = brute.path_supports(first + second + first[:20], **counting)
    assert_promise(forest, supports, more.draw(path_queries([0, 1, 2])))


def test_a_small_forest_does_prune():
    answer = fed(random_sessions(0, 150, 40, 8), memory=2048).top(k=1000)
    assert answer.missed > 0
    assert not answer.exact


@pytest.mark.parametrize("counting", COUNTINGS)
def test_bounds_hold_for_paths_beyond_the_depth_cap(counting):
    crawl = list(range(100, 150))
    sessions = [s for n in range(12) for s in [crawl, *random_sessions(n, 60, 30, 8)]]
    forest = fed(sessions, memory="32KB", **counting)
    assert_promise(forest, brute.path_supports(sessions, **counting), {"k": 10})


@pytest.mark.parametrize("memory", [2048, 16_384, 1_000_000])
@pytest.mark.parametrize("counting", COUNTINGS)
@pytest.mark.parametrize("length", [1, 2, 16])
def test_the_first_clicks_are_exact(memory, counting, length):
    sessions = [[(n * n + i) % 97 for i in range(length)] for n in range(memory // 64 // length)]
    answer = fed(sessions, memory=memory, **counting).top(min_length=1)
    assert answer.exact
    assert list(answer) == list(navmine.top_paths(sessions, min_length=1, **counting))


def test_page_names_count_against_memory():
    forest = TKPForest(memory="64KB")
    for n in range(3000):
        forest.update(["/", "/hot", f"/{n}/" + "x" * 200])
        assert forest.memory_used <= 64 * 1024
    assert rows(forest.top(k=1)) == [(("/", "/hot"), 3000)]


def test_a_session_that_cannot_fit_changes_nothing():
    forest = fed([["a", "b"]] * 3, memory="4KB")
    before = pickle.dumps(forest)
    for session in ([str(n) for n in range(5000)], ["a", "x" * 10_000]):
        with pytest.raises(LimitError, match="memory"):
            forest.update(session)
        assert pickle.dumps(forest) == before


@pytest.mark.parametrize("bad", ["ab", ["a", 1], ["a", None], None])
def test_a_failed_batch_keeps_the_sessions_before_the_bad_one(bad):
    forest = TKPForest()
    with pytest.raises(TypeError, match=r"\b3 sessions"):
        forest.update_many([["a", "b"]] * 3 + [bad, ["a", "b"]])
    assert forest.total == 3
    assert rows(forest.top(min_length=1, kind="all")) == [(("a",), 3), (("a", "b"), 3), (("b",), 3)]


def test_a_bad_session_far_into_a_list_keeps_all_before_it():
    forest = TKPForest(memory="256KB")
    with pytest.raises(TypeError, match="100000 sessions went in"):
        forest.update_many([["a", "b"]] * 100_000 + [None] + [["a", "b"]] * 100_000)
    assert rows(forest.top()) == [(("a", "b"), 100_000)]


def test_a_failing_generator_keeps_what_it_gave():
    def sessions():
        yield from [["a", "b"]] * 3
        raise ZeroDivisionError

    forest = TKPForest()
    with pytest.raises(ZeroDivisionError):
        forest.update_many(sessions())
    assert forest.total == 3


def test_a_generator_may_ask_the_forest_that_it_feeds():
    forest = TKPForest()
    forest.update_many(["a", "b"] for _ in range(5) if forest.top() is not None)
    assert forest.total == 5


def test_a_forest_merged_with_itself_counts_double():
    forest = fed([["a", "b"]] * 3)
    forest.merge(forest)
    assert rows(forest.top()) == [(("a", "b"), 6)]


@pytest.mark.parametrize(
    "options",
    [
        {"unit": "forward_path"},
        {"keep_backtracks": True},
        {"window": "1h"},
        {"half_life": "1h"},
        {"maintenance": "paper"},
    ],
)
def test_forests_that_count_different_things_are_refused(options):
    forest = fed([["a", "b"]])
    with pytest.raises(ValueError, match="merge"):
        forest.merge(TKPForest(**options))
    assert forest.total == 1


def test_forests_of_different_page_types_are_refused():
    forest = fed([["1", "2"]])
    with pytest.raises((TypeError, ValueError), match="int"):
        forest.merge(fed([[1, 2]]))
    assert rows(forest.top()) == [(("1", "2"), 1)]


def test_threads_share_a_forest():
    parts = [random_sessions(seed, 3000, 20, 6) for seed in range(6)]
    forest = TKPForest(memory="64MB")

    def work(part):
        for session in part[:500]:
            forest.update(session)
        assert forest.top().exact
        forest.update_many(iter(part[500:2000]))
        forest.merge(fed(part[2000:]))
        assert pickle.loads(pickle.dumps(forest)).total >= len(part)

    with ThreadPoolExecutor(len(parts)) as pool:
        list(pool.map(work, parts))
    assert list(forest.top(50)) == list(navmine.top_paths([s for p in parts for s in p], 50))


def test_two_forests_merge_each_other_at_once():
    a, b = fed([["a", "b"]]), fed([["a", "b"]])
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda x, y: [x.merge(y) for _ in range(8)], (a, b), (b, a), timeout=60))
    assert a.bounds(["a", "b"]) == (a.total, a.total)
