"""Matching `--start`, `--end` and `--through`, which are always text, with the data's pages."""

from __future__ import annotations

import re
from collections.abc import Collection
from itertools import islice
from typing import TYPE_CHECKING, Any

from navmine.cli.failures import warn

if TYPE_CHECKING:
    from navmine import Sessions, TKPForest

_ANCHORS = ("start", "end", "through")
_PAGES_COMPARED = 20_000


def anchored_in_sessions(query: dict[str, Any], sessions: Sessions) -> dict[str, Any]:
    """Return the query with anchors of the pages' type, and explain any that names no page."""
    if not _given(query):
        return query
    pages = sessions.pages
    query = _typed_like(next(iter(pages), ""), query)
    for name, page in _given(query).items():
        if page not in pages:
            similar = ", ".join(map(repr, _similar(str(page), pages)))
            advice = f". Did you mean {similar}?" if similar else ""
            warn(f"--{name} {page!r} names no page in the sessions that were read{advice}")
    return query


def anchored_in_forest(query: dict[str, Any], forest: TKPForest) -> dict[str, Any]:
    """Do the same for a forest, which knows only the pages that it tracks."""
    query = typed_like_forest(query, forest)
    for name, page in _given(query).items():
        if not forest.bounds([page])[0]:
            warn(f"--{name} {page!r} names no page that the forest tracks")
    return query


def typed_like_forest(query: dict[str, Any], forest: TKPForest) -> dict[str, Any]:
    """Return the query with anchors of the pages' type."""
    if not _given(query):
        return query
    busiest = forest.top(k=1, kind="all", min_length=1, max_length=1, ties=False)
    return _typed_like(busiest[0].pages[0] if busiest else "", query)


def _given(query: dict[str, Any]) -> dict[str, Any]:
    return {name: query[name] for name in _ANCHORS if name in query}


def _typed_like(sample: str | int, query: dict[str, Any]) -> dict[str, Any]:
    if isinstance(sample, str):
        return query
    numbers = {n: int(text) for n, text in _given(query).items() if re.fullmatch(r"-?\d+", text)}
    return query | {name: page for name, page in numbers.items() if -(2**63) <= page < 2**63}


def _similar(anchor: str, pages: Collection[str | int]) -> list[str]:
    """Find the pages that an anchor may mean: cleaned up as URLs are, or else misspelt."""
    from difflib import get_close_matches

    def bare(url: str) -> str:
        return re.sub(r"^\w+://(www\.)?|[?#].*", "", url).strip("/").lower()

    wanted = bare(anchor)
    forms = {wanted, wanted.partition("/")[2] or wanted}
    names = [page for page in pages if isinstance(page, str)]
    same = (n for n in names if bare(n) in forms or bare(n).partition("/")[2] == wanted != "")
    return list(islice(same, 3)) or get_close_matches(anchor, names[:_PAGES_COMPARED], cutoff=0.7)
