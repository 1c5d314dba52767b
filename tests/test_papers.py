"""The papers' worked examples, in the Rust core and in the reference."""

import navmine
import pytest
from navmine import reference

pytestmark = pytest.mark.parametrize("library", [navmine, reference], ids=["rust", "reference"])

EXAMPLE_1 = [list(path) for path in ["abcde", "acd", "cef", "acdf", "cef", "df"]]
RUNNING_EXAMPLE = [list(session) for session in ["abac", "abcac", "babac", "abacc"]]


def spelled(answer):
    return [("".join(row.pages), row.support) for row in answer]


@pytest.mark.parametrize(
    ("session", "paths"),
    [
        ("abcae", ["abc", "ae"]),
        ("ABCDCBEGHGWAOUOV", ["ABCD", "ABEGH", "ABEGW", "AOU", "AOV"]),
        ("a", ["a"]),
        ("aba", ["ab"]),
        ("aabb", ["ab"]),
        ("", []),
    ],
)
def test_forward_paths(library, session, paths):
    assert library.forward_paths(list(session)) == [tuple(path) for path in paths]


def test_dsm_tkp_example_1(library):
    printed = [("cd", 3), ("acd", 2), ("cef", 2), ("df", 2)]
    assert spelled(library.top_paths(EXAMPLE_1, 3)) == printed
    for maintenance in ("bounded", "paper"):
        forest = library.TKPForest(3, maintenance=maintenance)
        forest.update_many(EXAMPLE_1)
        assert spelled(forest.top()) == printed
        assert forest.top().exact
        assert forest.bounds(["e", "f"]) == (2, 2)


def test_dsm_tkp_figures_4_and_7(library):
    forest = library.TKPForest(3, maintenance="paper", maintain_every=None)
    forest.update_many(EXAMPLE_1)
    assert forest.kr_list() == {"a": 3, "b": 1, "c": 5, "d": 4, "e": 3, "f": 4}
    c_tree = {"c": 5, "cd": 3, "cde": 1, "cdf": 1, "ce": 2, "cef": 2}
    assert forest.lp_tree("c") == {tuple(path): count for path, count in c_tree.items()}

    forest.maintain()
    assert forest.kr_list() == {"c": 3, "d": 2, "f": 2, "a": 1, "e": 1}
    assert forest.lp_tree("b") == {}
    assert forest.lp_tree("c")[("c",)] == 5
    assert forest.lp_tree("a")[("a", "b")] == 1
    answer = forest.top()
    assert spelled(answer) == [("cd", 3), ("acd", 2), ("cef", 2), ("df", 2)]
    assert not answer.exact
    assert answer[0].error is None


def test_flwap_running_example(library):
    printed = ["a", "aa", "aac", "ab", "aba", "abac", "abc", "ac", "b", "ba", "bac", "bc", "c"]
    assert spelled(library.frequent_patterns(RUNNING_EXAMPLE, 0.75)) == [(p, 4) for p in printed]


def test_flwap_figure_2(library):
    tree = library.WAPTree(RUNNING_EXAMPLE)
    assert tree.first_occurrences("a") == [(("a",), 3), (("b", "a"), 1)]
    assert tree.first_occurrences("b") == [(("a", "b"), 3), (("b",), 1)]
    assert len(tree.project("a")) == tree.support(["a"]) == 4
    assert tree.project("a").support(["c", "c"]) == tree.support(["a", "c", "c"]) == 2


def test_only_the_node_that_pushed_may_pop(library):
    tree = library.WAPTree([list("aa"), list("aba"), list("aca")])
    assert tree.first_occurrences("a") == [(("a",), 3)]


def test_first_occurrences_are_not_enough_under_a_gap(library):
    assert ("ac", 1) in spelled(library.frequent_patterns([list("aaac")], 1, max_gap=0))


@pytest.mark.parametrize("share", [0.07, "7%"])
def test_a_share_is_taken_as_typed(library, share):
    sessions = [["a"]] * 7 + [[]] * 93
    assert spelled(library.frequent_patterns(sessions, share)) == [("a", 7)]


@pytest.mark.parametrize("options", [{"kind": "closed"}, {"kind": "maximal"}])
def test_a_billion_patterns_condense_to_one(library, options):
    session = tuple(range(30))
    assert list(library.frequent_patterns([session] * 2, 2, **options)) == [(session, 2, 0)]
