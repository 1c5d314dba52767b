"""The options of a question, checked once for the miners and the reference alike."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Literal, NamedTuple, SupportsIndex, TypeAlias, TypedDict

Page: TypeAlias = str | int
Kind: TypeAlias = Literal["all", "closed", "maximal"]
Unit: TypeAlias = Literal["session", "forward_path"]
Threshold: TypeAlias = int | float | str

MAX_PATTERNS = 50_000_000
_LARGEST = 2**62  # more than any count, and less than the core's integers hold


class Constraints(TypedDict, total=False):
    """The options that paths and patterns share."""

    kind: Kind
    min_length: int
    max_length: int | None
    start: Page | None
    end: Page | None
    through: Page | None
    ties: bool
    max_patterns: int


class Query(NamedTuple):
    """A question whose options make sense together."""

    kind: Kind
    min_length: int
    max_length: int | None = None
    start: Page | None = None
    end: Page | None = None
    through: Page | None = None
    ties: bool = True
    max_patterns: int = MAX_PATTERNS
    k: int | None = None
    min_support: int | None = None
    max_gap: int | None = None


def path_query(k: int, constraints: Constraints) -> Query:
    """Check a question about paths."""
    defaults = Query(kind="closed", min_length=2, k=whole_number(k, "k", 1))
    if constraints.get("max_length") == 1:
        defaults = defaults._replace(min_length=1)
    return _constrained(defaults, constraints, kinds=("all", "closed"))


def pattern_query(
    min_support: Threshold | None,
    k: int | None,
    max_gap: int | None,
    constraints: Constraints,
    total: int,
) -> Query:
    """Check a question about the patterns in `total` sessions."""
    if min_support is None and k is None:
        raise ValueError('give min_support= (such as 50 or "1%"), k=, or both')
    if min_support is None and constraints.get("kind") == "maximal":
        raise ValueError('kind="maximal" needs a min_support=')
    defaults = Query(
        kind="all",
        min_length=1,
        k=None if k is None else whole_number(k, "k", 1),
        min_support=None if min_support is None else support_count(min_support, total),
        max_gap=None if max_gap is None else whole_number(max_gap, "max_gap", 0),
    )
    return _constrained(defaults, constraints, kinds=("all", "closed", "maximal"))


def check_counting(unit: Unit, keep_backtracks: bool) -> None:
    """Check a way of counting paths."""
    check_choice(unit, "unit", ("session", "forward_path"))
    if _flag(keep_backtracks, "keep_backtracks") and unit != "session":
        raise ValueError('keep_backtracks=True counts sessions, so it needs unit="session"')


def support_count(threshold: Threshold, total: int) -> int:
    """Return a threshold as a count. A share is rounded up, on the decimal as it was typed."""
    expected = (
        f'min_support= is a count, a share in (0, 1] or a percentage such as "0.5%", '
        f"not {threshold!r}"
    )
    if isinstance(threshold, bool) or not isinstance(threshold, str | Real):
        raise TypeError(expected)
    text = str(threshold).strip()
    if isinstance(threshold, Integral) or (text.isascii() and text.isdigit()):
        return whole_number(int(text), "min_support", 1)

    from decimal import Decimal

    try:
        share = Decimal(text.removesuffix("%")).scaleb(-2 if text.endswith("%") else 0)
        if 0 < share <= 1:
            return max(1, math.ceil(share * total))
    except ArithmeticError:
        pass
    raise ValueError(expected)


def whole_number(value: SupportsIndex, name: str, least: int) -> int:
    """Check that the option `name` is an integer of at least `least`."""
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{name}= is an int, not {value!r}")
    if (number := operator.index(value)) < least:
        raise ValueError(f"{name}= is at least {least}, not {number}")
    return min(number, _LARGEST)


def check_choice(value: object, name: str, choices: Sequence[str]) -> None:
    """Check that the option `name` is one of `choices`."""
    if value not in choices:
        raise ValueError(f"{name}= is {' or '.join(map(repr, choices))}, not {value!r}")


def _constrained(defaults: Query, constraints: Constraints, kinds: Sequence[Kind]) -> Query:
    for name in constraints.keys() - Constraints.__annotations__.keys():
        from navmine.reading.options import OPTIONS

        advice = f"; it is an option of read: navmine.read(data, {name}=...)" * (name in OPTIONS)
        raise TypeError(f"unexpected keyword argument {name!r}{advice}")
    query = defaults._replace(**constraints)
    check_choice(query.kind, "kind", kinds)
    min_length = whole_number(query.min_length, "min_length", 1)
    max_length = query.max_length
    if max_length is not None:
        max_length = whole_number(max_length, "max_length", 1)
        if max_length < min_length:
            raise ValueError(f"max_length={max_length} is below min_length={min_length}")
    return query._replace(
        min_length=min_length,
        max_length=max_length,
        start=_anchor(query.start, "start"),
        end=_anchor(query.end, "end"),
        through=_anchor(query.through, "through"),
        ties=_flag(query.ties, "ties"),
        max_patterns=whole_number(query.max_patterns, "max_patterns", 1),
    )


def _anchor(page: Page | None, name: str) -> Page | None:
    if page is None or isinstance(page, str):
        return page
    if isinstance(page, bool) or not hasattr(page, "__index__"):
        raise TypeError(f"{name}= is one page, a str or an int, not {page!r}")
    return operator.index(page)


def _flag(value: bool, name: str) -> bool:
    if value not in (True, False):
        raise TypeError(f"{name}= is True or False, not {value!r}")
    return bool(value)
