"""How a command ends when something goes wrong: one message, and an exit code."""

import os
import re
import shlex
import sys
from typing import NoReturn

import click

from navmine.errors import NavmineError
from navmine.text import printable

BAD_DATA = 1
WRONG_CALL = 2
INTERRUPTED = 130

# Quoted text comes first, so that keywords inside a user's page or column name are left alone.
_KEYWORD = r"""(?x)
    (?<!\w) (?: "[^"]*" | '[^']*' )
  | (?<![^\s(`]) (?P<name>[a-z_]+)
    (?: = (?P<value> "[^"]*" | '[^']*' | True | False | \d[\d_]*(?:\.\d+)? )? (?![\w/])
      | (?= [.:]?(?:\s|$) | [,;)`] ) )
"""


class ReportingGroup(click.Group):
    """A group that ends the process with a message if one of its commands fails."""

    def invoke(self, ctx: click.Context) -> None:
        def explain(error: Exception) -> str:
            return with_flags(str(error), self.get_command(ctx, ctx.invoked_subcommand or ""))

        try:
            super().invoke(ctx)
            sys.stdout.flush()
        except BrokenPipeError:
            _abandon_stdout()
            sys.exit(0)
        except KeyboardInterrupt:
            sys.exit(INTERRUPTED)
        except OSError as error:
            _abandon_stdout()
            place = f"{error.filename}: " if error.filename else ""
            _fail(place + (error.strerror or str(error)), BAD_DATA)
        except MemoryError:
            _fail("out of memory", BAD_DATA)
        except NavmineError as error:
            _fail(explain(error), BAD_DATA)
        except (TypeError, ValueError, OverflowError) as error:
            _fail(explain(error), WRONG_CALL)


def warn(message: str) -> None:
    """Tell the user something on stderr, with Python keywords spelled as the command's flags."""
    _say(with_flags(message, click.get_current_context().command))


def with_flags(message: str, command: click.Command | None) -> str:
    """Spell the Python keywords in a message, such as `kind="closed"`, as the command's flags."""
    parameters = command.params if command else []
    options = {p.name: p for p in parameters if isinstance(p, click.Option)}

    def as_flag(match: re.Match[str]) -> str:
        name, value = match["name"], match["value"]
        option = options.get(name)
        is_plain_word = match[0] == name and "_" not in name
        if option is None or is_plain_word:
            return match[0]
        flag = max(option.opts, key=len)
        if value == "False" and option.secondary_opts:
            return option.secondary_opts[0]
        if value is None or option.is_flag:
            return flag
        is_text = value[0] in "\"'"
        return f"{flag} {shlex.quote(value[1:-1]) if is_text else value}"

    return re.sub(_KEYWORD, as_flag, message)


def _say(message: str) -> None:
    click.echo(f"navmine: {printable(message)}", err=True)


def _fail(message: str, code: int) -> NoReturn:
    _say(message)
    sys.exit(code)


def _abandon_stdout() -> None:
    """Keep Python from reporting the same failed write again as it shuts down."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
