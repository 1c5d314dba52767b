"""`navmine merge`: one answer from the snapshots of several streams."""

from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

from navmine import DataError, TKPForest
from navmine.cli import flags
from navmine.cli.anchors import anchored_in_forest
from navmine.cli.help import Command, flag
from navmine.cli.output import (
    OUTPUT,
    format_option,
    open_output,
    output_option,
    write_answer,
)
from navmine.stream.state import locked_state


@click.command("merge", cls=Command)
@click.argument("snapshots", metavar="SNAPSHOT...", nargs=-1, required=True)
@flags.k("How many paths.  [default: as in the first snapshot]")
@flags.path_kind
@flags.constraints
@format_option
@output_option
@flag(
    OUTPUT,
    "--state",
    metavar="FILE",
    type=click.Path(dir_okay=False),
    help="Save the merged forest here.",
)
def command(
    snapshots: tuple[str, ...],
    k: int | None,
    state: str | None,
    to: str,
    output: str | None,
    **options: Any,
) -> None:
    """Rank the paths of several snapshots together.

    The merged forest keeps to the memory setting of the first.
    """
    query = flags.take_query(options, to)
    _refuse_repeats(snapshots)
    with (
        locked_state(state) if state else nullcontext() as state_file,
        open_output(output, inputs=[*snapshots, *filter(None, [state])]) as file,
    ):
        forest = TKPForest.load(snapshots[0])
        for name in snapshots[1:]:
            other = TKPForest.load(name)
            try:
                forest.merge(other)
            except (TypeError, ValueError) as error:
                raise DataError(f"{name} does not go with {snapshots[0]}: {error}") from None
        found = forest.top(k, **anchored_in_forest(query, forest))
        if state_file:
            state_file.save_forest(forest)
        write_answer(found, file, to)


def _refuse_repeats(snapshots: tuple[str, ...]) -> None:
    seen = set()
    for name in snapshots:
        if (path := Path(name).resolve()) in seen:
            raise ValueError(f"{name} is given twice, so its sessions would count twice")
        seen.add(path)
