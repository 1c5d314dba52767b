"""`navmine merge`: one answer from the snapshots of several streams."""

from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

from navmine import DataError, TKPForest
from navmine.cli import answers
from navmine.cli.anchors import anchored_in_forest
from navmine.cli.output import open_output
from navmine.stream.state import locked_state


@click.command("merge")
@click.argument("snapshots", metavar="SNAPSHOT...", nargs=-1, required=True)
@click.option(
    "-k",
    type=answers.POSITIVE,
    metavar="N",
    help="How many paths.  [default: as in the first snapshot]",
)
@click.option(
    "--state", metavar="FILE", type=click.Path(dir_okay=False), help="Save the merged forest here."
)
@answers.path_kind_option
@answers.constraint_options
@answers.answer_options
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
    query = answers.take_query(options, to)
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
        answers.write_answer(found, file, to)


def _refuse_repeats(snapshots: tuple[str, ...]) -> None:
    seen = set()
    for name in snapshots:
        if (path := Path(name).resolve()) in seen:
            raise ValueError(f"{name} is given twice, so its sessions would count twice")
        seen.add(path)
