"""`cross_check`: the Rust core beside the pure-Python reference, on your own data."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, NamedTuple

import navmine
from navmine.query import Constraints, Threshold, check_choice
from navmine.sessions import SessionsLike, as_sessions

if TYPE_CHECKING:
    from navmine import reference

_MINERS = ("top_paths", "TKPForest", "frequent_patterns")
_COUNTING = ("unit", "keep_backtracks")
_ROUNDING = 1e-9


class CrossCheck(NamedTuple):
    """What `cross_check` found. It is true if there was no difference."""

    checked: tuple[str, ...]
    difference: str | None

    def __bool__(self) -> bool:
        return self.difference is None

    def __repr__(self) -> str:
        return self.difference or f"Rust and the reference agree on {', '.join(self.checked)}"


def cross_check(
    sessions: SessionsLike,
    min_support: Threshold | None = None,
    *,
    k: int | None = None,
    max_gap: int | None = None,
    times: Iterable[float | datetime] | None = None,
    miners: Sequence[str] | None = None,
    **options: Any,
) -> CrossCheck:
    """Run the Rust core and the reference with the same options, and report the first difference.

    With `min_support` or `max_gap` it checks `frequent_patterns`. Without them, or with options
    that only paths have, it checks `top_paths` and `TKPForest`. `miners` names others. A forest
    that has pruned or decayed is checked against the true support of every path.

    The reference is thousands of times slower, so give it a sample of large data.

    >>> cross_check([["a", "b", "a", "c"], ["a", "c"]], k=3)
    Rust and the reference agree on top_paths, TKPForest
    """
    from navmine import reference

    data = as_sessions(sessions)
    query = {name: options.pop(name) for name in Constraints.__annotations__ if name in options}
    if miners is None:
        for_patterns = min_support is not None or max_gap is not None
        miners = _MINERS[:2] * (bool(options) or not for_patterns) + _MINERS[2:] * for_patterns
    top = 10 if k is None else k

    for done, miner in enumerate(miners, 1):
        check_choice(miner, "miners", _MINERS)
        if miner == "TKPForest":
            forest, model = navmine.TKPForest(top, **options), reference.TKPForest(top, **options)
            times = None if times is None else list(times)
            forest.update_many(data, times=times)
            model.update_many(data, times=times)
            differences = _between_forests(forest, model, query, options)
        else:
            if miner == "top_paths":
                own = {"k": top} | {name: options[name] for name in _COUNTING if options.get(name)}
            else:
                own = {
                    "min_support": min_support,
                    "k": k if min_support else top,
                    "max_gap": max_gap,
                }
            ours, theirs = (getattr(x, miner)(data, **own, **query) for x in (navmine, reference))
            differences = _between_answers(ours, theirs)
        if difference := next(differences, None):
            return CrossCheck(tuple(miners[:done]), f"{miner}: {difference}")
    return CrossCheck(tuple(miners), None)


def _between_answers(ours: navmine.Patterns, theirs: reference.Answer) -> Iterator[str]:
    for number, (our_row, their_row) in enumerate(zip_longest(ours, theirs)):
        yield from _between(f"row {number}", our_row, their_row)
    for fact in ("total", "unit", "exact", "more_tied"):
        yield from _between(fact, getattr(ours, fact), getattr(theirs, fact))


def _between_forests(
    forest: navmine.TKPForest,
    model: reference.TKPForest,
    query: dict[str, Any],
    settings: dict[str, Any],
) -> Iterator[str]:
    answer = forest.top(**query)
    if settings.get("maintenance") == "paper":
        ours, theirs = forest.kr_list(), model.kr_list()
        for page in sorted(ours.keys() | theirs.keys()):
            yield from _between(f"the esup of {page!r}", ours.get(page), theirs.get(page))
            yield from _between(f"the tree of {page!r}", forest.lp_tree(page), model.lp_tree(page))
        yield from _between_answers(answer, model.top(**query))
        return

    yield from _between("late", forest.late, model.late)
    yield from _between("span", forest.span, model.span)
    if not math.isclose(forest.total, model.total, rel_tol=2 * _ROUNDING):
        yield from _between("total", forest.total, model.total)
    if answer.exact:
        yield from _between_answers(answer, model.top(**query))
        return

    slack = 1 + 2 * _ROUNDING if isinstance(forest.total, float) else 1
    claims = [(row.pages, row.support, row.support + (row.error or 0)) for row in answer]
    for pages, _, _ in model.top(2**62, kind="all", min_length=1, max_patterns=2**62):
        lower, upper = forest.bounds(pages)
        claims.append((pages, lower, upper if lower else min(upper, answer.missed or 0)))
    for pages, lower, upper in claims:
        support = model.bounds(pages)[0]
        if not lower / slack <= support <= upper * slack:
            yield f"{pages} has a support of {support}, outside its bounds {lower} and {upper}"


def _between(what: str, ours: object, theirs: object) -> Iterator[str]:
    if ours != theirs:
        yield f"{what} is {ours} in Rust, and {theirs} in the reference"
