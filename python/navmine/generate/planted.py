"""Sessions made of planted patterns, after the IBM Quest generator that the FLWAP paper uses."""

from collections.abc import Iterator
from random import Random

from navmine.generate.draws import MAX_MEAN_LENGTH, check_range, positive_poisson, weighted

_SHARED_WITH_PREVIOUS = 0.25
_MEAN_KEPT = 0.75


def quest(
    sessions: int = 100_000,
    *,
    pages: int = 2000,
    length: float = 10.0,
    pattern_length: float = 4.0,
    patterns: int = 5000,
    seed: int = 0,
) -> Iterator[list[int]]:
    """Yield sessions over the pages 1 to `pages`. The defaults are N2KC10S4 at D = 100,000.

    A pool holds `patterns` patterns, whose sizes are Poisson with mean `pattern_length` and whose
    weights are exponential. Each shares some pages with the one before it. A session, whose size
    is Poisson with mean `length`, is filled with patterns from the pool, less some of their pages.
    """
    check_range("sessions", sessions, 0)
    check_range("pages", pages, 1)
    check_range("length", length, 1, MAX_MEAN_LENGTH)
    check_range("pattern_length", pattern_length, 1, 1000)
    check_range("patterns", patterns, 1, 1_000_000)

    rng = Random(seed)
    uniform = rng.random
    draw_pattern_size = positive_poisson(rng, pattern_length)
    pool = []
    previous: list[int] = []
    for _ in range(patterns):
        previous = [
            rng.choice(previous)
            if previous and uniform() < _SHARED_WITH_PREVIOUS
            else rng.randint(1, pages)
            for _ in range(draw_pattern_size())
        ]
        pool.append((previous, max(0.1, rng.gauss(_MEAN_KEPT, 0.1))))
    draw_pattern = weighted(rng, pool, [rng.expovariate(1) for _ in pool])
    draw_size = positive_poisson(rng, length)

    def fill() -> list[int]:
        size = draw_size()
        session: list[int] = []
        while len(session) < size:
            pattern, kept = draw_pattern()
            session += [page for page in pattern if uniform() < kept]
        return session[:size]

    return (fill() for _ in range(sessions))
