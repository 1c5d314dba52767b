"""Where a stream's answers go: a live table, a pipe, or a file that is replaced each time."""

from __future__ import annotations

import io
import os
import sys
from typing import TYPE_CHECKING

from navmine.cli.output import open_output, terminal_size, terminal_table, write_answer

if TYPE_CHECKING:
    from navmine import Patterns


class Display:
    """Writes one answer after another. `status` is a line that goes under a table."""

    is_live = False

    def __init__(self, to: str, output: str | None, *, numbered: bool) -> None:
        self._to, self._output, self._numbered = to, output, numbered
        self._answers = 0

    def show(self, found: Patterns, status: str, *, is_last: bool) -> None:
        self._answers += 1
        # The rows of several answers follow each other, so something must tell them apart.
        is_one_of_several = self._output is None and (self._numbered or not is_last)
        self._numbered |= is_one_of_several
        with open_output(self._output) as file:
            if is_one_of_several and self._to == "jsonl":
                write_answer(found, rows := io.BytesIO(), self._to)
                file.write(rows.getvalue().replace(b"}\n", b', "answer": %d}\n' % self._answers))
                return
            if self._answers > 1 and is_one_of_several and self._to != "csv":
                file.write(b"\n")
            write_answer(found, file, self._to)
            if status and self._to == "table":
                file.write(f"\n{status}\n".encode())

    def make_way(self) -> None:
        """Get ready for a message on stderr."""


class LiveTable(Display):
    """Draws each answer over the one before."""

    is_live = True

    def __init__(self) -> None:
        super().__init__("table", None, numbered=False)
        self._lines = 0

    def show(self, found: Patterns, status: str, *, is_last: bool) -> None:
        if is_last:
            self.make_way()
            super().show(found, status, is_last=True)
            return
        width, height = terminal_size(sys.stdout.fileno())
        # The cursor cannot go back to a line that has scrolled away.
        lines = list(terminal_table(found, sys.stdout.fileno()))[: max(height - 3, 1)]
        lines += ["", status[:width]]
        # Lines are overwritten and not cleared first, which would flicker; and they never wrap.
        frame = "".join(f"\x1b[2K{line}\n" for line in lines)
        self._write(f"\x1b[?7l{frame}\x1b[?7h", len(lines))

    def make_way(self) -> None:
        if self._lines:
            self._write("", 0)

    def _write(self, frame: str, lines: int) -> None:
        back = f"\x1b[{self._lines}A" if self._lines else ""
        sys.stdout.buffer.write(f"\r{back}{frame}\x1b[J".encode())
        sys.stdout.buffer.flush()
        self._lines = lines


def display_for(to: str, output: str | None, *, numbered: bool) -> Display:
    output = None if output == "-" else output
    is_terminal = sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
    if to == "table" and output is None and is_terminal:
        return LiveTable()
    return Display(to, output, numbered=numbered)
