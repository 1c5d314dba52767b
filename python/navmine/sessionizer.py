"""`Sessionizer`: from a live stream of clicks to sessions."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any, Unpack

from navmine import _core
from navmine.account import Report, report_of
from navmine.query import Page
from navmine.reading.options import ClickOptions, checked, compile_rules
from navmine.sessions import Sessions
from navmine.units import parse_duration, parse_size

Moment = float | datetime | str


class Sessionizer:
    """Turns interleaved clicks into sessions, and hands each back once it has ended.

    While no click is more than `lateness` behind the newest, the sessions are those that `read`
    makes of the same clicks. A later one is dropped and counted in `.late`. Past `memory`, the
    longest idle sessions are ended early and counted in `.evicted`. The other options are those
    of `read` that concern pages and reloads.

    >>> clicks = Sessionizer(timeout="30m", lateness="5m")
    >>> list(clicks.push_many(["ann", "bob", "ann"], [0, 10, 20], ["/", "/help", "/cart"]))
    []
    >>> list(clicks.push("bob", 3600, "/"))
    [('/help',), ('/', '/cart')]
    >>> list(clicks.flush())
    [('/',)]
    """

    def __init__(
        self,
        timeout: str | float | timedelta = "30m",
        lateness: str | float | timedelta = "5m",
        *,
        memory: str | int = "256MB",
        **options: Unpack[ClickOptions],
    ) -> None:
        settings = checked(options, ClickOptions.__annotations__) | checked({"timeout": timeout})
        self._start(settings, parse_duration(lateness, "lateness"), parse_size(memory, "memory"))

    def _start(self, settings: dict[str, object], lateness: int, memory: int) -> None:
        self._arguments = (settings, lateness, memory)
        self._core = _core.Sessionizer(compile_rules(settings), lateness, memory)
        self._nothing = Sessions()

    def push(self, visitor: object, time: Moment, page: Page) -> Sessions:
        """Take one click, and return the sessions that have ended.

        `time` is an epoch, a `datetime` or text, as `read` takes them.
        """
        return self._ended(self._core.push([visitor], [time], [page]))

    def push_many(
        self, visitors: Iterable[object], times: Iterable[Moment], pages: Iterable[Page]
    ) -> Sessions:
        """Take clicks as three lists or columns, and return the sessions that have ended."""
        columns = _column(visitors, "visitors"), _column(times, "times"), _column(pages, "pages")
        return self._ended(self._core.push(*columns))

    def flush(self) -> Sessions:
        """End all open sessions, and return them."""
        return self._ended(self._core.flush())

    @property
    def report(self) -> Report:
        """The account of all clicks so far. Those in open sessions count as kept."""
        return report_of(self._core.account())

    @property
    def open(self) -> int:
        """The number of visitors whose sessions have not ended."""
        return self._core.open

    @property
    def late(self) -> int:
        """The number of clicks that came more than `lateness` behind the newest."""
        return self.report.dropped.get("late", 0)

    @property
    def evicted(self) -> int:
        """The number of sessions that were ended early to stay within `memory`."""
        return self._core.evicted

    def __repr__(self) -> str:
        return f"<Sessionizer: {self.open:,} open, {self.report}>"

    def __getstate__(self) -> tuple[tuple[dict[str, object], int, int], bytes]:
        return self._arguments, self._core.state()

    def __setstate__(self, state: tuple[tuple[dict[str, object], int, int], bytes]) -> None:
        self._start(*state[0])
        self._core.restore(state[1])

    def _ended(self, sessions: _core.Sessions | None) -> Sessions:
        return self._nothing if sessions is None else Sessions(sessions)


def _column(values: Any, name: str) -> object:
    """Return a list, or something with an Arrow stream."""
    if isinstance(values, str | bytes) or not hasattr(values, "__iter__"):
        raise TypeError(f"{name} is a list or a column, not {values!r}; push takes one click")
    kind = getattr(getattr(values, "dtype", None), "kind", None)
    if hasattr(values, "__arrow_c_stream__") and not (kind == "O" and values.dtype == object):
        return values
    if hasattr(values, "__arrow_c_array__"):
        from arro3.core import ChunkedArray

        return ChunkedArray(values)
    if kind is not None and kind != "M":  # NumPy makes bare numbers of its finest times
        return values.tolist()
    return values if isinstance(values, list) else [*values]
