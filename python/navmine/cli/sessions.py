"""`navmine sessions`: the sessions that were read."""

from collections.abc import Iterator
from typing import Any

import click

from navmine.cli.help import Command
from navmine.cli.output import (
    format_option,
    open_output,
    output_option,
    write_lines,
)
from navmine.cli.reading import files_argument, read_sessions, reading_options
from navmine.sessions import Sessions
from navmine.text import counted, printable


@click.command("sessions", cls=Command)
@files_argument
@format_option
@output_option
@reading_options
def command(files: tuple[str, ...], to: str, output: str | None, **options: Any) -> None:
    """List the sessions that were read.

    FILE is an access log, an event table or a file of sessions, compressed or not; - is stdin.
    """
    with open_output(output, inputs=files) as file:
        sessions = read_sessions(files, **options)
        if to == "table":
            write_lines(_table_lines(sessions), file)
        else:
            sessions.write(file, to)


def _table_lines(sessions: Sessions) -> Iterator[str]:
    yield f"{counted(len(sessions), 'session')}, {counted(sessions.clicks, 'click')}\n"
    names = {page: printable(str(page)) for page in sessions.pages}
    width = len(str(len(sessions)))
    for number, pages in enumerate(sessions, start=1):
        yield f"{number:>{width}}  {' → '.join([names[page] for page in pages])}\n"
