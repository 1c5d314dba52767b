"""Which sessions a stream's answer covers, and how heavily. It simply keeps them all."""

from __future__ import annotations

from copy import copy
from fractions import Fraction

from navmine.reference.answers import Pages
from navmine.settings import Settings

Moment = int | Fraction

_SECOND = 1_000_000
_DAY = 86_400 * _SECOND
_BELIEVABLE_PAUSE = 180 * _DAY


class History:
    """Sessions with their times: microseconds, or else their numbers in the stream."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.counted: list[tuple[Moment, Pages]] = []
        self.newest: Moment | None = None
        self.late = 0
        self.held: tuple[Moment, Pages] | None = None
        # A time this far from the newest is believed only if the next session agrees with it.
        self.leap = max(_DAY, 10 * (settings.window or settings.half_life or 0))

    def add(self, session: Pages, time: Moment | None) -> None:
        if time is None:
            self._count(len(self.counted), session)
            return
        if self.held:
            held_time, held_session = self.held
            self.held = None
            side = self._side(held_time)
            agrees = -self.leap < time - held_time < self.leap or (side > 0 and time > held_time)
            if self._side(time) != side or not agrees:
                self.late += 1
            elif side > 0:
                self._count(held_time, held_session)
            else:  # It was the lone first session whose time was wild.
                self.counted, self.newest, self.late = [], None, self.late + 1
                self._count(held_time, held_session)
        if self._side(time):
            self.held = (time, session)
        else:
            self._count(time, session)

    def merge(self, other: History) -> None:
        other = other.settled()
        self.counted = self.counted + other.counted
        self.newest = max((time for time, _ in self.counted), default=None)
        self.late += other.late

    def settled(self) -> History:
        """Return the history as answers see it, with a guess about any session that is held."""
        if self.held is None or self.newest is None:
            return self
        history = copy(self)
        history.counted, history.held = list(self.counted), None
        if 0 < self.held[0] - self.newest < _BELIEVABLE_PAUSE:
            history._count(*self.held)
        else:
            history.late += 1
        return history

    def weighted(self) -> list[tuple[float, Pages]]:
        """Return the sessions that are covered, each with its weight."""
        if half_life := self.settings.half_life:
            newest = self.newest or 0
            return [
                (2 ** float((time - newest) / half_life), pages) for time, pages in self.counted
            ]
        window = self._window()
        return [(1, pages) for time, pages in self.counted if not window or time >= window[0]]

    def span(self) -> tuple[float, float] | None:
        if not (window := self._window()):
            return None
        start, stop = window
        if self.settings.by_time:
            return start / _SECOND, stop / _SECOND
        return max(start, 0), len(self.counted)

    def _window(self) -> tuple[int, int] | None:
        window, step = self.settings.window, self.settings.step
        if window is None or step is None or self.newest is None:
            return None
        stop = (self.newest // step + 1) * step
        return stop - window, stop

    def _count(self, time: Moment, session: Pages) -> None:
        if (window := self._window()) and time < window[0]:
            self.late += 1
        else:
            self.counted.append((time, session))
            self.newest = time if self.newest is None else max(self.newest, time)

    def _side(self, time: Moment) -> int:
        """Return 1 for a time that is suspiciously far ahead, -1 for one far behind, and else 0."""
        if self.newest is None:
            return 0
        if time - self.newest >= self.leap:
            return 1
        return -1 if self.newest - time >= self.leap and len(self.counted) == 1 else 0
