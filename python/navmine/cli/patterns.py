"""`navmine patterns`: frequent patterns."""

from typing import Any

import click

from navmine import frequent_patterns
from navmine.cli import flags
from navmine.cli.anchors import anchored_in_sessions
from navmine.cli.help import Command, flag
from navmine.cli.output import (
    format_option,
    open_output,
    output_option,
    write_answer,
)
from navmine.cli.reading import files_argument, read_sessions, reading_options

_OVERVIEW: dict[str, Any] = {"k": 20, "kind": "closed", "ties": False}


@click.command("patterns", cls=Command)
@files_argument
@flags.support_and_gap
@flags.k("Only the N most frequent.")
@flag(
    flags.QUESTION,
    "--kind",
    type=click.Choice(["all", "closed", "maximal"]),
    help="Closed leaves out a pattern that a longer one with equal support contains; "
    "maximal, one that any longer frequent one contains.",
)
@flags.constraints
@format_option
@output_option
@reading_options
def command(
    files: tuple[str, ...],
    min_support: float | str | None,
    k: int | None,
    max_gap: int | None,
    to: str,
    output: str | None,
    **options: Any,
) -> None:
    """Find pages visited in order, with others allowed in between.

    With neither --min-support nor -k, it gives the top 20 closed patterns of two or more pages.

    FILE is an access log, an event table or a file of sessions, compressed or not; - is stdin.
    """
    query = flags.take_query(options, to)
    query["max_gap"] = max_gap
    if min_support is None and k is None:
        query = _OVERVIEW | {"min_length": min(2, query.get("max_length", 2))} | query
    else:
        query |= {"min_support": min_support, "k": k}
    frequent_patterns([], **query)  # A wrong call fails here, before a long read.
    with open_output(output, inputs=files) as file:
        sessions = read_sessions(files, **options)
        found = frequent_patterns(sessions, **anchored_in_sessions(query, sessions))
        write_answer(found, file, to)
