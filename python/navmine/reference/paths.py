"""Forward paths, and the top-k paths by a plain count."""

from collections import Counter
from collections.abc import Iterable
from typing import Unpack

from navmine.query import Constraints, Page, Unit, check_counting, path_query
from navmine.reference.answers import Answer, Pages, contains_path, select
from navmine.sessions import Sessions, SessionsLike, as_sessions


def forward_paths(session: Iterable[Page]) -> list[Pages]:
    """Split a session into its maximal forward references (DSM-TKP, section 2)."""
    paths: list[Pages] = []
    stack: list[Page] = []
    moved_forward = False
    for page in checked(session):
        if page not in stack:
            stack.append(page)
            moved_forward = True
        elif page != stack[-1]:
            if moved_forward:
                paths.append(tuple(stack))
            del stack[stack.index(page) + 1 :]
            moved_forward = False
    if moved_forward:
        paths.append(tuple(stack))
    return paths


def top_paths(
    sessions: SessionsLike,
    k: int = 10,
    *,
    unit: Unit = "session",
    keep_backtracks: bool = False,
    **constraints: Unpack[Constraints],
) -> Answer:
    """Count every path, and return the top k."""
    query = path_query(k, constraints)
    check_counting(unit, keep_backtracks)
    supports: Counter[Pages] = Counter()
    total = 0
    for session in as_sessions(sessions):
        for paths in units_of(session, unit, keep_backtracks, query.max_length):
            supports.update(paths)
            total += 1
    answer = select(supports, query, contains_path)
    answer.total, answer.unit = total, unit
    return answer


def units_of(
    session: Pages, unit: Unit, keep_backtracks: bool, longest: int | None = None
) -> list[set[Pages]]:
    """Return, for each unit that a session counts as, the paths that the unit supports."""
    walks = [session] if keep_backtracks else forward_paths(session)
    each = [
        {
            walk[start : start + length]
            for length in range(1, min(len(walk), longest or len(walk)) + 1)
            for start in range(len(walk) - length + 1)
        }
        for walk in walks
    ]
    return each if unit == "forward_path" else [set().union(*each)]


def checked(session: Iterable[Page]) -> Pages:
    """Return a session as a tuple. What counts as a session is decided in one place, the core."""
    return Sessions([session])[0]
