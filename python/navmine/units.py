"""Durations, sizes and times as people write them."""

from __future__ import annotations

import math
import re
from datetime import UTC, datetime, timedelta
from numbers import Real

_SECOND = 1_000_000
_DURATIONS = {
    "ms": 1_000,
    "s": _SECOND,
    "m": 60 * _SECOND,
    "min": 60 * _SECOND,
    "h": 3_600 * _SECOND,
    "d": 86_400 * _SECOND,
    "w": 604_800 * _SECOND,
}
_SIZES = {"": 1, "b": 1} | {
    prefix + suffix: 1024**power
    for power, prefix in enumerate("kmgt", start=1)
    for suffix in ("", "b", "ib")
}
_QUANTITY = r"\s*(\d+\.?\d*|\.\d+)\s*([a-z]*)\s*"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LARGEST = 2**61  # so that the core can add a few of these without overflow


def parse_duration(value: str | float | timedelta, name: str) -> int:
    """Return the microseconds in `"30m"`, `"1h30m"`, a `timedelta` or a number of seconds."""
    expected = f'{name}= is a duration such as "90s", "30m", "1h" or "7d", not {value!r}'
    if isinstance(value, timedelta):
        amount = value / timedelta(microseconds=1)
    elif isinstance(value, str):
        parts = re.findall(_QUANTITY, value.lower())
        if len(parts) == 1 and not parts[0][1]:
            parts = [(parts[0][0], "s")]
        is_whole = re.fullmatch(f"(?>{_QUANTITY})+", value.lower())
        if not is_whole or any(unit not in _DURATIONS for _, unit in parts):
            raise ValueError(expected)
        amount = sum(float(number) * _DURATIONS[unit] for number, unit in parts)
    elif _is_number(value):
        amount = float(value) * _SECOND
    else:
        raise TypeError(expected)
    if not 0 <= amount <= _LARGEST:
        raise ValueError(expected)
    return round(amount)


def parse_size(value: str | int, name: str) -> int:
    """Return the bytes in `"128MB"` or a number of bytes. A KB is 1,024 bytes."""
    expected = f'{name}= is a size such as "64MB" or "1GB", not {value!r}'
    if isinstance(value, str):
        match = re.fullmatch(_QUANTITY, value.lower())
        if not match or match[2] not in _SIZES:
            raise ValueError(expected)
        amount = float(match[1]) * _SIZES[match[2]]
    elif _is_number(value):
        amount = value
    else:
        raise TypeError(expected)
    if not 0 < amount <= _LARGEST:
        raise ValueError(expected)
    return int(amount)


def parse_time(value: float | datetime) -> int:
    """Return epoch microseconds for epoch seconds or a `datetime` (UTC if it has no zone)."""
    if isinstance(value, datetime):
        aware = value if value.tzinfo else value.replace(tzinfo=UTC)
        return (aware - _EPOCH) // timedelta(microseconds=1)
    if not _is_number(value):
        raise TypeError(f"a time is epoch seconds or a datetime, not {value!r}")
    if not math.isfinite(value):
        raise ValueError(f"a time is a finite number, not {value!r}")
    return round(max(-_LARGEST, min(float(value) * _SECOND, _LARGEST)))


def epoch_seconds(value: float | datetime) -> float:
    """As `parse_time`, but a number keeps all its digits."""
    microseconds = parse_time(value)
    return microseconds / _SECOND if isinstance(value, datetime) else float(value)


def _is_number(value: object) -> bool:
    return isinstance(value, float | int | Real) and not isinstance(value, bool)
