"""Frequent patterns, by FLWAP."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, Unpack

from navmine import _core
from navmine.patterns import Patterns
from navmine.query import Constraints, Page, Threshold, check_choice, pattern_query
from navmine.sessions import SessionsLike, as_sessions


def frequent_patterns(
    sessions: SessionsLike,
    min_support: Threshold | None = None,
    *,
    k: int | None = None,
    max_gap: int | None = None,
    **constraints: Unpack[Constraints],
) -> Patterns:
    """Find the pages that many sessions visit in order, with others allowed in between.

    Args:
        sessions: `Sessions`, lists of pages, a column of lists, a frame or a path.
        min_support: A number of sessions, or a share of them such as `0.01` or `"1%"`.
        k: Return only the best `k` rows, and those that tie with the last.
        max_gap: The most pages that may be skipped between two steps.
        **constraints: `kind` (`"all"`, the default, `"closed"` or `"maximal"`), `min_length`,
            `max_length`, `start`, `end`, `through`, `ties` and `max_patterns`.

    >>> sessions = [["home", "search", "cart"], ["home", "help", "cart"], ["home"]]
    >>> list(frequent_patterns(sessions, 2, min_length=2))
    [Pattern(pages=('home', 'cart'), support=2, error=0)]
    """
    sessions = as_sessions(sessions)
    query = pattern_query(min_support, k, max_gap, constraints, len(sessions))
    return Patterns(_core.frequent_patterns(sessions._core, query), query, gapped=True)


class WAPTree:
    """Sessions as a first-occurrence linked WAP-tree, built once and mined at any threshold.

    Tang, Turkia and Gallivan, "Mining Web Access Patterns with First-Occurrence Linked WAP-Trees".

    >>> tree = WAPTree([list("abac"), list("abcac"), list("babac"), list("abacc")])
    >>> len(tree.mine(0.75)), tree.support(["a", "c"])
    (13, 4)
    >>> tree.first_occurrences("a")
    [(('a',), 3), (('b', 'a'), 1)]
    """

    def __init__(self, sessions: SessionsLike) -> None:
        self._sessions = as_sessions(sessions)
        self._core = _core.WAPTree(self._sessions._core)

    def mine(
        self,
        min_support: Threshold | None = None,
        *,
        k: int | None = None,
        max_gap: int | None = None,
        rebuild: Literal["never", "always", "adaptive"] | None = None,
        **constraints: Unpack[Constraints],
    ) -> Patterns:
        """Answer as `frequent_patterns` does.

        `rebuild` is for study and changes only the speed: it keeps to trees, and says when a
        projection gets one of its own. The paper's way is `"always"`.
        """
        if rebuild is not None:
            check_choice(rebuild, "rebuild", ("never", "always", "adaptive"))
        query = pattern_query(min_support, k, max_gap, constraints, len(self))
        return Patterns(self._core.mine(query, rebuild), query, gapped=True)

    def support(self, pages: Sequence[Page]) -> int:
        """Return the number of sessions that contain `pages` in order."""
        return self._core.support(pages)

    def first_occurrences(self, page: Page) -> list[tuple[tuple[Page, ...], int]]:
        """Return the nodes for `page` with none above them, as (pages from the root, count)."""
        return self._core.first_occurrences(page)

    def project(self, page: Page) -> WAPTree:
        """Return the tree of what follows the first `page` in each session that has it."""
        return WAPTree(self._core.project(page))

    def __len__(self) -> int:
        return len(self._sessions)

    def __repr__(self) -> str:
        return f"<WAPTree: {len(self):,} sessions>"

    def __reduce__(self) -> tuple[type[WAPTree], tuple[SessionsLike]]:
        return WAPTree, (self._sessions,)
