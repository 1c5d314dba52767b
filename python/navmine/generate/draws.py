"""Random draws, and the checks of parameters, that the generators share."""

import math
from bisect import bisect
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from random import Random
from typing import TypeVar

T = TypeVar("T")

MAX_MEAN_LENGTH = 1_000_000


def check_range(name: str, value: float, least: float, most: float = math.inf) -> None:
    if not least <= value <= most:
        allowed = f"at least {least:,}" if most == math.inf else f"from {least:,} to {most:,}"
        raise ValueError(f"{name}= must be {allowed}, not {value}")


def thresholds(weights: Iterable[float]) -> list[float]:
    """Cut [0, 1) in proportion to the weights, so that `bisect` of a uniform draw picks one."""
    *sums, total = accumulate(weights)
    return [partial / total for partial in sums]


def weighted(rng: Random, choices: Sequence[T], weights: Iterable[float]) -> Callable[[], T]:
    """Return a function that draws one of the choices."""
    cuts, uniform = thresholds(weights), rng.random
    return lambda: choices[bisect(cuts, uniform())]


def positive_poisson(rng: Random, mean: float) -> Callable[[], int]:
    """Return a function that draws from a Poisson distribution, with 0 taken as 1."""
    reach = 10 * math.sqrt(mean) + 10
    values = range(max(0, int(mean - reach)), int(mean + reach))
    chances = (math.exp(n * math.log(mean) - mean - math.lgamma(n + 1)) for n in values)
    return weighted(rng, [max(1, n) for n in values], chances)
