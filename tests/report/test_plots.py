from itertools import groupby

import navmine
import pytest
from navmine import Sessions, generate

SESSIONS = Sessions([["a", "b", "c"], ["a", "b"], ["a", "x"], ["a", "y"], ["b"], []])


def texts(figure):
    return [note.text for note in figure.layout.annotations]


def test_bars_are_the_supports_and_say_next_or_later():
    paths = navmine.top_paths(SESSIONS, 2, ties=False).plot()
    assert paths.data[0].x == (2, 1)
    assert {"a → b", "a → b → c"} <= set(texts(paths))
    assert paths.layout.title.text == "Top 2 closed paths in 6 sessions"

    patterns = navmine.frequent_patterns(SESSIONS, 1, min_length=2).plot(rows=1)
    assert patterns.data[0].x == (2,)
    assert "a ⋯→ b" in texts(patterns)
    assert "5 more rows not shown." in texts(patterns)[-1]


def test_bars_show_a_forests_bounds():
    forest = navmine.TKPForest(memory="64KB")
    forest.update_many(generate.quest(5000))
    rows = forest.top(5, ties=False)
    assert rows[0].error > 0
    assert [trace.x for trace in rows.plot().data] == [*zip(*rows, strict=True)][1:]


def test_flow_keeps_leaving_apart_from_other_pages():
    figure = SESSIONS.plot_flow(steps=2, pages=1)
    link = figure.data[0].link
    labels = [text for text in texts(figure) if "<br>" not in text]
    assert labels == [
        "<b>4</b>  a",
        "<b>1</b>  <i>Other pages</i>",
        "<b>2</b>  b",
        "<b>2</b>  <i>Other pages</i>",
        "<b>1</b>  <i>Left the site</i>",
    ]
    bands = [*zip(link.source, link.target, link.value, strict=True)]
    assert bands == [(0, 2, 2), (0, 3, 2), (1, 4, 1)]


def test_flow_nodes_are_in_order_from_the_top():
    node = Sessions(generate.traversal(500)).plot_flow().data[0].node
    columns = [
        [y for _, y in c] for _, c in groupby(zip(node.x, node.y, strict=True), lambda n: n[0])
    ]
    assert len(columns) == 4
    assert all(ys == sorted(ys) and ys[0] > 0 and ys[-1] < 1 for ys in columns)


def test_page_names_stay_text():
    sessions = Sessions([["<a href='x'>$x$</a>", "&lt;\x1b"]])
    for figure in (sessions.plot_flow(), navmine.top_paths(sessions).plot()):
        everything = str(figure.to_dict())
        assert "<a" not in everything
        assert "$" not in everything
        assert any("&amp;lt;\\x1b" in text for text in texts(figure))


@pytest.mark.parametrize("sessions", [[], [[]]])
def test_nothing_to_draw_says_so(sessions):
    assert texts(Sessions(sessions).plot_flow()) == ["No session has a page."]
    assert texts(navmine.top_paths(sessions).plot())[0].startswith("No closed paths")
