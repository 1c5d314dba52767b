"""FLWAP: pattern growth on first-occurrence linked WAP-trees. Figures are those of the paper."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, Unpack

from navmine.query import Constraints, Page, Query, Threshold, pattern_query
from navmine.reference.answers import (
    Answer,
    Pages,
    check_limit,
    contains_path,
    contains_pattern,
    select,
)
from navmine.reference.paths import checked
from navmine.sessions import SessionsLike, as_sessions


@dataclass(eq=False, repr=False, slots=True)
class Node:
    label: Page
    parent: Node | None = None
    count: int = 0
    children: dict[Page, Node] = field(default_factory=dict)

    def child(self, label: Page) -> Node:
        if label not in self.children:
            self.children[label] = Node(label, self)
        return self.children[label]

    def prefix(self) -> Pages:
        """Return the labels from the root to this node."""
        node, labels = self, []
        while node.parent:
            labels.append(node.label)
            node = node.parent
        return tuple(reversed(labels))


class WAPTree:
    """Sessions as a tree of shared prefixes (Figure 2)."""

    def __init__(self, sessions: SessionsLike = ()) -> None:
        self.root = Node("")
        for session in as_sessions(sessions):
            node = self.root
            node.count += 1
            for page in session:
                node = node.child(page)
                node.count += 1

    def __len__(self) -> int:
        return self.root.count

    def first_occurrences(self, page: Page) -> list[tuple[Pages, int]]:
        """Return the prefix and count of each node of `page` that has no such ancestor."""
        return sorted((node.prefix(), node.count) for node in link(self.root)[page])

    def project(self, page: Page) -> WAPTree:
        """Return the tree of what follows the first `page` in each session."""
        tree = WAPTree()
        tree.root = merged(link(self.root)[page])
        return tree

    def support(self, pages: Iterable[Page]) -> int:
        """Theorem 1: a pattern's support is the size of its projection."""
        tree = self
        for page in checked(pages):
            tree = tree.project(page)
        return len(tree)

    def mine(
        self,
        min_support: Threshold | None = None,
        *,
        k: int | None = None,
        max_gap: int | None = None,
        rebuild: Literal["never", "always", "adaptive"] = "always",
        **constraints: Unpack[Constraints],
    ) -> Answer:
        """Return the frequent patterns. Like the paper, it rebuilds whatever `rebuild` says."""
        query = pattern_query(min_support, k, max_gap, constraints, len(self))
        as_paths = query.kind == "closed" and max_gap is not None
        contains = contains_path if as_paths else contains_pattern
        grow = pattern_growth if max_gap is None else growth_within_gaps

        # For the top k, lower the threshold until there are k rows.
        least = query.min_support or 1
        threshold = least if k is None or query.kind == "maximal" else max(len(self), least)
        while True:
            supports: dict[Pages, int] = {}
            for pattern, support in grow(self.root, threshold, query):
                supports[pattern] = support
                check_limit(len(supports), query)
            answer = select(supports, query, contains)
            if threshold == least or len(answer) >= (k or 0):
                answer.total = len(self)
                return answer
            threshold = max(least, threshold * 3 // 4)


def frequent_patterns(
    sessions: SessionsLike,
    min_support: Threshold | None = None,
    *,
    k: int | None = None,
    max_gap: int | None = None,
    **constraints: Unpack[Constraints],
) -> Answer:
    """Build the tree and mine it."""
    return WAPTree(sessions).mine(min_support, k=k, max_gap=max_gap, **constraints)


def link(root: Node) -> defaultdict[Page, list[Node]]:
    """Figure 4: list each label's first occurrences, in one pre-order walk.

    The figure lets any node pop its label's stack. Only the node that pushed may.
    """
    links: defaultdict[Page, list[Node]] = defaultdict(list)
    pushed: set[Page] = set()
    walk = [(child, "enter") for child in root.children.values()]
    while walk:
        node, action = walk.pop()
        if action == "pop":
            pushed.remove(node.label)
            continue
        if node.label not in pushed:
            pushed.add(node.label)
            links[node.label].append(node)
            walk.append((node, "pop"))
        walk += [(child, "enter") for child in node.children.values()]
    return links


def merged(subtrees: list[Node]) -> Node:
    """Figure 3, line 2: build one tree out of the subtrees under some first occurrences."""
    root = Node("")
    walk = [(node, root) for node in subtrees]
    while walk:
        source, target = walk.pop()
        target.count += source.count
        walk += [(child, target.child(label)) for label, child in source.children.items()]
    return root


def pattern_growth(root: Node, threshold: int, query: Query) -> Iterator[tuple[Pages, int]]:
    """Figure 3, with a list in place of the recursion."""
    pending: list[tuple[Pages, list[Node]]] = [((), [root])]
    while pending:
        prefix, subtrees = pending.pop()
        for page, occurrences in link(merged(subtrees)).items():
            pattern, support = (*prefix, page), sum(node.count for node in occurrences)
            if support < threshold or is_hopeless(pattern, query):
                continue
            if query.kind != "all" and has_free_step(prefix, occurrences, query):
                continue
            yield pattern, support
            pending.append((pattern, occurrences))


def is_hopeless(pattern: Pages, query: Query) -> bool:
    """Tell whether a pattern, and all that grows from it, breaks a constraint."""
    too_long = query.max_length is not None and len(pattern) > query.max_length
    return too_long or query.start not in (None, pattern[0])


def has_free_step(prefix: Pages, occurrences: list[Node], query: Query) -> bool:
    """Tell whether one page comes before all these occurrences, and may be inserted there.

    Inserting it costs no support, so nothing that grows from here is closed or maximal.
    """
    if query.max_length is not None or (query.start is not None and not prefix):
        return False
    return bool(set.intersection(*(set(node.prefix()[:-1]) for node in occurrences)))


def growth_within_gaps(root: Node, threshold: int, query: Query) -> Iterator[tuple[Pages, int]]:
    """Grow patterns from all the nodes that they can end at: under a gap, the first may not do."""
    pending: list[tuple[Pages, set[Node]]] = [((), {root})]
    while pending:
        prefix, ends = pending.pop()
        reachable: defaultdict[Page, set[Node]] = defaultdict(set)
        for node in below(ends, query.max_gap if prefix else None):
            reachable[node.label].add(node)
        for page, nodes in reachable.items():
            pattern, support = (*prefix, page), sessions_through(nodes)
            if support >= threshold and not is_hopeless(pattern, query):
                yield pattern, support
                pending.append((pattern, nodes))


def below(nodes: Iterable[Node], max_gap: int | None) -> Iterator[Node]:
    """Yield the descendants of some nodes that have at most `max_gap` nodes in between."""
    level, gap = list(nodes), 0
    while level and (max_gap is None or gap <= max_gap):
        level, gap = [child for node in level for child in node.children.values()], gap + 1
        yield from level


def sessions_through(nodes: set[Node]) -> int:
    """Count the sessions that pass any of the nodes, each at the first one that it passes."""

    def is_first(node: Node) -> bool:
        ancestor = node.parent
        while ancestor and ancestor not in nodes:
            ancestor = ancestor.parent
        return ancestor is None

    return sum(node.count for node in nodes if is_first(node))
