"""`navmine report`: one HTML file that shows how people move through the site."""

import sys
from typing import Any

import click

from navmine import Sessions, TKPForest
from navmine.cli import flags
from navmine.cli.anchors import anchored_in_forest, anchored_in_sessions
from navmine.cli.help import Command, flag
from navmine.cli.output import (
    OUTPUT,
    open_output,
    output_option,
)
from navmine.cli.reading import files_argument, given_options, read_sessions, reading_options
from navmine.query import Unit
from navmine.reading.inputs import is_snapshot
from navmine.report import ROWS, TITLE, content, page


@click.command("report", cls=Command)
@files_argument
@output_option
@flag(OUTPUT, "--title", metavar="TEXT", default=TITLE, help="The report's heading.")
@flags.k(f"Rows in each ranking, and pages in the explorer.  [default: {ROWS}]", ROWS)
@flags.counting
@flags.path_kind
@flags.support_and_gap
@flags.constraints
@reading_options
def command(
    files: tuple[str, ...],
    output: str | None,
    title: str,
    k: int,
    unit: Unit,
    keep_backtracks: bool,
    min_support: float | str | None,
    max_gap: int | None,
    **options: Any,
) -> None:
    """Write a report that opens offline in a browser.

    FILE is an access log, an event table or a file of sessions, compressed or not; - is stdin.
    Or it is one snapshot, whose paths are shown with their bounds.
    """
    if output is None and sys.stdout.isatty():
        raise ValueError("name the file to write, as in -o report.html")
    query: Any = flags.take_query(options)
    unit_source = click.get_current_context().get_parameter_source("unit")
    given_unit = None if unit_source is click.core.ParameterSource.DEFAULT else unit
    question = content.Question(k, given_unit, keep_backtracks, min_support, max_gap, query)
    question.check()

    with open_output(output, inputs=files) as file:
        source: Sessions | TKPForest
        if any(map(is_snapshot, files)):
            source = _load(files, options)
            query = anchored_in_forest(query, source)
        else:
            source = read_sessions(files, **options)
            query = anchored_in_sessions(query, source)
        page.write(content.describe(source, question._replace(constraints=query)), title, file)


def _load(files: tuple[str, ...], reading: dict[str, Any]) -> TKPForest:
    if len(files) > 1:
        raise ValueError(
            "a snapshot must be the only input; `navmine merge --state` makes one of several"
        )
    if given := [f"{option}=" for option in given_options(reading)]:
        raise ValueError(f"a snapshot's clicks are read already; leave out {', '.join(given)}")
    return TKPForest.load(files[0])
