"""The flags that shape an answer, and writing one out. Every command that mines shares them."""

from __future__ import annotations

import os
from collections.abc import Callable
from itertools import islice
from typing import TYPE_CHECKING, Any, BinaryIO, TypeVar

import click

from navmine.cli.output import format_option, output_option
from navmine.table import table_lines

if TYPE_CHECKING:
    from navmine import Patterns

F = TypeVar("F", bound=Callable[..., Any])

POSITIVE = click.IntRange(min=1)
_LINES_PER_WRITE = 4096
_QUERY = ("kind", "min_length", "max_length", "start", "end", "through", "ties", "max_patterns")


def _together(*decorators: Callable[[F], F]) -> Callable[[F], F]:
    def decorate(callback: F) -> F:
        for decorator in reversed(decorators):
            callback = decorator(callback)
        return callback

    return decorate


def counting_options(callback: F) -> F:
    """Add `unit` and `keep_backtracks`: how paths are counted."""
    decorate: Callable[[F], F] = _together(
        click.option(
            "--unit",
            type=click.Choice(["session", "forward_path"]),
            default="session",
            show_default=True,
            help="Whether support counts sessions, or the runs between steps back.",
        ),
        click.option(
            "--keep-backtracks",
            is_flag=True,
            help="Take sessions as they are, steps back included, not as forward paths.",
        ),
    )
    return decorate(callback)


path_kind_option = click.option(
    "--kind",
    type=click.Choice(["closed", "all"]),
    help="Closed, the default, leaves out a path that a longer one with equal support contains.",
)


def constraint_options(callback: F) -> F:
    """Add the anchors, the lengths, `ties` and `max_patterns`. `take_query` collects them."""
    decorate: Callable[[F], F] = _together(
        click.option("--start", metavar="PAGE", help="Only routes that start at this page."),
        click.option("--end", metavar="PAGE", help="Only routes that end at this page."),
        click.option("--through", metavar="PAGE", help="Only routes that contain this page."),
        click.option("--min-length", type=POSITIVE, metavar="N", help="Fewest pages in a route."),
        click.option("--max-length", type=POSITIVE, metavar="N", help="Most pages in a route."),
        click.option(
            "--ties/--no-ties",
            default=None,
            help="List every row that ties with the k-th. All formats but the table do by default.",
        ),
        click.option(
            "--max-patterns",
            type=POSITIVE,
            metavar="N",
            help="Fail rather than hold more rows than this.",
        ),
    )
    return decorate(callback)


def answer_options(callback: F) -> F:
    """Add `to` and `output`."""
    return format_option(output_option(callback))


def take_query(options: dict[str, Any], to: str = "table") -> dict[str, Any]:
    """Remove `kind` and the constraints from a command's options, and return those that were given.

    The others are left to the miners' own defaults.
    """
    query = {name: value for name in _QUERY if (value := options.pop(name, None)) is not None}
    if to == "table":
        query.setdefault("ties", False)
    return query


def write_answer(patterns: Patterns, file: BinaryIO, to: str) -> None:
    """Write an answer. A table is fitted and coloured on a terminal, and plain anywhere else."""
    if to != "table":
        patterns.write(file, to)
        return
    if file.isatty():
        width = os.get_terminal_size(file.fileno()).columns or 80
        color = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        lines = table_lines(patterns, width=width, color=color)
    else:
        lines = table_lines(patterns)
    while batch := list(islice(lines, _LINES_PER_WRITE)):
        file.write(("\n".join(batch) + "\n").encode())
