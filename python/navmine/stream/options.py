"""The options that a state is bound to, since it would otherwise mix two ways of counting."""

from __future__ import annotations

import shlex
from collections.abc import Mapping
from typing import Any

from navmine.reading.options import OPTIONS, checked
from navmine.settings import Settings, forest_settings
from navmine.units import parse_duration, parse_size

FOREST = ("unit", "keep_backtracks", "memory", "window", "step", "half_life")
_DEFAULTS = {"lateness": "5m", "session_memory": "256MB", "timeout": "30m"}
# A server may change how it writes its log, without any change in what is counted.
_FREE = ("format", "log_format", "separator", "time_format")

Options = Mapping[str, Any]


def forest_options(options: Options) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name in FOREST}


def reading_settings(options: Options) -> dict[str, object]:
    return checked({name: value for name, value in options.items() if name in OPTIONS})


def lateness(options: Options) -> int:
    return parse_duration({**_DEFAULTS, **options}["lateness"], "lateness")


def session_memory(options: Options) -> int:
    return parse_size({**_DEFAULTS, **options}["session_memory"], "session_memory")


def options_of(forest: Settings) -> dict[str, Any]:
    """Return the options that would make such a forest, leaving out the defaults."""

    def extent(ticks: int | None) -> str | None:
        return f"{ticks / 1e6:.6f}".rstrip("0").rstrip(".") + "s" if ticks else None

    options = {name: getattr(forest, name) for name in FOREST}
    if forest.by_time:
        options |= {name: extent(options[name]) for name in ("window", "step", "half_life")}
    default = forest_settings()
    return {name: value for name, value in options.items() if value != getattr(default, name)}


def reconcile(given: Options, saved: Options, state: str) -> dict[str, Any]:
    """Return the saved options with the given ones, which must mean the same."""
    for name, value in given.items():
        if name not in _FREE and not _agrees(saved, name, value):
            before = f"with {spell({name: saved[name]})}" if name in saved else "without it"
            raise ValueError(
                f"{spell({name: value})} does not go with {state}, which was made {before}. "
                "A state cannot change how it counts; leave that option out, or start a new state"
            )
    return {**saved, **given}


def spell(options: Options) -> str:
    """Write options as they are typed."""

    def words(name: str, value: Any) -> list[str]:
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            return [f"--{flag}" if value else f"--no-{flag}"]
        uses = value if isinstance(value, list | tuple) else [value]
        uses = [use if isinstance(use, list | tuple) else [use] for use in uses]
        return [word for use in uses for word in (f"--{flag}", *map(str, use))]

    return shlex.join(word for name, value in options.items() for word in words(name, value))


def _agrees(saved: Options, name: str, value: object) -> bool:
    try:
        return _meaning({**saved, name: value}) == _meaning(saved)
    except ValueError:  # such as a window beside a half-life
        return False


def _meaning(options: Options) -> object:
    """Equal for `--window 60m` and `--window 1h`."""
    bound = {name: value for name, value in {**_DEFAULTS, **options}.items() if name not in _FREE}
    forest = forest_settings(**forest_options(bound))
    return forest, reading_settings(bound), lateness(bound), session_memory(bound)
