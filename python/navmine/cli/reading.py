"""The flags that say how input is read, and reading with progress and an account."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import click

from navmine.account import Report
from navmine.cli.failures import warn
from navmine.cli.help import F, flag
from navmine.reading import Reading
from navmine.reading.options import OPTIONS, TOPICS
from navmine.sessions import Sessions
from navmine.text import counted, printable

_SECONDS_BEFORE_PROGRESS = 0.3
_SECONDS_PER_FRAME = 0.1

files_argument = click.argument("files", metavar="FILE...", nargs=-1, required=True)


def reading_options(callback: F) -> F:
    """Add a flag for each keyword of `navmine.read`."""
    in_order = sorted(OPTIONS.items(), key=lambda item: TOPICS.index(item[1].topic))
    for name, (topic, _, metavar, help, is_repeated) in reversed(in_order):
        spelled = "--" + name.replace("_", "-")
        if metavar is None:
            spelled += "/--no-keep-host" if name == "keep_host" else ""
            form: dict[str, Any] = {"is_flag": True, "default": None}
        else:
            form = {"metavar": metavar, "nargs": len(metavar.split()), "multiple": is_repeated}
        callback = flag(topic, spelled, help=help, **form)(callback)
    return callback


def given_options(flags: Mapping[str, Any]) -> dict[str, Any]:
    """Return the keywords for `read` from the values of `reading_options`."""
    return {name: value for name, value in flags.items() if value not in (None, ())}


def read_sessions(files: Sequence[str], **flags: Any) -> Sessions:
    """Read the files, with a progress bar on a terminal, and give the account on stderr."""
    reading = Reading(files, given_options(flags))
    with _progress_bar(reading):
        sessions = reading.run()
    tell_account(sessions.report, len(sessions))
    return sessions


def tell_account(report: Report, sessions: int) -> None:
    """Say on stderr what became of the rows."""
    if report.columns:
        chosen = ", ".join(f"{role}: {name}" for role, name in report.columns.items())
        click.echo(printable(f"Columns used ({chosen})"), err=True)
    visitors = f" of {counted(report.visitors, 'visitor')}" if report.visitors else ""
    click.echo(f"{report}; {counted(sessions, 'session')}{visitors}", err=True)
    for note in report.notes:
        warn(note)


@contextmanager
def _progress_bar(reading: Reading) -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    import threading

    done = threading.Event()
    painter = threading.Thread(target=_paint, args=(reading, done.wait))
    painter.start()
    try:
        yield
    finally:
        done.set()
        painter.join()


def _paint(reading: Reading, is_done_after: Callable[[float], bool]) -> None:
    if is_done_after(_SECONDS_BEFORE_PROGRESS):
        return
    from rich import console, progress

    columns = ("Reading", progress.BarColumn(), progress.DownloadColumn())
    with progress.Progress(
        *columns,
        progress.TimeRemainingColumn(),
        console=console.Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        task = bar.add_task("", total=reading.total_bytes, completed=reading.bytes_read)
        while not is_done_after(_SECONDS_PER_FRAME):
            bar.update(task, completed=reading.bytes_read, refresh=True)
