"""The account of a reading: every row is kept or counted under one reason."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from navmine.text import counted


class Reason(NamedTuple):
    """Why a row is dropped."""

    after_count: str
    label: str
    options: str
    """Those that change it."""


# By the keys of `Report.dropped`.
REASONS = {
    "unreadable": Reason("unreadable", "Unreadable", "format= or log_format="),
    "method": Reason("with another method", "Other methods, such as POST", "methods="),
    "status": Reason("with another status", "Redirects, errors and other statuses", "statuses="),
    "no_page": Reason("with no page", "No page", "page="),
    "assets": Reason("assets", "Images, scripts, feeds and other assets", "keep_assets=True"),
    "excluded": Reason("excluded", "Excluded on request", "include= or exclude="),
    "bots": Reason("from bots", "Bots and health checks", "keep_bots=True"),
    "no_visitor": Reason("with no visitor", "No visitor", "visitor="),
    "no_time": Reason("with no time or order", "No time or order", "time= or order="),
    "late": Reason("late", "Late", "lateness="),
    "reloads": Reason("reloads", "Reloads of the same page", "keep_reloads=True"),
}

PROXY_NOTE = (
    "every click comes from one address, probably that of a proxy, so visitors run together; "
    "log the forwarded address and describe the line with log_format=, "
    "or name another field with visitor="
)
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
        reasons = [f"{count:,} {REASONS[why].after_count}" for why, count in self._by_count()]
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
            f"{count:,} {REASONS[reason].after_count} (see {REASONS[reason].options})"
            for reason, count in dropped.items()
        ]
        notes.append(f"no page view is left, as every row was dropped: {', '.join(causes)}")
    is_crowd = (facts.get("visitors") or 0) >= _PROXY_VISITORS or facts["kept"] >= _PROXY_VIEWS
    if facts.get("has_one_address") and is_crowd:
        notes.append(PROXY_NOTE)
    return notes


def _moment(microseconds: int) -> datetime:
    try:
        return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(microseconds=microseconds)
    except OverflowError:
        return (datetime.max if microseconds > 0 else datetime.min).replace(tzinfo=UTC)
