"""Every answer straight from its definition, sharing nothing with navmine or its reference.

A row here is a pair: pages and support.
"""

from collections import Counter
from fractions import Fraction
from itertools import combinations, pairwise
from math import ceil


def forward_paths(session):
    paths, stack, moved_forward = [], [], False
    for page in session:
        if stack and page == stack[-1]:
            continue
        if page in stack:
            if moved_forward:
                paths.append(tuple(stack))
            stack, moved_forward = stack[: stack.index(page) + 1], False
        else:
            stack, moved_forward = [*stack, page], True
    return [*paths, tuple(stack)] if moved_forward else paths


def runs(pages):
    return {tuple(pages[i:j]) for i, j in combinations(range(len(pages) + 1), 2)}


def subsequences(pages, max_gap=None):
    return {
        tuple(pages[i] for i in places)
        for length in range(1, len(pages) + 1)
        for places in combinations(range(len(pages)), length)
        if max_gap is None or all(b - a - 1 <= max_gap for a, b in pairwise(places))
    }


def units(session, unit="session", keep_backtracks=False):
    """Return the set of paths in each unit that a session counts as."""
    if keep_backtracks:
        return [runs(session)]
    each = [runs(path) for path in forward_paths(session)]
    return each if unit == "forward_path" else [set().union(*each)]


def path_supports(sessions, **counting):
    return Counter(path for s in sessions for paths in units(s, **counting) for path in paths)


def top_paths(sessions, k=10, *, unit="session", keep_backtracks=False, **options):
    supports = path_supports(sessions, unit=unit, keep_backtracks=keep_backtracks)
    return answer(supports, runs, k=k, **{"kind": "closed", "min_length": 2} | options)


def frequent_patterns(sessions, min_support=None, *, max_gap=None, kind="all", **options):
    supports = Counter(p for session in sessions for p in subsequences(session, max_gap))
    if isinstance(min_support, str):
        min_support = ceil(Fraction(min_support.removesuffix("%")) / 100 * len(sessions))
    elif isinstance(min_support, float):
        min_support = ceil(Fraction(str(min_support)) * len(sessions))
    frequent = {pages: n for pages, n in supports.items() if n >= (min_support or 1)}
    parts = runs if kind == "closed" and max_gap is not None else subsequences
    return answer(frequent, parts, kind=kind, **options)


def answer(
    supports,
    parts,
    *,
    kind,
    k=None,
    ties=True,
    min_length=1,
    max_length=None,
    start=None,
    end=None,
    through=None,
):
    """Apply the constraints, then the kind, then k. `parts` gives all that some pages contain."""
    members = {
        pages: support
        for pages, support in supports.items()
        if min_length <= len(pages) <= (max_length or len(pages))
        and start in (None, pages[0])
        and end in (None, pages[-1])
        and through in (None, *pages)
    }
    if kind != "all":
        covered = {
            part
            for pages, support in members.items()
            for part in parts(pages) - {pages}
            if kind == "maximal" or members.get(part) == support
        }
        members = {pages: support for pages, support in members.items() if pages not in covered}
    rows = sorted(members.items(), key=lambda row: (-row[1], row[0]))
    if k is None or len(rows) <= k:
        return rows
    return [row for row in rows if row[1] >= rows[k - 1][1]] if ties else rows[:k]
