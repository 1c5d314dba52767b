"""From supports to an answer: the constraints, then closed or maximal, then the top k."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import groupby

from navmine.errors import LimitError
from navmine.patterns import Pattern
from navmine.query import Page, Query, Unit

Pages = tuple[Page, ...]
Containment = Callable[[Pages, Pages], bool]


class Answer(list[Pattern]):
    """A list of rows, with the facts that `navmine.Patterns` gives about them."""

    total: float = 0
    unit: Unit = "session"
    exact: bool = True
    missed: float | None = 0
    more_tied: bool = False
    span: tuple[float, float] | None = None


def contains_path(pages: Pages, path: Pages) -> bool:
    return any(pages[start : start + len(path)] == path for start in range(len(pages)))


def contains_pattern(pages: Pages, pattern: Pages) -> bool:
    rest = iter(pages)
    return all(page in rest for page in pattern)


def select(supports: Mapping[Pages, float], query: Query, contains: Containment) -> Answer:
    """Answer a query from the supports of all that meets its threshold."""
    members = [pages for pages in supports if meets_constraints(pages, query)]
    if query.kind == "maximal":
        members = list(uncontained(members, contains))
    members.sort(key=lambda pages: -supports[pages])

    answer = Answer()
    for support, tied in groupby(members, key=supports.__getitem__):
        if query.k and len(answer) >= query.k:
            break
        kept: Iterable[Pages] = tied
        if query.kind == "closed":
            kept = uncontained(kept, contains)
        answer += [Pattern(pages, support) for pages in sorted(kept)]
    if query.k and not query.ties:
        answer.more_tied = len(answer) > query.k
        del answer[query.k :]
    check_limit(len(answer), query)
    return answer


def meets_constraints(pages: Pages, query: Query) -> bool:
    return (
        query.min_length <= len(pages) <= (query.max_length or len(pages))
        and query.start in (None, pages[0])
        and query.end in (None, pages[-1])
        and query.through in (None, *pages)
    )


def uncontained(members: Iterable[Pages], contains: Containment) -> Iterator[Pages]:
    """Yield the members that no longer member contains."""
    # Containment is transitive, so a member need only be compared with those that were kept.
    kept_with: defaultdict[Page, list[Pages]] = defaultdict(list)
    for pages in sorted(members, key=len, reverse=True):
        rivals = min((kept_with[page] for page in pages), key=len)
        if not any(contains(longer, pages) for longer in rivals):
            for page in set(pages):
                kept_with[page].append(pages)
            yield pages


def check_limit(held: int, query: Query) -> None:
    if held > query.max_patterns:
        raise LimitError(
            f"there are more than max_patterns={query.max_patterns} rows or candidates; "
            'try kind="closed", ties=False, a higher min_support= or a max_length='
        )
