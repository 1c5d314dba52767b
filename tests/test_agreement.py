"""The Rust core, the reference and the brute force give the same rows."""

from collections import Counter

import brute
import navmine
import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from navmine import reference
from strategies import (
    COUNTINGS,
    countings,
    path_queries,
    pattern_queries,
    random_sessions,
    rows,
    small_data,
)

small_thresholds = st.integers(1, 4) | st.sampled_from([0.3, 0.5, 1.0, "25%", "40.5%"])
seeds = st.integers(0, 10**6)


def examples(factor):
    return settings(max_examples=max(1, int(settings().max_examples * factor)))


def assert_same(ours, theirs, expected):
    assert rows(theirs) == expected
    assert rows(ours) == expected
    for fact in ("total", "unit", "exact", "missed", "more_tied"):
        assert getattr(ours, fact) == getattr(theirs, fact), fact
    assert all(row.error == 0 for row in ours)


def check_paths(sessions, counting, query):
    expected = brute.top_paths(sessions, **counting, **query)
    theirs = reference.top_paths(sessions, **counting, **query)
    assert_same(navmine.top_paths(sessions, **counting, **query), theirs, expected)
    for library in (navmine, reference):
        forest = library.TKPForest(**counting)
        forest.update_many(sessions)
        assert_same(forest.top(**query), theirs, expected)


def check_patterns(sessions, query, rebuild="adaptive"):
    expected = brute.frequent_patterns(sessions, **query)
    theirs = reference.frequent_patterns(sessions, **query)
    assert_same(navmine.frequent_patterns(sessions, **query), theirs, expected)
    assert_same(navmine.WAPTree(sessions).mine(**query, rebuild=rebuild), theirs, expected)


@given(st.lists(st.integers(0, 5), max_size=25))
def test_forward_paths(session):
    expected = brute.forward_paths(session)
    assert navmine.forward_paths(session) == reference.forward_paths(session) == expected


@examples(4)
@given(small_data(longest=12, most_pages=8), countings, st.data())
def test_paths(data, counting, more):
    sessions, pages = data
    check_paths(sessions, counting, more.draw(path_queries(pages)))


@examples(0.6)
@given(seeds, st.sampled_from([(2, 40), (5, 30), (70, 10), (400, 8)]), countings, st.data())
def test_paths_of_many_sessions(seed, shape, counting, more):
    pages, longest = shape
    sessions = random_sessions(seed, 1500 // longest, pages, longest)
    anchors = [page for session in sessions[:5] for page in session] or [0]
    check_paths(sessions, counting, more.draw(path_queries(anchors)))


@examples(6)
@given(small_data(), st.sampled_from(["never", "always", "adaptive"]), st.data())
def test_patterns(data, rebuild, more):
    sessions, pages = data
    check_patterns(sessions, more.draw(pattern_queries(pages, small_thresholds)), rebuild)


@examples(0.6)
@given(seeds, st.sampled_from([4, 20, 90, 600]), st.sampled_from([0.3, 1.0]), st.data())
def test_patterns_of_many_sessions_and_pages(seed, pages, skew, more):
    sessions = random_sessions(seed, 400, pages, 6, skew)
    anchors = [page for page, _ in Counter(p for s in sessions for p in s).most_common(6)]
    query = more.draw(pattern_queries(anchors, st.sampled_from([1, 2, 3, 8])))
    check_patterns(sessions, query, more.draw(st.sampled_from(["never", "always", "adaptive"])))


@examples(1)
@given(small_data(), st.data())
def test_patterns_among_too_many_frequent_pages_for_bit_sets(data, more):
    sessions, pages = data
    query = more.draw(pattern_queries(pages, st.integers(1, 2)))
    others = [type(pages[0])(number) for number in range(1000, 1300)]
    sessions = [*sessions, *([pages[0], other] for other in others * 2)]
    assert rows(navmine.frequent_patterns(sessions, **query)) == brute.frequent_patterns(
        sessions, **query
    )


@pytest.mark.parametrize("period", [1, 2, 4])
def test_top_k_is_exact_even_if_a_sample_of_the_sessions_misleads(period):
    common = random_sessions(0, 36_000, 12, 5)
    sessions = [s if n % period == 0 else [100 + n % 500] for n, s in enumerate(common)]
    found = navmine.frequent_patterns(sessions, k=60)
    assert len(found) >= 60 > sum(row.support > found[-1].support for row in found)
    assert rows(found) == rows(navmine.frequent_patterns(sessions, found[-1].support))


@pytest.mark.parametrize("counting", COUNTINGS)
def test_paths_that_begin_at_rare_pages(counting):
    sessions = [[0]] * 5000 + [[1, 2, 3], [4, 2, 3], [0, 5]]
    check_paths(sessions, counting, {"k": 2})


@pytest.mark.parametrize("counting", COUNTINGS)
def test_more_copies_of_a_click_than_fit_beside_very_many_pages(counting):
    fan = [page for leaf in range(3, 303) for page in (2, leaf)]
    sessions = [[0, 1]] * 1000 + [[1, *fan]]
    filler = np.arange(1000, 1000 + 2**19)
    lone_pages = pa.ListArray.from_arrays(np.arange(len(filler) + 1), filler)
    column = pa.chunked_array([pa.array(sessions), lone_pages])
    found = navmine.top_paths(column, 2, **counting, ties=False)
    assert rows(found) == rows(navmine.top_paths(sessions, 2, **counting, ties=False))
    assert rows(found)[0] == ((0, 1), 1000)


@examples(0.4)
@given(seeds, st.sampled_from([(2, 90, 5), (3, 300, 3), (12, 70, 2), (80, 100, 2)]), st.data())
def test_patterns_of_long_sessions(seed, shape, more):
    """These are beyond the brute force, and only a cap on length keeps their answers small."""
    pages, longest, max_length = shape
    sessions = random_sessions(seed, 8, pages, longest)
    query = more.draw(pattern_queries([0, 1], st.integers(4, 7)))
    query |= {"max_length": max_length, "min_length": min(query.get("min_length", 1), max_length)}
    expected = reference.frequent_patterns(sessions, **query)
    assert rows(navmine.frequent_patterns(sessions, **query)) == rows(expected)


@pytest.mark.parametrize("kind", ["all", "closed", "maximal"])
@pytest.mark.parametrize("padding", [40, 150, 600])
@examples(0.05)
@given(seed=seeds)
def test_rare_pages_between_the_steps_change_nothing(kind, padding, seed):
    sessions = random_sessions(seed, 30, 4, 8)
    rare = iter(range(100, 10**6))
    padded = [
        [p for page in s for p in [page, *(next(rare) for _ in range(padding // 8))]]
        for s in sessions
    ]
    expected = brute.frequent_patterns(sessions, 2, kind=kind)
    assert rows(navmine.frequent_patterns(padded, 2, kind=kind)) == expected


@given(small_data(), st.data())
def test_the_tree_itself(data, more):
    sessions, pages = data
    route = more.draw(st.lists(st.sampled_from(pages), min_size=1, max_size=3))
    trees = [navmine.WAPTree(sessions), reference.WAPTree(sessions)]
    support = sum(tuple(route) in brute.subsequences(session) for session in sessions)
    assert [tree.support(route) for tree in trees] == [support, support]
    for page in route:
        prefixes = Counter(tuple(s[: s.index(page) + 1]) for s in sessions if page in s)
        sessions = [s[s.index(page) + 1 :] for s in sessions if page in s]
        for tree in trees:
            assert tree.first_occurrences(page) == sorted(prefixes.items())
        trees = [tree.project(page) for tree in trees]
        for tree in trees:
            assert len(tree) == len(sessions)
            assert rows(tree.mine(1)) == brute.frequent_patterns(sessions, 1)


@given(small_data(), st.none() | st.integers(0, 2), st.data())
def test_the_sessions_behind_a_row(data, max_gap, more):
    sessions, pages = data
    route = tuple(more.draw(st.lists(st.sampled_from(pages), min_size=1, max_size=3)))
    expected = [tuple(s) for s in sessions if route in brute.subsequences(s, max_gap)]
    assert list(navmine.Sessions(sessions).containing(route, max_gap=max_gap)) == expected


@examples(1.5)
@given(small_data(most_pages=8), st.integers(1, 4), st.sampled_from([1, 2, 5, None]), st.data())
def test_the_papers_maintenance_step_for_step(data, k, every, more):
    sessions, pages = data
    query = more.draw(path_queries(pages))
    ours, theirs = (
        library.TKPForest(k, maintenance="paper", maintain_every=every)
        for library in (navmine, reference)
    )
    for session in sessions:
        by_hand = more.draw(st.integers(0, 3)) == 3
        for forest in (ours, theirs):
            forest.update(session)
            if by_hand:
                forest.maintain()
        assert ours.kr_list() == theirs.kr_list()
        for page in pages:
            assert ours.lp_tree(page) == theirs.lp_tree(page)
        assert list(ours.top(**query)) == list(theirs.top(**query))
        assert (ours.top().exact, ours.total) == (theirs.top().exact, theirs.total)
