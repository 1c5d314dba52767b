import re

import navmine
import pytest
from navmine.table import table_lines
from rich.cells import cell_len
from strategies import random_sessions

SESSIONS = [["a", "b", "c"]] * 1000 + [["a", "x"]] * 200 + [["y", "z"]] * 200


def text(answer, **options):
    return "\n".join(table_lines(answer, **options))


def test_the_plain_table():
    assert repr(navmine.top_paths(SESSIONS, 2)).splitlines() == [
        "Top 2 closed paths in 1,400 sessions",
        "",
        "support  share  path",
        "  1,000  71.4%  a → b → c",
        "    200  14.3%  a → x",
        "",
        "1 more row tied with the last.",
    ]


def test_a_cut_tie_is_told():
    assert "tied" in text(navmine.top_paths(SESSIONS, 2, ties=False))
    assert "tied" not in text(navmine.top_paths(SESSIONS, 1, ties=False))


def test_later_is_not_drawn_as_next():
    table = text(navmine.frequent_patterns(SESSIONS, "50%", kind="closed", max_gap=2))
    assert "a ⋯→ b ⋯→ c" in table
    assert "at least 700 sessions" in table
    assert "at most 2 pages" in table
    assert "a → b → c" in text(navmine.frequent_patterns(SESSIONS, "50%", max_gap=0))


def test_the_heading_has_the_unit_and_the_window():
    forest = navmine.TKPForest(window="1h", step="30m", unit="forward_path")
    forest.update(["a", "b", "a", "c"], time=3600)
    assert text(forest.top()).splitlines()[0] == (
        "2 closed paths in 2 forward paths, from 1970-01-01 00:30:00 to 1970-01-01 01:30:00 UTC"
    )
    assert text(navmine.top_paths([])) == "No closed paths in 0 sessions"


def test_bounds_and_missed_show_only_when_they_matter():
    forest = navmine.TKPForest(memory="4KB")
    forest.update_many([[1000, 1001]] * 500 + random_sessions(0, 500, 200, 6, skew=0))
    forest.update_many([[2000, 2001]] * 100)
    assert not re.search("at most|not tracked", text(forest.top(1)))
    assert re.search(r"(?s)at least +at most.*not tracked", text(forest.top(1000)))


@pytest.mark.parametrize("width", [40, 61, 80, 200])
def test_it_fits_the_width_and_loses_nothing(width):
    route = ["/商品/" + "靴" * 45, "/a", "/" + "x" * 150, *(f"/step/{n}" for n in range(12))]
    lines = list(table_lines(navmine.frequent_patterns([route], 1, kind="closed"), width=width))
    assert max(map(cell_len, lines)) <= width
    assert "⋯→".join(route) in "".join(lines).replace(" ", "")
    assert ("█" in "".join(lines)) == (width >= 60)


def test_names_stay_text():
    answer = navmine.top_paths([["\x1b]0;title\x07", "[bold]x[/]", "a\nb\u202e", "<img src=x>"]])
    for table in (repr(answer), text(answer, width=200)):
        assert r"\x1b]0;title\x07 → [bold]x[/] → a\nb\u202e → <img src=x>" in table
    assert "<img" not in answer._repr_html_()
    assert "&lt;img src=x&gt;" in answer._repr_html_()


def test_repr_of_a_huge_answer_is_short():
    answer = navmine.frequent_patterns([range(16), [0]], 1)
    assert len(repr(answer).splitlines()) < 30
    assert "65,515 more rows" in repr(answer)
    assert answer._repr_html_().count("<tr>") == 21
