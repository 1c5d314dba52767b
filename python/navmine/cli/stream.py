"""`navmine stream`: the top paths in one pass and bounded memory, from files or a live log."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from navmine import TKPForest
from navmine.account import report_of
from navmine.cli import flags
from navmine.cli.anchors import anchored_in_forest, typed_like_forest
from navmine.cli.display import Display, display_for
from navmine.cli.failures import warn
from navmine.cli.help import Command, flag
from navmine.cli.output import (
    format_option,
    output_option,
)
from navmine.cli.reading import files_argument, given_options, reading_options, tell_account
from navmine.stream.account import Teller, status
from navmine.stream.engine import Chore, Stream
from navmine.stream.inputs import Inputs
from navmine.stream.state import locked_state
from navmine.text import counted
from navmine.units import parse_duration

_RUNNING, _HOLDING = "Following and resuming", "Memory and forgetting"
_SECONDS_PER_ANSWER = 5
_SECONDS_PER_FRAME = 0.5


@click.command("stream", cls=Command)
@files_argument
@flags.k("How many paths.  [default: 10]")
@flag(
    _RUNNING,
    "--state",
    metavar="FILE",
    type=click.Path(dir_okay=False),
    help="Keep the forest, the open sessions and the place in each file here, and go on from it.",
)
@flag(_RUNNING, "-f", "--follow", is_flag=True, help="Wait for more lines, through log rotation.")
@flag(
    _RUNNING,
    "--every",
    metavar="DURATION",
    help="How often to answer and to save.  [default: 5s; a live table is drawn more often]",
)
@flag(
    _RUNNING, "--flush", is_flag=True, help="End the open sessions at the end, even with --state."
)
@flag(
    _HOLDING, "--memory", metavar="SIZE", help="The most that the forest holds.  [default: 128MB]"
)
@flag(
    _HOLDING, "--window", metavar="1h|N", help="Count only the latest sessions, by time or number."
)
@flag(_HOLDING, "--step", metavar="5m|N", help="By how much the window moves.  [default: a tenth]")
@flag(_HOLDING, "--half-life", metavar="10m|N", help="Let sessions fade, by time or number.")
@flag(
    _HOLDING,
    "--lateness",
    metavar="DURATION",
    help="How far a click may lag the newest.  [default: 5m]",
)
@flag(
    _HOLDING,
    "--session-memory",
    metavar="SIZE",
    help="The most that open sessions hold.  [default: 256MB]",
)
@flags.counting
@flags.path_kind
@flags.constraints
@format_option
@output_option
@reading_options
def command(
    files: tuple[str, ...],
    k: int | None,
    state: str | None,
    follow: bool,
    every: str | None,
    flush: bool,
    to: str,
    output: str | None,
    **options: Any,
) -> None:
    """Rank paths in one pass and bounded memory, or live.

    FILE is any text that `navmine paths` takes, roughly in order of time; - is stdin.
    Sessions count once they end. Without --state or --follow, the input's end ends them all.
    """
    query = flags.take_query(options, to)
    TKPForest().top(k, **query)  # A wrong call fails here, before a long read.
    source_of = click.get_current_context().get_parameter_source
    given = given_options(options)
    given = {n: value for n, value in given.items() if source_of(n) != ParameterSource.DEFAULT}
    period = _SECONDS_PER_ANSWER if every is None else parse_duration(every, "every") / 1e6
    _check_output(output, [*files, state])
    inputs = Inputs(files, own_files=filter(None, [state, output]))
    display = display_for(to, output, numbered=follow or every is not None)
    is_endless = follow or bool(inputs.pipes)
    keeps_open = (follow or state is not None) and not flush

    with locked_state(state) if state else nullcontext() as state_file, _signals() as received:
        stream = Stream(inputs, given, k=k, state=state_file, follow=follow)
        teller = Teller(stream)

        def save() -> None:
            stream.save()
            _tell(teller.news() if is_endless else [], display)

        def answer() -> None:
            found = stream.forest.top(k, **typed_like_forest(query, stream.forest))
            display.show(found, status(stream), is_last=False)

        chores = [Chore(save, period)]
        if is_endless or every or display.is_live:
            is_brisk = display.is_live and not every
            chores.append(Chore(answer, _SECONDS_PER_FRAME if is_brisk else period))
        for _ in stream.work():
            _tell(stream.take_notes(), display)
            if received:
                break
            for chore in chores:
                chore.do_if_due()

        display.make_way()
        is_cut_short = bool(received) and not is_endless
        keeps_open |= is_cut_short and state is not None
        stream.finish(ends_sessions=not keeps_open)
        _tell(stream.take_notes(), display)
        _close_account(stream, teller, tells_open=keeps_open)
        found = stream.forest.top(k, **anchored_in_forest(query, stream.forest))
        display.show(found, status(stream) if keeps_open else "", is_last=True)
    if is_cut_short and state is None:
        warn("stopped before the end of the input, so the answer covers only a part")
        sys.exit(128 + received[0])


def _check_output(output: str | None, others: list[str | None]) -> None:
    if output is None or output == "-":
        return
    target = Path(output).resolve()
    if any(name and Path(name).resolve() == target for name in others):
        raise ValueError(f"-o would overwrite {output!r}, an input or the state; name another file")
    target.parent.stat()


@contextmanager
def _signals() -> Iterator[list[int]]:
    """Collect SIGINT and SIGTERM, so that the run stops only where it can be saved."""
    received: list[int] = []

    def note(number: int, _: object) -> None:
        if received and number == signal.SIGINT:
            raise KeyboardInterrupt
        received.append(number)

    earlier = {number: signal.signal(number, note) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield received
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def _tell(notes: list[str], display: Display) -> None:
    for note in notes:
        display.make_way()
        warn(note)


def _close_account(stream: Stream, teller: Teller, *, tells_open: bool) -> None:
    facts = stream.facts()
    if earlier := stream.before["rows"]:
        click.echo(f"{counted(facts['rows'] - earlier, 'new row')}. Over all runs:", err=True)
    tell_account(report_of(facts), facts["sessions"])
    if tells_open:
        click.echo(f"{counted(stream.open_sessions(), 'session')} still open", err=True)
    for note in teller.news(is_last=True):
        warn(note)
