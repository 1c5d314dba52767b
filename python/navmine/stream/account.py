"""What a stream tells on stderr, besides its answers."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from navmine.account import report_of
from navmine.text import counted

if TYPE_CHECKING:
    from navmine.stream.engine import Stream

# Each count of something that was left out or cut short: what it counts, and what to do.
_LOSSES = {
    "late": (
        "click",
        "came too late to count; see lateness=, or use `navmine paths`, which takes any order",
    ),
    "evicted": ("session", "ended early, for want of room among the open ones (session_memory=)"),
    "oversized": ("session", "left out, being too long for the forest (memory=)"),
    "too_old": ("session", "left out, being too old for the window or having a wild time"),
}


class Teller:
    """Tells each kind of trouble when it arises, when it has doubled, and at the end."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._before = stream.before | {"too_old": stream.forest.late}
        self._told = dict.fromkeys(_LOSSES, 0)
        self._notes: set[str] = set()

    def news(self, *, is_last: bool = False) -> list[str]:
        facts: dict[str, Any] = self._stream.facts() | {"too_old": self._stream.forest.late}
        news = []
        for name, (noun, what) in _LOSSES.items():
            count = facts[name] - self._before[name]
            if count > self._told[name] * (1 if is_last else 2):
                self._told[name] = count
                news.append(f"{counted(count, noun)} {what}")
        # The closing account has these. Until then each is told once, whatever its numbers.
        for note in () if is_last else report_of(facts).notes:
            if (kind := note.split()[0]) not in self._notes:
                self._notes.add(kind)
                news.append(note)
        return news


def status(stream: Stream) -> str:
    """Return the line under a table."""
    sessions = counted(stream.open_sessions(), "session")
    return f"{sessions} still open, not yet counted; {counted(stream.facts()['rows'], 'row')} read"
