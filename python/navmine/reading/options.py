"""The options of `read`, each declared once for Python and for the command line."""

import codecs
import json
import re
from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypedDict

from navmine import _core
from navmine.units import parse_duration

FORMATS = ("lines", "spmf", "combined", "w3c", "alb", "elb", "jsonl", "csv", "tsv", "parquet")
_OTHER_FORMAT_NAMES = {
    "auto": None,
    **dict.fromkeys(["common", "log", "vhost", "vhost_combined", "apache", "nginx"], "combined"),
    **dict.fromkeys(["iis", "cloudfront"], "w3c"),
    **dict.fromkeys(["json", "ndjson", "caddy"], "jsonl"),
}
# Where Python's name for an encoding is not one of the web's, which the core knows.
_ENCODINGS = {
    "utf-8-sig": "utf-8",
    "utf-16-le": "utf-16le",
    "utf-16-be": "utf-16be",
    "ascii": "utf-8",
    "mac-roman": "macintosh",
    "cp874": "windows-874",
    "cp932": "shift_jis",
    "cp949": "euc-kr",
    "cp950": "big5",
    "euc_jp": "euc-jp",
    "euc_kr": "euc-kr",
}

TOPICS = _TEXT, _COLUMNS, _VIEWS, _NAMES, _SESSIONS = (
    "How a file is written",
    "A table's columns",
    "What a page view is",
    "What a page is called",
    "How clicks become sessions",
)

Pattern = str | re.Pattern[str]


class Option(NamedTuple):
    """How an option is checked and handed to the core, and how its flag is shown."""

    topic: str
    convert: Callable[[Any, str], object]
    metavar: str | None
    help: str
    is_repeated: bool = False


def _switch(value: object, name: str) -> bool:
    if value not in (True, False):
        raise TypeError(f"{name}= is True or False, not {value!r}")
    return bool(value)


def _text(value: object, name: str) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{name}= is a str, not {value!r}")
    if not value:
        raise ValueError(f"{name}= is empty")
    return value


def _several(value: Any) -> list[Any]:
    return (
        [value] if isinstance(value, str | bytes) or not isinstance(value, Iterable) else [*value]
    )


def _column(value: object, name: str) -> str:
    # The columns of a pandas frame may be numbered.
    return str(value) if type(value) is int else _text(value, name)


def _columns(value: object, name: str) -> list[str]:
    return [_column(column, name) for column in _several(value)]


def _format(value: object, name: str) -> str | None:
    given = _text(value, name).lower()
    if given not in FORMATS and given not in _OTHER_FORMAT_NAMES:
        raise ValueError(f"{name}= is one of {', '.join(FORMATS)}, not {value!r}")
    return _OTHER_FORMAT_NAMES.get(given, given)


def _log_format(value: object, name: str) -> str | None:
    text = _text(value, name)
    return None if text in ("common", "combined", "vhost_combined") else text


def _separator(value: object, name: str) -> str:
    return _text(value, name).replace("\\t", "\t")


def _encoding(value: object, name: str) -> str:
    try:
        known = codecs.lookup(_text(value, name)).name
    except LookupError:
        raise ValueError(f"{name}= names no encoding: {value!r}") from None
    return _ENCODINGS.get(known, known)


def _words(value: object) -> list[str]:
    return [word for item in _several(value) for word in str(item).replace(",", " ").split()]


def _methods(value: object, name: str) -> list[str]:
    methods = _words(value)
    if not methods or not all(re.fullmatch("[A-Za-z-]+", method) for method in methods):
        raise ValueError(f'{name}= lists HTTP methods, such as "GET,POST", not {value!r}')
    return methods


def _statuses(value: object, name: str) -> list[int]:
    found = [re.fullmatch(r"(\d(?:\d\d|[\dx]x))(?:-(\d{3}))?", w.lower()) for w in _words(value)]
    codes = [
        code
        for match in filter(None, found)
        for code in range(
            int(match[1].replace("x", "0")), int(match[2] or match[1].replace("x", "9")) + 1
        )
    ]
    if not codes or not all(found):
        raise ValueError(f'{name}= lists status codes, such as "2xx,304,400-404", not {value!r}')
    return codes


def _pattern(value: object, name: str) -> str:
    if isinstance(value, re.Pattern):
        flags = "".join(c for c in "imsx" if value.flags & getattr(re, c.upper()))
        return (f"(?{flags})" if flags else "") + _text(value.pattern, name)
    return _text(value, name)


def _patterns(value: object, name: str) -> list[str]:
    return [_pattern(pattern, name) for pattern in _several(value)]


def _rewrites(value: object, name: str) -> list[tuple[str, str]]:
    pairs = list(value.items()) if isinstance(value, Mapping) else _several(value)
    if isinstance(value, tuple) and len(value) == 2 and isinstance(value[1], str):
        pairs = [value]
    if not all(
        isinstance(p, tuple | list) and len(p) == 2 and isinstance(p[1], str) for p in pairs
    ):
        raise TypeError(f"{name}= maps regular expressions to their replacements, not {value!r}")
    return [(_pattern(pattern, name), _replacement(text)) for pattern, text in pairs]


def _replacement(text: str) -> str:
    r"""Spell groups as the core does, whether they are given as `\1`, `\g<name>` or `$1`."""

    def spell(match: re.Match[str]) -> str:
        return "${" + match[match.lastindex] + "}" if match.lastindex else "$$"

    return re.sub(r"[\\$](\d+)|\\g<(\w+)>|\$\{(\w+)\}|\$", spell, text)


def _flag(topic: str, help: str) -> Option:
    return Option(topic, _switch, None, help)


class ClickOptions(TypedDict, total=False):
    """The options that apply to any clicks, wherever they come from."""

    time_format: Annotated[
        str | None,
        Option(
            _COLUMNS, _text, "FORMAT", "A strftime pattern, or an epoch's unit: s, ms, us or ns."
        ),
    ]
    include: Annotated[
        Pattern | Iterable[Pattern] | None,
        Option(_VIEWS, _patterns, "REGEX", "Keep only the pages that match. Repeatable.", True),
    ]
    exclude: Annotated[
        Pattern | Iterable[Pattern] | None,
        Option(_VIEWS, _patterns, "REGEX", "Drop the pages that match. Repeatable.", True),
    ]
    keep_host: Annotated[
        bool | None, _flag(_NAMES, "Name pages host/path. The default if there are several sites.")
    ]
    keep_query: Annotated[bool, _flag(_NAMES, "Keep the query in a page's name.")]
    fold_ids: Annotated[bool, _flag(_NAMES, "Turn /item/123 into /item/:id.")]
    rewrite: Annotated[
        Mapping[Any, str] | Iterable[tuple[Pattern, str]] | None,
        Option(
            _NAMES,
            _rewrites,
            "REGEX NEW",
            r"Rename pages; \1 is the first group. Repeatable.",
            True,
        ),
    ]
    keep_reloads: Annotated[
        bool, _flag(_SESSIONS, "Count the same page twice in a row as two clicks.")
    ]


class ReadOptions(ClickOptions, total=False):
    """The keywords of `navmine.read`."""

    format: Annotated[
        str | None,
        Option(_TEXT, _format, "NAME", f"One of {', '.join(FORMATS)}.  [default: by content]"),
    ]
    log_format: Annotated[
        str | None,
        Option(_TEXT, _log_format, "STRING", "Apache's LogFormat or nginx's log_format, pasted."),
    ]
    separator: Annotated[
        str | None,
        Option(_TEXT, _separator, "TEXT", "What parts a line's pages, or a table's cells."),
    ]
    encoding: Annotated[
        str | None, Option(_TEXT, _encoding, "NAME", "Of the text.  [default: UTF-8]")
    ]
    visitor: Annotated[
        str | Iterable[str] | None,
        Option(
            _COLUMNS,
            _columns,
            "COLUMN",
            "Who clicked; in a log: address, agent, user. Repeatable.",
            True,
        ),
    ]
    session: Annotated[str | None, Option(_COLUMNS, _column, "COLUMN", "The session's id.")]
    time: Annotated[str | None, Option(_COLUMNS, _column, "COLUMN", "When the click was.")]
    order: Annotated[
        str | None, Option(_COLUMNS, _column, "COLUMN", "A number that orders the clicks.")
    ]
    page: Annotated[str | None, Option(_COLUMNS, _column, "COLUMN", "What was viewed.")]
    timeout: Annotated[
        str | float | timedelta | None,
        Option(
            _SESSIONS,
            parse_duration,
            "DURATION",
            "A longer gap starts a new session.  [default: 30m]",
        ),
    ]
    methods: Annotated[
        str | Iterable[str] | None,
        Option(_VIEWS, _methods, "LIST", "The methods of a page view.  [default: GET]", True),
    ]
    statuses: Annotated[
        str | int | Iterable[str | int] | None,
        Option(_VIEWS, _statuses, "LIST", "Its statuses.  [default: 2xx but 206, and 304]", True),
    ]
    keep_assets: Annotated[bool, _flag(_VIEWS, "Keep static files, feeds and machine endpoints.")]
    keep_bots: Annotated[bool, _flag(_VIEWS, "Keep crawlers, scripts and health checks.")]


OPTIONS: dict[str, Option] = {
    name: annotation.__metadata__[0] for name, annotation in ReadOptions.__annotations__.items()
}


def checked(options: Mapping[str, object], known: Iterable[str] = OPTIONS) -> dict[str, object]:
    """Check the options, and return those that were given as the core takes them."""
    if unknown := sorted(options.keys() - set(known)):
        raise TypeError(f"there is no option {unknown[0]!r}; there are {', '.join(sorted(known))}")
    given = {name: value for name, value in options.items() if value is not None}
    return {name: OPTIONS[name].convert(value, name) for name, value in given.items()}


def compile_rules(settings: Mapping[str, object]) -> _core.Rules:
    """Hand the result of `checked` to the core."""
    # Importing the package would load its list, which the core does only if it meets an agent.
    package = find_spec("crawleruseragents")
    folder = (
        Path(package.origin).parent if package and package.origin else Path("crawleruseragents")
    )
    return _core.Rules(json.dumps(settings), folder / "crawler-user-agents.json")
