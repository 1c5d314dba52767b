"""What a report says, as the data that its script lays out.

Only counts and page names go in. The account's notes, column names and first unreadable line may
quote a file, and so a visitor, and are left out.
"""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from navmine import table
from navmine.account import PROXY_NOTE, REASONS, Report
from navmine.patterns import Patterns
from navmine.query import Constraints, Page, Threshold, Unit
from navmine.report import counts, figures
from navmine.report.labels import name, share
from navmine.sessions import Sessions, SessionsLike, as_sessions
from navmine.text import counted, figure
from navmine.tkp import TKPForest, top_paths
from navmine.wap import frequent_patterns

Data = dict[str, Any]

_LONGEST_ROUTE = 24
_ANCHORS = {"start": "start at", "end": "end at", "through": "pass through"}


class Question(NamedTuple):
    """The options of a report's rankings."""

    k: int
    unit: Unit | None
    keep_backtracks: bool
    min_support: Threshold | None
    max_gap: int | None
    constraints: Constraints

    def check(self) -> None:
        """Fail now on a wrong call, and not after a long read."""
        self.paths(Sessions())
        self.patterns(Sessions())

    def paths(self, source: Sessions | TKPForest) -> Patterns:
        shape: Constraints = {"ties": False, **self.constraints}
        if isinstance(source, TKPForest):
            return source.top(self.k, **shape)
        unit = self.unit or "session"
        return top_paths(source, self.k, unit=unit, keep_backtracks=self.keep_backtracks, **shape)

    def patterns(self, sessions: Sessions) -> Patterns:
        shortest = 1 if self.constraints.get("max_length") == 1 else 2
        shape: Constraints = {"kind": "closed", "min_length": shortest, "ties": False}
        shape |= self.constraints
        return frequent_patterns(
            sessions, self.min_support, k=self.k, max_gap=self.max_gap, **shape
        )


def describe(source: SessionsLike | TKPForest, question: Question) -> Data:
    """Count all that the report shows."""
    if isinstance(source, TKPForest):
        return _of_forest(source, question)
    return _of_sessions(as_sessions(source), question)


def _of_sessions(sessions: Sessions, question: Question) -> Data:
    report, total = sessions.report, len(sessions)
    tiles = {
        "session": total,
        "visitor": report.visitors,
        "page view": sessions.clicks,
        "distinct page": len(sessions.pages),
    }
    data: Data = {
        "period": report.period and _period(*report.period),
        "tiles": _tiles(tiles),
        "warnings": [],
        "sections": {"account": _account(report)},
    }
    if PROXY_NOTE in report.notes:
        data["warnings"].append(
            "Every click came from one address, probably a proxy's, so visitors may run together."
        )
    if not sessions.clicks:
        data["warnings"].append("The input holds no page view, so there is no route to show.")
        return data

    pages = counts.page_counts(sessions, question.k, keep_backtracks=question.keep_backtracks)
    steps = counts.first_steps(sessions)
    begun = total - steps[0].left
    data["sections"] |= {
        "flow": _flow(steps, total),
        "paths": _paths(question.paths(sessions), question, question.keep_backtracks),
        "patterns": _patterns(question.patterns(sessions), question),
        "entries": _ends(pages.entries, begun, "began"),
        "exits": _ends(pages.exits, begun, "ended"),
        "explorer": _explorer(pages.main, sessions, question),
    }
    return data


def _of_forest(forest: TKPForest, question: Question) -> Data:
    settings = forest.settings
    unfit = {
        "unit": question.unit not in (None, settings.unit),
        "keep_backtracks": question.keep_backtracks and not settings.keep_backtracks,
        "min_support": question.min_support is not None,
        "max_gap": question.max_gap is not None,
    }
    if given := [f"{option}=" for option, is_unfit in unfit.items() if is_unfit]:
        raise ValueError(
            f"a snapshot holds only paths, which are counted already; leave out {', '.join(given)}"
        )
    paths = question.paths(forest)
    section = _paths(paths, question, settings.keep_backtracks)
    doubts = [note for note in table.notes(paths, len(paths)) if "tied" not in note]
    section["notes"] = [note for note in section["notes"] if note not in doubts]
    if any("upper" in row for row in section["rows"]):
        section["about"] += (
            " The stream was counted in limited memory, so each true count lies between two "
            "bounds. The pale end of a bar is the uncertain part."
        )
    elif paths.exact:
        section["notes"].append("These counts are exact.")
    unit = settings.unit.replace("_", " ")
    tiles = {
        f"weighted {unit}" if settings.half_life else unit: paths.total,
        "late session": forest.late or None,
    }
    return {
        "period": f"From a snapshot of a stream. {section['notes'].pop(0)}",
        "tiles": _tiles(tiles),
        "warnings": doubts,
        "sections": {"paths": section},
    }


def _tiles(numbers: dict[str, Any]) -> list[list[str]]:
    return [counted(n, noun).split(" ", 1) for noun, n in numbers.items() if n is not None]


def _period(first: datetime, last: datetime) -> str:
    start, end = (f"{time.day} {time:%b %Y, %H:%M}" for time in (first, last))
    if first.date() == last.date():
        return f"{start} UTC" if start == end else f"{start} to {last:%H:%M} UTC"
    return f"{start} to {end} UTC"


def _account(report: Report) -> Data:
    def row(label: str, count: int, tone: str) -> Data:
        return {"label": label, "tone": tone, **_amount(count, report.rows)}

    dropped = sorted(report.dropped.items(), key=lambda item: -item[1])
    return {
        "about": f"Of {counted(report.rows, 'row')} read, {report.kept:,} "
        f"{'was' if report.kept == 1 else 'were'} kept and {report.rows - report.kept:,} dropped.",
        "columns": ["What became of them", "Rows"],
        "rows": [
            row("Kept", report.kept, "plain"),
            *(row(REASONS[reason].label, count, "other") for reason, count in dropped),
        ],
    }


def _flow(steps: Sequence[counts.Step], total: int) -> Data:
    gone, sums = 0, []
    for step in steps:
        sums.append([sum(step.pages.values()), step.other, step.left, gone, total])
        gone += step.left
    labels = ["Pages named above", figures.OTHER, figures.LEFT, "Left earlier", "All sessions"]
    return {
        "figure": figures.flow_figure(steps),
        "steps": [figures.step_title(number) for number in range(len(steps))],
        "sums": [[label, *map(figure, row)] for label, *row in zip(labels, *sums, strict=True)],
    }


def _paths(paths: Patterns, question: Question, keep_backtracks: bool) -> Data:
    if paths.unit == "forward_path":
        about = (
            "Each row counts the forward paths that go through these pages one right after "
            "another. A session begins a new forward path whenever it steps back."
        )
    else:
        about = (
            "Each row counts the sessions that went through these pages one right after another, "
            + _steps_back(keep_backtracks)
        )
    return _ranking(paths, question, about, "Path")


def _steps_back(keep_backtracks: bool) -> str:
    return f"{'with' if keep_backtracks else 'leaving out'} steps back to an earlier page."


def _patterns(patterns: Patterns, question: Question) -> Data:
    gap = patterns.max_gap
    between = "any" if gap is None else f"at most {gap:,}" if gap else "no"
    about = (
        f"Each row counts the sessions that saw these pages in this order, with {between} other "
        f"page{'' if gap == 1 else 's'} in between."
    )
    return _ranking(patterns, question, about, "Pattern")


def _ranking(found: Patterns, question: Question, about: str, noun: str) -> Data:
    # The report explains its arrows in a legend.
    notes = [note for note in table.notes(found, len(found)) if table.LATER not in note]
    if found and found.kind == "closed":
        notes.append(f"A {noun.lower()} is left out if a longer one has it, with the same count.")
    return {
        "about": about + _limits(question.constraints),
        "columns": [noun, f"{found.unit.replace('_', ' ').capitalize()}s"],
        "later": table.arrow(found) == table.LATER,
        "rows": [_route(row.pages, row.support, found.total, row.error) for row in found],
        "empty": f"No {noun.lower()} was found.",
        "notes": [f"{table.heading(found)}.", *notes],
    }


def _limits(constraints: Constraints) -> str:
    given: Data = {option: value for option, value in constraints.items() if value is not None}
    limits = [f"{words} {name(given[a])}" for a, words in _ANCHORS.items() if a in given]
    for option, words in (("min_length", "at least"), ("max_length", "at most")):
        if option in given:
            limits.append(f"have {words} {counted(given[option], 'page')}")
    return f" Only routes that {' and '.join(limits)} are listed." if limits else ""


def _ends(pages: dict[Page, int], total: int, verb: str) -> Data:
    rest = total - sum(pages.values())
    return {
        "about": f"Where each of {counted(total, 'session')} {verb}.",
        "columns": ["Page", "Sessions"],
        "rows": [_route([page], count, total) for page, count in pages.items()],
        "rest": rest and {"label": figures.OTHER, "tone": "other", **_amount(rest, total)},
    }


def _explorer(main: list[counts.MainPage], sessions: Sessions, question: Question) -> Data:
    def view(page: counts.MainPage) -> Data:
        return {
            "name": name(page.page),
            "sessions": _amount(page.sessions, len(sessions)),
            "entries": _amount(page.entries, page.sessions),
            "exits": _amount(page.exits, page.sessions),
            "to": [_route(*route, page.sessions) for route in page.routes_to],
            "from": [_route(*route, page.sessions) for route in page.routes_from],
        }

    which = "any page" if len(main) == len(sessions.pages) else f"one of the top {len(main)} pages"
    return {
        "about": f"Pick {which} to see its main routes, of up to four pages. Each row counts the "
        f"sessions that took the route, {_steps_back(question.keep_backtracks)} "
        "Shares are of the sessions that saw the page.",
        "pages": [view(page) for page in main],
    }


def _route(pages: Sequence[Page], count: float, total: float, error: float | None = 0) -> Data:
    """A row. In a very long route, a number stands for the pages in the middle."""
    half = _LONGEST_ROUTE // 2
    steps: list[str | int]
    if len(pages) > _LONGEST_ROUTE + 1:
        steps = [*map(name, pages[:half]), len(pages) - 2 * half, *map(name, pages[-half:])]
    else:
        steps = [*map(name, pages)]
    row = {"pages": steps, **_amount(count, total)}
    if error and figure(count + error) != figure(count):
        row["upper"] = _amount(count + error, total)
    return row


def _amount(count: float, total: float) -> Data:
    return {"value": count, "text": figure(count), "share": share(count, total)}
