"""`navmine patterns`: frequent patterns."""

from typing import Any

import click

from navmine import frequent_patterns
from navmine.cli import answers
from navmine.cli.anchors import anchored_in_sessions
from navmine.cli.output import open_output
from navmine.cli.reading import read_sessions, reading_options

_OVERVIEW: dict[str, Any] = {"k": 20, "kind": "closed", "ties": False}


def threshold(text: str) -> float | str:
    """Read `--min-support` as Python would read the same literal."""
    if text.endswith("%"):
        return text
    try:
        return int(text) if text.lstrip("+-").isdecimal() else float(text)
    except ValueError:
        raise ValueError(f"{text!r} is no count or share, such as 50, 0.005 or 0.5%") from None


@click.command("patterns")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option(
    "--min-support",
    type=threshold,
    metavar="N",
    help="Fewest sessions that hold a pattern: a count (50) or a share (0.005 or 0.5%).",
)
@click.option("-k", type=answers.POSITIVE, metavar="N", help="Only the N most frequent.")
@click.option(
    "--kind",
    type=click.Choice(["all", "closed", "maximal"]),
    help="Closed leaves out a pattern that a longer one with equal support contains; "
    "maximal, one that any longer frequent one contains.",
)
@click.option(
    "--max-gap", type=click.IntRange(min=0), metavar="N", help="Most pages between two steps."
)
@answers.constraint_options
@answers.answer_options
@reading_options
def command(
    files: tuple[str, ...],
    min_support: float | str | None,
    k: int | None,
    max_gap: int | None,
    to: str,
    output: str | None,
    **options: Any,
) -> None:
    """Find pages visited in order, with others allowed in between.

    With neither --min-support nor -k, it gives the top 20 closed patterns of two or more pages.

    FILE is an access log, an event table or a file of sessions, compressed or not; - is stdin.
    """
    query = answers.take_query(options, to)
    query["max_gap"] = max_gap
    if min_support is None and k is None:
        query = _OVERVIEW | {"min_length": min(2, query.get("max_length", 2))} | query
    else:
        query |= {"min_support": min_support, "k": k}
    frequent_patterns([], **query)  # A wrong call fails here, before a long read.
    with open_output(output, inputs=files) as file:
        sessions = read_sessions(files, **options)
        found = frequent_patterns(sessions, **anchored_in_sessions(query, sessions))
        answers.write_answer(found, file, to)
