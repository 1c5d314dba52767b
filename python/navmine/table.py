"""An answer as a table: for terminals and pipes, `repr` and notebooks."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING

from navmine.text import counted, figure, printable

if TYPE_CHECKING:
    from navmine.patterns import Pattern, Patterns

NEXT = "→"
LATER = "⋯→"

_PREVIEW_ROWS = 20
_NARROWEST_WITH_BARS = 60
_NARROWEST_ROUTE = 16
_EIGHTHS = " ▏▎▍▌▋▊▉"
_BOLD, _DIM, _CYAN = 1, 2, 36


def format_table(patterns: Patterns) -> str:
    """Return the first rows as plain text."""
    return "\n".join(table_lines(patterns, rows=_preview_rows(patterns)))


def table_lines(
    patterns: Patterns, *, rows: int | None = None, width: int | None = None, color: bool = False
) -> Iterator[str]:
    """Yield the table line by line.

    Given a `width`, it has bars, and long routes wrap to fit. Otherwise a row is one line.
    """
    shown = len(patterns) if rows is None else min(rows, len(patterns))

    def paint(text: str, style: int) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if color else text

    def prose(text: str, style: int) -> Iterator[str]:
        lines = [[text]] if width is None else _wrap(text.split(" "), " ", width)
        return (paint(" ".join(line), style) for line in lines)

    yield from prose(heading(patterns), _BOLD)
    if shown:
        yield ""
        yield from _body(patterns, shown, width, paint)
    if remarks := notes(patterns, shown):
        yield ""
    for remark in remarks:
        yield from prose(remark, _DIM)


def format_html(patterns: Patterns) -> str:
    """Return the first rows as a notebook's table."""
    from html import escape

    def route(row: Pattern) -> str:
        # Notebooks leave <code> alone when they typeset $...$ as mathematics.
        pages = (f"<code>{escape(_name(page))}</code>" for page in row.pages)
        return f" {arrow(patterns)} ".join(pages)

    def bar(row: Pattern) -> str:
        length = 6 * row.support / (patterns[0].support or 1)
        return f'<div style="width:{length:.2f}em;height:.8em;background:#2a7ab0"></div>'

    def line(tag: str, numbers: list[str], picture: str, text: str) -> str:
        right = "".join(f'<{tag} style="text-align:right">{cell}</{tag}>' for cell in numbers)
        return (
            f'<tr>{right}<{tag}>{picture}</{tag}><{tag} style="text-align:left">{text}</{tag}></tr>'
        )

    rows = list(islice(patterns, _preview_rows(patterns)))
    titles, numbers_of = _number_columns(patterns, len(rows))
    head = line("th", titles, "", _noun(patterns))
    body = "".join(line("td", numbers_of(row), bar(row), route(row)) for row in rows)
    table = f"<table><thead>{head}</thead><tbody>{body}</tbody></table>" if rows else ""
    remarks = "".join(f"<p><small>{escape(n)}</small></p>" for n in notes(patterns, len(rows)))
    return f"<div><p><b>{escape(heading(patterns))}</b></p>{table}{remarks}</div>"


def heading(patterns: Patterns) -> str:
    """Say what was counted: the kind of row, the unit and total, the threshold and the window."""
    noun = _noun(patterns) if patterns.kind == "all" else f"{patterns.kind} {_noun(patterns)}"
    unit = patterns.unit.replace("_", " ")
    if not patterns:
        found = f"No {noun}s"
    elif patterns.k is None or len(patterns) < patterns.k:
        found = counted(len(patterns), noun)
    else:
        found = f"Top {counted(patterns.k, noun)}"
    parts = [f"{found} in {counted(patterns.total, unit)}"]
    if isinstance(patterns.total, float):
        parts.append("weighted by age")
    if patterns.min_support is not None:
        parts.append(f"with a support of at least {counted(patterns.min_support, unit)}")
    if patterns.span is not None:
        parts.append(_window(*patterns.span))
    return ", ".join(parts)


def notes(patterns: Patterns, shown: int) -> list[str]:
    """Say what a reader of the first `shown` rows must also know."""
    remarks = []
    hidden = len(patterns) - shown
    if hidden and patterns[-1].support != patterns[shown - 1].support:
        remarks.append(f"{counted(hidden, 'more row')} not shown.")
    elif hidden and not patterns.more_tied:
        remarks.append(f"{counted(hidden, 'more row')} tied with the last.")
    elif patterns.more_tied:
        remarks.append(f"More {_noun(patterns)}s are tied with the last.")

    if shown and arrow(patterns) == LATER:
        gap = patterns.max_gap
        between = "any pages" if gap is None else f"at most {counted(gap, 'page')}"
        remarks.append(f"{LATER} means later in the session, with {between} in between.")

    if shown and patterns[0].error is None:
        remarks.append("The paper's maintenance has deleted trees, so counts may be far too low.")
    elif patterns.missed and not patterns.exact:
        is_full = shown and len(patterns) >= (patterns.k or 0)
        if not is_full or patterns.missed >= patterns[-1].support:
            remarks.append(
                f"A path that is not tracked may have a support of {figure(patterns.missed)}."
            )
    return remarks


def arrow(patterns: Patterns) -> str:
    """Return the sign between two steps of a row."""
    return LATER if patterns.gapped and patterns.max_gap != 0 else NEXT


def _body(
    patterns: Patterns, shown: int, width: int | None, paint: Callable[[str, int], str]
) -> Iterator[str]:
    titles, numbers_of = _number_columns(patterns, shown)
    top = patterns[0].support or 1
    # The first row has the widest figures, but for an upper bound, which the total caps.
    widest = [figure(patterns.total) if title == "at most" else "" for title in titles]
    widths = [max(map(len, c)) for c in zip(titles, numbers_of(patterns[0]), widest, strict=True)]
    align = "".join(f"{{:>{column}}}  " for column in widths).format
    sign = arrow(patterns)
    step = f" {paint(sign, _DIM)} "
    name = cache(_name)

    if width is None:
        yield paint(align(*titles) + _noun(patterns), _DIM)
        for row in islice(patterns, shown):
            yield align(*numbers_of(row)) + step.join(map(name, row.pages))
        return

    bar_width = min(16, width // 8) if width >= _NARROWEST_WITH_BARS else 0
    indent = len(align(*titles)) + (bar_width and bar_width + 2)
    room = max(width - indent, _NARROWEST_ROUTE)
    margin = " " * (len(sign) + 1)
    yield paint(align(*titles).ljust(indent) + _noun(patterns), _DIM)
    for row in islice(patterns, shown):
        left = align(*numbers_of(row))
        if bar_width:
            left += paint(_bar(row.support / top, bar_width), _CYAN) + "  "
        lines = _wrap([name(page) for page in row.pages], f" {sign} ", room, len(margin))
        yield left + step.join(next(lines))
        for line in lines:
            lead = margin if isinstance(line[0], _Rest) else step[1:]
            yield " " * indent + lead + step.join(line)


class _Rest(str):
    """What is left of a word that was too long for one line."""


def _wrap(words: list[str], between: str, width: int, margin: int = 0) -> Iterator[list[str]]:
    """Deal words into lines of `width` terminal cells, or `margin` fewer after the first."""
    from rich.cells import cell_len, chop_cells

    line: list[str] = []
    room = width
    for word in words:
        size = cell_len(word)
        if line and len(between) + size > room:
            yield line
            line, room = [], width - margin
        if size > room:
            first, *rest = chop_cells(word, width - margin)
            *whole_lines, word = [first, *map(_Rest, rest)]
            yield from ([piece] for piece in whole_lines)
            size, room = cell_len(word), width - margin
        room -= size + (len(between) if line else 0)
        line.append(word)
    yield line


def _number_columns(
    patterns: Patterns, shown: int
) -> tuple[list[str], Callable[[Pattern], list[str]]]:
    """Return the numeric columns' titles, and a function that gives a row's cells."""
    total = patterns.total or 1

    @cache
    def cells(support: float) -> list[str]:
        share = support / total
        return [figure(support), "<0.1%" if share < 0.001 else f"{share:5.1%}"]

    def with_bound(row: Pattern) -> list[str]:
        lower, share = cells(row.support)
        return [lower, figure(row.support + (row.error or 0)), share]

    def has_error(row: Pattern) -> bool:
        return figure(row.support + (row.error or 0)) != figure(row.support)

    if not patterns.exact and any(map(has_error, islice(patterns, shown))):
        return ["at least", "at most", "share"], with_bound
    return ["support", "share"], lambda row: cells(row.support)


def _bar(fraction: float, width: int) -> str:
    whole, eighths = divmod(max(1, round(fraction * width * 8)), 8)
    return ("█" * whole + _EIGHTHS[eighths].strip()).ljust(width)


def _window(start: float, stop: float) -> str:
    if isinstance(start, int):
        return f"from session {start + 1:,} to {stop:,}"

    from datetime import UTC, datetime

    try:
        first, last = (datetime.fromtimestamp(t, UTC).replace(tzinfo=None) for t in (start, stop))
    except (OverflowError, ValueError, OSError):
        return f"from time {start:,.0f} to {stop:,.0f}"
    return f"from {first} to {last} UTC"


def _preview_rows(patterns: Patterns) -> int:
    return min(patterns.k or _PREVIEW_ROWS, _PREVIEW_ROWS)


def _noun(patterns: Patterns) -> str:
    return "pattern" if patterns.gapped else "path"


def _name(page: str | int) -> str:
    return printable(str(page)) or '""'
