"""The account of a reading: every row is kept or counted under one reason."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from navmine.text import counted

# For each key of `Report.dropped`: how it reads after a count, and the option that changes it.
REASONS = {
    "unreadable": ("unreadable", "format= or log_format="),
    "method": ("with another method", "methods="),
    "status": ("with another status", "statuses="),
    "no_page": ("with no page", "page="),
    "assets": ("assets", "keep_assets=True"),
    "excluded": ("excluded", "include= or exclude="),
    "bots": ("from bots", "keep_bots=True"),
    "no_visitor": ("with no visitor", "visitor="),
    "no_time": ("with no time or order", "time= or order="),
    "late": ("late", "lateness="),
    "reloads": ("reloads", "keep_reloads=True"),
}

# One address with this many agents, or this many page views, is hardly one household.
_PROXY_VISITORS = 3
_PROXY_VIEWS = 50


@dataclass(frozen=True)
class Report:
    """What became of the rows that were read: `rows == kept + sum(dropped.values())`.

    A row is a line of a log, a row of a table, or a whole session where those were given.
    """

    rows: int
    kept: int
    dropped: dict[str, int] = field(default_factory=dict)
    visitors: int | None = None
    """How many distinct visitors have a click, if the input tells them."""
    period: tuple[datetime, datetime] | None = None
    """The times of the first and the last click, in UTC."""
    columns: dict[str, str] = field(default_factory=dict)
    """For a table, the column that was taken for each of `visitor`, `time`, `page` and so on."""
    first_unreadable: str | None = None
    """The file and line of the first unreadable row, and what is wrong with it."""
    notes: tuple[str, ...] = ()
    """What may make the result other than was meant, each with the option that mends it."""

    def __str__(self) -> str:
        text = f"{counted(self.rows, 'row')} read: {self.kept:,} kept"
        reasons = [f"{count:,} {REASONS[reason][0]}" for reason, count in self._by_count()]
        return (
            f"{text}, {self.rows - self.kept:,} dropped ({', '.join(reasons)})" if reasons else text
        )

    def _by_count(self) -> list[tuple[str, int]]:
        return sorted(self.dropped.items(), key=lambda item: -item[1])


def report_of(facts: Mapping[str, Any], notes: tuple[str, ...] = ()) -> Report:
    """Make the report for what the core has counted."""
    period = facts.get("period")
    return Report(
        rows=facts["rows"],
        kept=facts["kept"],
        dropped=facts["dropped"],
        visitors=facts.get("visitors"),
        period=period and (_moment(period[0]), _moment(period[1])),
        columns=facts.get("columns", {}),
        first_unreadable=facts["first_unreadable"],
        notes=(*notes, *_notes(facts)),
    )


def _notes(facts: Mapping[str, Any]) -> list[str]:
    notes, dropped = [], facts["dropped"]
    if first := facts["first_unreadable"]:
        notes.append(
            f"skipped {counted(dropped['unreadable'], 'unreadable row')}; the first: {first}"
        )
    if facts["rows"] and not facts["kept"]:
        causes = [
            f"{count:,} {REASONS[reason][0]} (see {REASONS[reason][1]})"
            for reason, count in dropped.items()
        ]
        notes.append(f"no page view is left, as every row was dropped: {', '.join(causes)}")
    is_crowd = (facts.get("visitors") or 0) >= _PROXY_VISITORS or facts["kept"] >= _PROXY_VIEWS
    if facts.get("has_one_address") and is_crowd:
        notes.append(
            "every click comes from one address, probably that of a proxy, so visitors run "
            "together; log the forwarded address and describe the line with log_format=, "
            "or name another field with visitor="
        )
    return notes


def _moment(microseconds: int) -> datetime:
    try:
        return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(microseconds=microseconds)
    except OverflowError:
        return (datetime.max if microseconds > 0 else datetime.min).replace(tzinfo=UTC)
