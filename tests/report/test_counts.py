"""The report's own counts, against plain Python and against the path miner."""

from collections import Counter

import navmine
import pytest
from hypothesis import given
from hypothesis import strategies as st
from navmine.report.counts import ROUTES_EACH_WAY, first_steps, page_counts

SESSIONS = st.one_of(
    st.lists(st.lists(st.sampled_from(pages), max_size=9), max_size=25)
    for pages in (["b", "a", "ab", "", "é", "z"], [10, -1, 0, 2, 2**40])
)


def best(pages, k):
    return sorted(Counter(pages).items(), key=lambda row: (-row[1], row[0]))[:k]


@given(SESSIONS, st.integers(2, 6), st.integers(1, 4))
def test_first_steps_follow_every_session(sessions, most_steps, width):
    steps = first_steps(sessions, most_steps, width)
    assert len(steps) == min(most_steps, max((len(s) + 1 for s in sessions), default=0))

    def node(session, number):
        if number < 0:
            return 0
        named = [*steps[number].pages]
        if len(session) == number:
            return len(named) + 1
        return named.index(session[number]) if session[number] in named else len(named)

    for number, step in enumerate(steps):
        arrived = [session for session in sessions if len(session) >= number]
        assert [*step.pages.items()] == best((s[number] for s in arrived if s[number:]), width)
        assert step.left == sum(len(session) == number for session in sessions)
        assert sum(step.pages.values()) + step.other + step.left == len(arrived)
        moves = {(a, b): n for a, row in enumerate(step.moves) for b, n in enumerate(row) if n}
        assert moves == Counter((node(s, number - 1), node(s, number)) for s in arrived)


@given(SESSIONS, st.integers(1, 7), st.booleans())
def test_page_counts_are_those_of_the_sessions_and_of_top_paths(sessions, k, keep_backtracks):
    counts = page_counts(sessions, k, keep_backtracks=keep_backtracks)
    firsts, lasts = ([s[end] for s in sessions if s] for end in (0, -1))
    assert [*counts.entries.items()] == best(firsts, k)
    assert [*counts.exits.items()] == best(lasts, k)
    assert [main[:2] for main in counts.main] == best((p for s in sessions for p in set(s)), k)

    def mined(**anchor):
        options = {"max_length": 4, "ties": False, "keep_backtracks": keep_backtracks}
        return [
            row[:2] for row in navmine.top_paths(sessions, ROUTES_EACH_WAY, **options, **anchor)
        ]

    for main in counts.main:
        assert (main.entries, main.exits) == (firsts.count(main.page), lasts.count(main.page))
        assert main.routes_to == mined(end=main.page)
        assert main.routes_from == mined(start=main.page)


@pytest.mark.parametrize(
    ("options", "message"), [({"steps": 1}, "steps="), ({"pages": 0}, "pages=")]
)
def test_a_flow_needs_two_steps_and_a_page(options, message):
    with pytest.raises(ValueError, match=message):
        first_steps([["a"]], **options)
