"""The `navmine` command. Each subcommand is the `command` of the module of its name."""

from importlib import import_module
from pathlib import Path

import click

from navmine import __version__
from navmine.cli.failures import ReportingGroup

COMMANDS = [
    "paths",
    "patterns",
    "sessions",
    "stream",
    "merge",
    "report",
    "generate",
]


class LazyGroup(ReportingGroup):
    """Imports a subcommand only when it is used."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"navmine.cli.{cmd_name}").command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and Path(args[0]).is_file():
            ctx.fail("A command comes before the files, as in: navmine paths FILE")
        return super().resolve_command(ctx, args)


@click.group(
    cls=LazyGroup,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="navmine")
def navmine() -> None:
    """Learn the routes people take through a site.

    \b
    Start with:  navmine paths access.log*
    """


def main() -> None:
    navmine(prog_name="navmine")
