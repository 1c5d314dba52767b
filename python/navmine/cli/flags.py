"""The flags that shape an answer. Every command that mines shares them."""

from collections.abc import Callable
from typing import Any

import click

from navmine.cli.help import F, flag

QUESTION, CONSTRAINTS = "What to find", "Constraints"

_POSITIVE = click.IntRange(min=1)
_QUERY = ("kind", "min_length", "max_length", "start", "end", "through", "ties", "max_patterns")


def _together(*decorators: Callable[[F], F]) -> Callable[[F], F]:
    def decorate(callback: F) -> F:
        for decorator in reversed(decorators):
            callback = decorator(callback)
        return callback

    return decorate


def _threshold(text: str) -> float | str:
    """Read `--min-support` as Python would read the same literal."""
    if text.endswith("%"):
        return text
    try:
        return int(text) if text.lstrip("+-").isdecimal() else float(text)
    except ValueError:
        raise ValueError(f"{text!r} is no count or share, such as 50, 0.005 or 0.5%") from None


def k(help: str, default: int | None = None) -> Callable[[F], F]:
    """Add `k`."""
    return flag(QUESTION, "-k", type=_POSITIVE, metavar="N", default=default, help=help)


def counting(callback: F) -> F:
    """Add `unit` and `keep_backtracks`: how paths are counted."""
    decorate: Callable[[F], F] = _together(
        flag(
            QUESTION,
            "--unit",
            type=click.Choice(["session", "forward_path"]),
            default="session",
            show_default=True,
            help="Whether support counts sessions, or the runs between steps back.",
        ),
        flag(
            QUESTION,
            "--keep-backtracks",
            is_flag=True,
            help="Take sessions as they are, steps back included, not as forward paths.",
        ),
    )
    return decorate(callback)


def path_kind(callback: F) -> F:
    """Add `kind`, as paths have it."""
    help = "Closed, the default, leaves out a path that a longer one with equal support contains."
    return flag(QUESTION, "--kind", type=click.Choice(["closed", "all"]), help=help)(callback)


def support_and_gap(callback: F) -> F:
    """Add `min_support` and `max_gap`, which only patterns have."""
    decorate: Callable[[F], F] = _together(
        flag(
            QUESTION,
            "--min-support",
            type=_threshold,
            metavar="N",
            help="Fewest sessions that hold a pattern: a count (50) or a share (0.005 or 0.5%).",
        ),
        flag(
            QUESTION,
            "--max-gap",
            type=click.IntRange(min=0),
            metavar="N",
            help="Most pages between two steps of a pattern.",
        ),
    )
    return decorate(callback)


def constraints(callback: F) -> F:
    """Add the anchors, the lengths, `ties` and `max_patterns`. `take_query` collects them."""

    def anchor(name: str, words: str) -> Callable[[F], F]:
        return flag(CONSTRAINTS, name, metavar="PAGE", help=f"Only routes that {words} this page.")

    def number(name: str, help: str) -> Callable[[F], F]:
        return flag(CONSTRAINTS, name, type=_POSITIVE, metavar="N", help=help)

    return _together(
        anchor("--start", "start at"),
        anchor("--end", "end at"),
        anchor("--through", "contain"),
        number("--min-length", "Fewest pages in a route."),
        number("--max-length", "Most pages in a route."),
        flag(
            CONSTRAINTS,
            "--ties/--no-ties",
            default=None,
            help="List every row that ties with the k-th. All formats but the table do by default.",
        ),
        number("--max-patterns", "Fail rather than hold more rows than this."),
    )(callback)


def take_query(options: dict[str, Any], to: str = "table") -> dict[str, Any]:
    """Remove `kind` and the constraints from a command's options, and return those that were given.

    The others are left to the miners' own defaults.
    """
    query = {name: value for name in _QUERY if (value := options.pop(name, None)) is not None}
    if to == "table":
        query.setdefault("ties", False)
    return query
