"""The settings of a forest, checked once for the core and the reference alike."""

from __future__ import annotations

import math
from datetime import timedelta
from typing import Literal, NamedTuple, TypeAlias

from navmine.query import Unit, check_choice, check_counting, whole_number
from navmine.units import parse_duration, parse_size

Maintenance: TypeAlias = Literal["bounded", "paper"]
Extent: TypeAlias = int | str | timedelta
"""A number of sessions, or a duration."""

_FEWEST_DEFAULT_STEPS = 10


class Settings(NamedTuple):
    """`window`, `step` and `half_life` are microseconds if `by_time`, and else sessions."""

    k: int
    unit: Unit
    keep_backtracks: bool
    memory: int
    maintenance: Maintenance
    maintain_every: int | None
    by_time: bool
    window: int | None
    step: int | None
    half_life: int | None


def forest_settings(
    k: int = 10,
    *,
    unit: Unit | None = None,
    keep_backtracks: bool = False,
    memory: int | str = "128MB",
    maintenance: Maintenance = "bounded",
    maintain_every: int | None = 1000,
    window: Extent | None = None,
    step: Extent | None = None,
    half_life: Extent | None = None,
) -> Settings:
    """Check the arguments of `TKPForest`, and fill in the defaults that depend on others."""
    check_choice(maintenance, "maintenance", ("bounded", "paper"))
    if maintenance == "paper":
        if unit == "session" or keep_backtracks:
            raise ValueError(
                'maintenance="paper" always counts forward paths; '
                "leave out unit= and keep_backtracks="
            )
        if window is not None or half_life is not None:
            raise ValueError('maintenance="paper" has no window= or half_life=')
    if unit is None:
        unit = "forward_path" if maintenance == "paper" else "session"
    check_counting(unit, keep_backtracks)
    if maintain_every is not None:
        maintain_every = whole_number(maintain_every, "maintain_every", 1)

    if window is not None and half_life is not None:
        raise ValueError("give window= or half_life=, not both")
    if step is not None and (window is None or _is_duration(step) != _is_duration(window)):
        raise ValueError("step= needs a window= of its own kind: two durations, or two counts")
    width, stride = _extent(window, "window"), _extent(step, "step")
    if width and stride and width % stride:
        raise ValueError(f"step={step!r} does not divide window={window!r}")

    return Settings(
        k=whole_number(k, "k", 1),
        unit=unit,
        keep_backtracks=bool(keep_backtracks),
        memory=parse_size(memory, "memory"),
        maintenance=maintenance,
        maintain_every=maintain_every,
        by_time=_is_duration(window) or _is_duration(half_life),
        window=width,
        step=width and (stride or _default_step(width)),
        half_life=_extent(half_life, "half_life"),
    )


def _is_duration(extent: Extent | None) -> bool:
    return isinstance(extent, timedelta) or (isinstance(extent, str) and not extent.isdecimal())


def _extent(extent: Extent | None, name: str) -> int | None:
    if extent is None:
        return None
    if not isinstance(extent, str | timedelta):
        return whole_number(extent, name, 1)
    size = parse_duration(extent, name) if _is_duration(extent) else int(str(extent))
    if not size:
        raise ValueError(f"{name}= is more than nothing, not {extent!r}")
    return size


def _default_step(window: int) -> int:
    """Return the largest divisor that is at most a tenth, or 1."""
    for steps in range(_FEWEST_DEFAULT_STEPS, math.isqrt(window) + 1):
        if window % steps == 0:
            return window // steps
    largest = min(math.isqrt(window), window // _FEWEST_DEFAULT_STEPS)
    return next((step for step in range(largest, 1, -1) if window % step == 0), 1)
