"""A wrong call gets an error that names it, from the Rust core and the reference alike."""

import navmine
import pytest
from navmine import LimitError, reference
from strategies import rows

both = pytest.mark.parametrize("library", [navmine, reference], ids=["rust", "reference"])
SESSIONS = [["a", "b", "c"], ["a", "b"]]


@both
@pytest.mark.parametrize(
    ("sessions", "error", "words"),
    [
        (["/home", "/cart"], TypeError, r"\[\[.*read\("),
        ([b"/home"], TypeError, "bytes"),
        ([["a"], [1]], TypeError, "int"),
        ([[1, "a"]], TypeError, "str"),
        ([["a", None]], TypeError, "None"),
        ([None], TypeError, "None"),
        ([[1.0]], TypeError, "float"),
        ([[True]], TypeError, "bool"),
        ([{"a", "b"}], TypeError, "set"),
        ([1, 2], TypeError, "int"),
        (None, TypeError, "None"),
        ([[2**63]], ValueError, "64"),
        ("absent.log", FileNotFoundError, "absent.log"),
    ],
)
def test_bad_sessions(library, sessions, error, words):
    for call in (library.top_paths, library.WAPTree, library.TKPForest().update_many):
        with pytest.raises(error, match=words):
            call(sessions)


@both
@pytest.mark.parametrize("session", ["/home", b"/home"])
def test_a_string_is_no_session(library, session):
    for call in (
        library.forward_paths,
        library.TKPForest().update,
        library.TKPForest().bounds,
        library.WAPTree(SESSIONS).support,
    ):
        with pytest.raises(TypeError):
            call(session)


@both
@pytest.mark.parametrize(
    "options",
    [
        {"k": 0},
        {"k": -1},
        {"k": 1.5},
        {"k": True},
        {"kind": "open"},
        {"kind": "maximal"},
        {"min_length": 0},
        {"max_length": 0},
        {"max_length": 2, "min_length": 3},
        {"max_patterns": 0},
        {"start": 1.5},
        {"through": ["a"]},
    ],
    ids=str,
)
def test_bad_query(library, options):
    for call in (library.top_paths, library.frequent_patterns):
        with pytest.raises((TypeError, ValueError), match=next(iter(options))):
            call(SESSIONS, **{"k": 3} | options)


@both
@pytest.mark.parametrize(
    "min_support", [None, 0, -1, 0.0, 1.5, float("nan"), True, "", "half", "0%", "101%", [1]]
)
def test_bad_threshold(library, min_support):
    with pytest.raises((TypeError, ValueError), match="min_support"):
        library.frequent_patterns(SESSIONS, min_support)


@both
@pytest.mark.parametrize(
    "options",
    [
        {"k": 0},
        {"unit": "click"},
        {"keep_backtracks": True, "unit": "forward_path"},
        {"memory": "lots"},
        {"memory": 0},
        {"maintenance": "never"},
        {"maintain_every": 0, "maintenance": "paper"},
        {"window": "1h", "maintenance": "paper"},
        {"unit": "session", "maintenance": "paper"},
        {"window": 0},
        {"window": "soon"},
        {"step": "7m", "window": "1h"},
        {"step": 10, "window": "1h"},
        {"step": 10},
        {"half_life": -1},
        {"half_life": "1h", "window": "1h"},
    ],
    ids=str,
)
def test_bad_forest(library, options):
    with pytest.raises((TypeError, ValueError), match=next(iter(options))):
        library.TKPForest(**options)


@both
def test_nothing_in_gives_nothing_out(library):
    for answer in (
        library.top_paths([]),
        library.frequent_patterns([], "1%"),
        library.frequent_patterns([], k=3, kind="closed"),
        library.WAPTree([]).mine(1),
        library.TKPForest().top(),
    ):
        assert (list(answer), answer.total, answer.exact) == ([], 0, True)


@both
@pytest.mark.parametrize("anchor", ["start", "end", "through"])
def test_an_anchor_that_names_no_page_gives_nothing(library, anchor):
    assert not library.top_paths(SESSIONS, **{anchor: "z"})
    assert not library.frequent_patterns(SESSIONS, 1, **{anchor: "z"})


@both
def test_huge_numbers_mean_no_limit(library):
    huge = {"k": 10**30, "max_length": 10**30, "max_patterns": 10**30}
    assert rows(library.top_paths(SESSIONS, **huge)) == rows(library.top_paths(SESSIONS))
    every = rows(library.frequent_patterns(SESSIONS, 1))
    assert rows(library.frequent_patterns(SESSIONS, max_gap=10**30, **huge)) == every
    assert not library.frequent_patterns(SESSIONS, 10**30)


@both
@pytest.mark.parametrize("options", [{"min_support": 2}, {"k": 1}])
def test_too_many_patterns_is_an_error_that_says_what_to_change(library, options):
    with pytest.raises(LimitError, match='kind="closed"'):
        library.frequent_patterns([range(30)] * 2, max_patterns=1000, **options)


@both
def test_a_huge_tie_of_paths_passes_the_limit_unless_it_is_cut(library):
    options = {"k": 2, "kind": "all", "max_patterns": 1000}
    with pytest.raises(LimitError, match="max_patterns"):
        library.top_paths([range(100)], **options)
    assert rows(library.top_paths([range(100)], ties=False, **options)) == [
        ((0, 1), 1),
        ((0, 1, 2), 1),
    ]


def test_a_huge_tie_of_patterns_is_cut_without_being_listed():
    answer = navmine.frequent_patterns([range(60)] * 2, k=3, ties=False)
    assert rows(answer) == [((0,), 2), ((0, 1), 2), ((0, 1, 2), 2)]
    assert answer.more_tied


@pytest.mark.parametrize("options", [{}, {"kind": "closed"}, {"kind": "maximal"}, {"max_gap": 0}])
def test_depth_is_not_limited_by_the_call_stack(options):
    answer = navmine.frequent_patterns([[7] * 6000] * 2, 2, min_length=6000, **options)
    assert rows(answer) == [((7,) * 6000, 2)]


def test_a_path_of_a_hundred_thousand_pages():
    crawl = tuple(range(100_000))
    forest = navmine.TKPForest(1)
    forest.update_many([crawl] * 2)
    assert rows(navmine.top_paths([crawl] * 2, 1)) == rows(forest.top()) == [(crawl, 2)]


def test_an_option_for_reading_is_sent_to_read():
    with pytest.raises(TypeError, match=r"navmine\.read\(data, page="):
        navmine.top_paths([], page="url")
