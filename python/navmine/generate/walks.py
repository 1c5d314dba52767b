"""Random walks on a traversal tree: the data of DSM-TKP's section 4.1."""

from bisect import bisect
from collections.abc import Iterator
from random import Random

from navmine.generate.draws import MAX_MEAN_LENGTH, check_range, positive_poisson, thresholds

_ROOT = 0
_MAX_PAGES = 2_000_000


def traversal(
    sessions: int = 100_000,
    *,
    height: int = 10,
    length: float = 5.0,
    min_fanout: int = 4,
    max_fanout: int = 7,
    back: float = 0.25,
    seed: int = 0,
) -> Iterator[list[int]]:
    """Yield walks from the root of a tree of `height` levels. The defaults are H10.P5.D100K.

    A walk's size is Poisson with mean `length`. From a page with n children it goes back with
    chance 1 / (n + 1), and otherwise to a child by that child's exponential weight. From a leaf
    it goes back with chance `back`, and otherwise to any inner page.

    The paper leaves the tree's shape open. Here one child of each page reaches the full height,
    and its siblings reach about half of it.
    """
    check_range("sessions", sessions, 0)
    check_range("height", height, 2, 100)
    check_range("length", length, 1, MAX_MEAN_LENGTH)
    check_range("min_fanout", min_fanout, 1, _MAX_PAGES)
    check_range("max_fanout", max_fanout, min_fanout, _MAX_PAGES)
    check_range("back", back, 0, 1)

    rng = Random(seed)
    parents, children = _grow_tree(rng, height, min_fanout, max_fanout)
    inner_pages = [page for page, below in enumerate(children) if below]
    anywhere = [back + (1 - back) * n / len(inner_pages) for n in range(len(inner_pages))]
    from_leaf = (anywhere, inner_pages)

    # For each page, the cuts of a uniform draw and the links that follow the one to its parent.
    moves = []
    for page, below in enumerate(children):
        if not below:
            moves.append(from_leaf)
            continue
        weights = [rng.expovariate(1) for _ in below]
        to_parent = 0 if page == _ROOT else sum(weights) / len(below)
        moves.append((thresholds([to_parent, *weights]), below))

    draw_size, uniform = positive_poisson(rng, length), rng.random

    def walk() -> list[int]:
        page = _ROOT
        pages = [page]
        for _ in range(draw_size() - 1):
            cuts, links = moves[page]
            choice = bisect(cuts, uniform())
            page = links[choice - 1] if choice else parents[page]
            pages.append(page)
        return pages

    return (walk() for _ in range(sessions))


def _grow_tree(
    rng: Random, height: int, min_fanout: int, max_fanout: int
) -> tuple[list[int], list[list[int]]]:
    """Return each page's parent and children. Pages are numbered level by level."""
    draw_height = {h: positive_poisson(rng, h / 2) for h in range(2, height + 1)}
    parents, heights = [_ROOT], [height]
    children: list[list[int]] = []
    for page, own in enumerate(heights):
        fanout = rng.randint(min_fanout, max_fanout) if own > 1 else 0
        children.append(list(range(len(parents), len(parents) + fanout)))
        parents += [page] * fanout
        heights += [min(own - 1, draw_height[own]()) if n else own - 1 for n in range(fanout)]
        if len(parents) > _MAX_PAGES:
            raise ValueError(
                f"the tree would have over {_MAX_PAGES:,} pages; lower height= or max_fanout="
            )
    return parents, children
