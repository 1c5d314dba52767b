"""A `TKPForest` that is exact, since it forgets nothing, or else is the paper's."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime
from fractions import Fraction
from typing import Any, Unpack

from navmine.query import Constraints, Page, path_query
from navmine.reference.answers import Answer, Pages, contains_path, select
from navmine.reference.dsm_tkp import PaperForest
from navmine.reference.history import History, Moment
from navmine.reference.paths import checked, forward_paths, units_of
from navmine.sessions import Sessions, SessionsLike, as_sessions, open_source
from navmine.settings import forest_settings
from navmine.units import parse_time

Time = float | datetime

_EQUAL_WITHIN = 1e-9


class TKPForest:
    """It takes the arguments of `navmine.TKPForest`, but `memory` bounds nothing."""

    def __init__(self, k: int = 10, **settings: Any) -> None:
        self._settings = forest_settings(k, **settings)
        self._history = History(self._settings)
        self._paper: PaperForest | None = None
        if self._settings.maintenance == "paper":
            self._paper = PaperForest(k, self._settings.maintain_every)
        self._page_types: set[type] = set()
        self._counts: tuple[Mapping[Pages, float], float] | None = None

    def update(self, session: Iterable[Page], time: Time | None = None) -> None:
        pages = checked(session)
        when = self._microseconds(time) if self._settings.by_time else None
        self._admit(set(map(type, pages)))
        if self._paper:
            for path in forward_paths(pages):
                self._paper.insert(path)
        else:
            self._history.add(pages, when)

    def update_many(self, sessions: SessionsLike, times: Iterable[Time] | None = None) -> None:
        source = open_source(sessions)
        if hasattr(source, "__arrow_c_stream__"):
            source = as_sessions(source)
        if times is None and isinstance(source, Sessions):
            times = [end / 1e6 for end in source._core.times()[1]] or None
        if times is None:
            for session in source:
                self.update(session)
            return
        source, times = list(source), list(times)
        if len(source) != len(times):
            raise ValueError(f"times= has {len(times)} times for {len(source)} sessions")
        for session, time in zip(source, times, strict=True):
            self.update(session, time)

    def maintain(self) -> None:
        if self._paper:
            self._paper.maintain()
            self._counts = None

    def merge(self, other: TKPForest) -> None:
        ours, theirs = self._settings, other._settings
        free = {"k": ours.k, "memory": ours.memory, "maintain_every": ours.maintain_every}
        if theirs._replace(**free) != ours:  # type: ignore[arg-type]
            raise ValueError("forests that count different things cannot be merged")
        if self._paper or (not ours.by_time and (ours.window or ours.half_life)):
            raise ValueError(
                "the paper's forests, and those that forget by count, cannot be merged"
            )
        self._admit(other._page_types)
        self._history.merge(other._history)

    def top(self, k: int | None = None, **constraints: Unpack[Constraints]) -> Answer:
        query = path_query(self._settings.k if k is None else k, constraints)
        supports, total = self._count()
        answer = select(supports, query, contains_path)
        answer.total, answer.unit, answer.span = total, self._settings.unit, self.span
        answer.exact = not self._settings.half_life
        if self._paper and self._paper.has_deleted:
            answer[:] = [row._replace(error=None) for row in answer]
            answer.exact, answer.missed = False, None
        return answer

    def bounds(self, path: Iterable[Page]) -> tuple[float, float]:
        supports, total = self._count()
        support = supports.get(checked(path), 0)
        return support, total if self._paper and self._paper.has_deleted else support

    def kr_list(self) -> dict[Page, int]:
        return dict(self._papers_forest().kr_list)

    def lp_tree(self, page: Page) -> dict[Pages, int]:
        return dict(self._papers_forest().lp_trees.get(page, {}))

    @property
    def total(self) -> float:
        return self._count()[1]

    @property
    def late(self) -> int:
        return self._history.settled().late

    @property
    def span(self) -> tuple[float, float] | None:
        return self._history.settled().span()

    def _count(self) -> tuple[Mapping[Pages, float], float]:
        """Return every path's support and the total. They are kept until the next change."""
        if self._counts is None and self._paper:
            self._counts = self._paper.supports(), self._paper.total
        if self._counts is None:
            supports: dict[Pages, float] = defaultdict(int)
            total: float = 0
            for weight, session in self._history.settled().weighted():
                for paths in units_of(session, self._settings.unit, self._settings.keep_backtracks):
                    total += weight
                    for path in paths:
                        supports[path] += weight
            self._counts = _evened(supports) if self._settings.half_life else supports, total
        return self._counts

    def _microseconds(self, time: Time | None) -> Moment:
        if time is None:
            raise ValueError("a window or half-life of time needs each session's time=")
        whole = parse_time(time)
        # Under a short half-life, rounding to a microsecond would move a weight by over 1e-9.
        if self._settings.half_life and isinstance(time, float):
            return Fraction(time) * 1_000_000
        return whole

    def _admit(self, page_types: set[type]) -> None:
        if len(self._page_types | page_types) > 1:
            raise TypeError("the pages of one forest are all str or all int")
        self._page_types |= page_types
        self._counts = None

    def _papers_forest(self) -> PaperForest:
        if self._paper is None:
            raise ValueError('only maintenance="paper" has a KR-list and LP-trees to show')
        return self._paper


def _evened(supports: dict[Pages, float]) -> dict[Pages, float]:
    """Make decayed supports that differ only by rounding equal, and drop those that are gone."""
    evened, level = {}, 0.0
    for path, support in sorted(supports.items(), key=lambda row: row[1]):
        if not math.isclose(support, level, rel_tol=_EQUAL_WITHIN):
            level = support
        if level:
            evened[path] = level
    return evened
