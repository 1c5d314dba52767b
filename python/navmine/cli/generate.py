"""`navmine generate`: seeded synthetic data."""

from collections.abc import Callable, Iterable, Iterator
from inspect import signature
from typing import Any

import click

from navmine import generate
from navmine.cli.failures import ReportingGroup
from navmine.cli.output import open_output, output_option, write_lines

_to_option = click.option(
    "--to",
    type=click.Choice(["lines", "spmf"]),
    default="lines",
    show_default=True,
    help="File format.",
)


def _options_of(
    generator: Callable[..., object], **helps: str
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command a flag for each of the generator's parameters, with the same default."""
    helps["seed"] = "The same seed gives the same data."

    def decorate(callback: Callable[..., None]) -> Callable[..., None]:
        for place, (name, parameter) in reversed(
            list(enumerate(signature(generator).parameters.items()))
        ):
            flags = ["--" + name.replace("_", "-"), *(["-n"] if place == 0 else [])]
            option = click.option(
                *flags, default=parameter.default, show_default=True, help=helps[name]
            )
            callback = option(callback)
        return output_option(callback)

    return decorate


@click.group("generate", cls=ReportingGroup)
def command() -> None:
    """Make synthetic sessions or an access log."""


@command.command()
@_options_of(
    generate.traversal,
    sessions="How many sessions (the paper's D).",
    height="Levels in the site's tree (H).",
    length="Mean pages in a session (P).",
    min_fanout="Fewest links on an inner page.",
    max_fanout="Most links on an inner page.",
    back="Chance of going back from a leaf, not to any inner page.",
)
@_to_option
def traversal(output: str | None, to: str, **parameters: Any) -> None:
    """Random walks on a tree-shaped site, as in the DSM-TKP paper."""
    _write(_as_text(generate.traversal(**parameters), to), output)


@command.command()
@_options_of(
    generate.quest,
    sessions="How many sessions (the paper's D).",
    pages="How many distinct pages (N).",
    length="Mean pages in a session (C).",
    pattern_length="Mean pages in a planted pattern (S).",
    patterns="How many patterns are planted.",
)
@_to_option
def quest(output: str | None, to: str, **parameters: Any) -> None:
    """Sessions made of planted patterns, as in the FLWAP paper."""
    _write(_as_text(generate.quest(**parameters), to), output)


@command.command("shop-log")
@_options_of(
    generate.shop_log,
    lines="How many lines.",
    days="About how many days they cover.",
    start="The first day, in UTC.",
)
def shop_log(output: str | None, **parameters: Any) -> None:
    """A shop's access log, with planted journeys, assets and bots."""
    _write(generate.shop_log(**parameters), output)


def _as_text(sessions: Iterable[list[int]], to: str) -> Iterator[str]:
    between, after = (" -1 ", " -1 -2\n") if to == "spmf" else (" ", "\n")
    return (between.join(map(str, session)) + after for session in sessions)


def _write(lines: Iterator[str], output: str | None) -> None:
    with open_output(output) as file:
        write_lines(lines, file)
