"""Where a command's result goes: stdout, or the file that `-o` names."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import click

from navmine.files import replacing

output_option = click.option(
    "-o",
    "--output",
    metavar="FILE",
    type=click.Path(dir_okay=False, readable=False, allow_dash=True),
    is_eager=True,  # --to looks at it.
    help="Write here, not to stdout. A failure leaves an earlier file whole.",
)

_FORMATS = ("table", "jsonl", "csv", "spmf")


def _format_of_output(context: click.Context, _: click.Parameter, to: str | None) -> str:
    output = context.params.get("output")
    ending = Path(output).suffix[1:].lower() if isinstance(output, str) else ""
    return to or (ending if ending in _FORMATS else "table")


format_option = click.option(
    "--to",
    type=click.Choice(_FORMATS),
    callback=_format_of_output,
    help="Output format.  [default: by the ending of -o, else table]",
)


@contextmanager
def open_output(output: str | None, inputs: Iterable[str] = ()) -> Iterator[BinaryIO]:
    """Open the result's destination, which must not be one of the command's `inputs`.

    Open it before the work starts, so that a wrong `-o` is told at once.
    """
    if output is None or output == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    target = Path(output)
    if target.is_file() and any(Path(name).exists() and target.samefile(name) for name in inputs):
        raise ValueError(f"-o would overwrite the input {output!r}; name another file")
    with replacing(target) as file:
        yield file
