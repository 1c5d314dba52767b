"""Writes a command's result to stdout, or to the file that `-o` names."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import click

from navmine.cli.help import flag
from navmine.files import replacing
from navmine.patterns import Patterns
from navmine.reading.inputs import is_among
from navmine.table import table_lines

OUTPUT = "Output"
_FORMATS = ("table", "jsonl", "csv", "spmf")
_LINES_PER_WRITE = 4096

output_option = flag(
    OUTPUT,
    "-o",
    "--output",
    metavar="FILE",
    type=click.Path(dir_okay=False, readable=False, allow_dash=True),
    is_eager=True,  # --to looks at it.
    help="Write here, not to stdout. A failure leaves an earlier file whole.",
)


def _format_of_output(context: click.Context, _: click.Parameter, to: str | None) -> str:
    output = context.params.get("output")
    ending = Path(output).suffix[1:].lower() if isinstance(output, str) else ""
    return to or (ending if ending in _FORMATS else "table")


format_option = flag(
    OUTPUT,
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
    if is_among(output, inputs):
        raise ValueError(f"-o would overwrite the input {output!r}; name another file")
    with replacing(output) as file:
        yield file


def write_answer(patterns: Patterns, file: BinaryIO, to: str) -> None:
    """Write an answer. A table is fitted and coloured on a terminal, and plain anywhere else."""
    if to != "table":
        patterns.write(file, to)
        return
    lines = terminal_table(patterns, file.fileno()) if file.isatty() else table_lines(patterns)
    write_lines((f"{line}\n" for line in lines), file)


def terminal_table(patterns: Patterns, terminal: int) -> Iterator[str]:
    """Yield the lines of a table that fits the terminal with this file descriptor."""
    color = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return table_lines(patterns, width=terminal_size(terminal)[0], color=color)


def terminal_size(terminal: int) -> tuple[int, int]:
    """Return its columns and lines. Some terminals do not tell."""
    size = os.get_terminal_size(terminal)
    return size.columns or 80, size.lines or 24


def write_lines(lines: Iterator[str], file: BinaryIO) -> None:
    """Write lines, which end with their newlines, many at a time."""
    while text := "".join(islice(lines, _LINES_PER_WRITE)):
        file.write(text.encode())
