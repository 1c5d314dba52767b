"""`navmine paths`: the exact top-k paths."""

from typing import Any

import click

from navmine import top_paths
from navmine.cli import answers
from navmine.cli.anchors import anchored_in_sessions
from navmine.cli.output import open_output
from navmine.cli.reading import read_sessions, reading_options


@click.command("paths")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option(
    "-k", type=answers.POSITIVE, metavar="N", default=10, help="How many paths.  [default: 10]"
)
@answers.counting_options
@answers.path_kind_option
@answers.constraint_options
@answers.answer_options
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
    query = answers.take_query(options, to)
    query |= {"unit": unit, "keep_backtracks": keep_backtracks}
    top_paths([], k, **query)  # A wrong call fails here, before a long read.
    with open_output(output, inputs=files) as file:
        sessions = read_sessions(files, **options)
        found = top_paths(sessions, k, **anchored_in_sessions(query, sessions))
        answers.write_answer(found, file, to)
