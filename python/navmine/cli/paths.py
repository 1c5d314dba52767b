"""`navmine paths`: the exact top-k paths."""

from typing import Any

import click

from navmine import top_paths
from navmine.cli import flags
from navmine.cli.anchors import anchored_in_sessions
from navmine.cli.help import Command
from navmine.cli.output import (
    format_option,
    open_output,
    output_option,
    write_answer,
)
from navmine.cli.reading import files_argument, read_sessions, reading_options


@click.command("paths", cls=Command)
@files_argument
@flags.k("How many paths.  [default: 10]", 10)
@flags.counting
@flags.path_kind
@flags.constraints
@format_option
@output_option
@reading_options
def command(
    files: tuple[str, ...],
    k: int,
    unit: str,
    keep_backtracks: bool,
    to: str,
    output: str | None,
    **options: Any,
) -> None:
    """Rank the most travelled runs of adjacent pages.

    FILE is an access log, an event table or a file of sessions, compressed or not; - is stdin.
    """
    query = flags.take_query(options, to)
    query |= {"unit": unit, "keep_backtracks": keep_backtracks}
    top_paths([], k, **query)  # A wrong call fails here, before a long read.
    with open_output(output, inputs=files) as file:
        sessions = read_sessions(files, **options)
        found = top_paths(sessions, k, **anchored_in_sessions(query, sessions))
        write_answer(found, file, to)
