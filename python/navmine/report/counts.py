"""The report's numbers that are no miner's answer: first steps, entries, exits and main pages."""

from __future__ import annotations

from typing import NamedTuple

from navmine import _core
from navmine.query import Page, whole_number
from navmine.sessions import SessionsLike, as_sessions

STEPS = 4
PAGES_PER_STEP = 7
ROUTES_EACH_WAY = 6

Route = tuple[tuple[Page, ...], int]
"""Pages, and the sessions that take them."""


class Step(NamedTuple):
    """Where the sessions that got as far as the step before are now.

    `moves[source][target]` counts sessions. The targets are `pages`, then `other`, then `left`; the
    sources are the `pages` and `other` of the step before. The first step has one source: all.
    """

    pages: dict[Page, int]
    other: int
    left: int
    moves: list[list[int]]


class MainPage(NamedTuple):
    """A page, the sessions that visit it, begin at it and end at it, and the routes around it."""

    page: Page
    sessions: int
    entries: int
    exits: int
    routes_to: list[Route]
    routes_from: list[Route]


class PageCounts(NamedTuple):
    """The pages that most sessions begin at, end at and visit, best first."""

    entries: dict[Page, int]
    exits: dict[Page, int]
    main: list[MainPage]


def first_steps(
    sessions: SessionsLike, steps: int = STEPS, pages: int = PAGES_PER_STEP
) -> list[Step]:
    """Follow sessions, just as they are, for `steps` clicks. Each step names its top `pages`.

    >>> first_steps([["a", "b"], ["a", "c"], ["a"]], pages=1)[1]
    Step(pages={'b': 1}, other=1, left=1, moves=[[1, 1, 1], [0, 0, 0]])
    """
    steps, pages = whole_number(steps, "steps", 2), whole_number(pages, "pages", 1)
    found = []
    for named, moves in _core.first_steps(as_sessions(sessions)._core, steps, pages):
        *counts, other, left = map(sum, zip(*moves, strict=True))
        found.append(Step(dict(zip(named, counts, strict=True)), other, left, moves))
    return found


def page_counts(sessions: SessionsLike, k: int, *, keep_backtracks: bool = False) -> PageCounts:
    """Find the top `k` entry pages, exit pages and pages by sessions.

    A main page's routes are the first rows of `top_paths` with `max_length=4` and that page as
    `end` or `start`.

    >>> page_counts([["a", "b"], ["a"]], 1).main[0].routes_from
    [(('a', 'b'), 1)]
    """
    entries, exits, main = _core.page_counts(
        as_sessions(sessions)._core, whole_number(k, "k", 1), ROUTES_EACH_WAY, bool(keep_backtracks)
    )
    return PageCounts(dict(entries), dict(exits), [MainPage(*page) for page in main])
