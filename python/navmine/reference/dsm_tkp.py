"""DSM-TKP as published: the TKP-forest and its maintenance. Figures are those of the paper."""

from collections import Counter

from navmine.query import Page
from navmine.reference.answers import Pages


class PaperForest:
    """The KR-list, and for each of its pages an LP-tree, in which a node is named by its path."""

    def __init__(self, k: int, maintain_every: int | None) -> None:
        self.k = k
        self.maintain_every = maintain_every
        self.kr_list: Counter[Page] = Counter()
        self.lp_trees: dict[Page, Counter[Pages]] = {}
        self.total = 0
        self.has_deleted = False

    def insert(self, forward_path: Pages) -> None:
        """Figure 1: count the pages, and insert each suffix into the tree of its first page."""
        for start, page in enumerate(forward_path):
            self.kr_list[page] += 1
            tree = self.lp_trees.setdefault(page, Counter())
            for stop in range(start + 1, len(forward_path) + 1):
                tree[forward_path[start:stop]] += 1
        self.total += 1
        if self.maintain_every and self.total % self.maintain_every == 0:
            self.maintain()

    def maintain(self) -> None:
        """Figure 5. As in the paper's example, "k-th largest" counts distinct supports."""
        if len(self.kr_list) <= self.k:
            return
        kth_largest = sorted(set(self.kr_list.values()), reverse=True)[: self.k][-1]
        for page, esup in list(self.kr_list.items()):
            if esup < kth_largest:
                del self.kr_list[page], self.lp_trees[page]
                self.has_deleted = True
            else:
                self.kr_list[page] = esup - kth_largest + 1

    def supports(self) -> dict[Pages, int]:
        """Section 3.3: the estimated support of every path in the trees."""
        return {path: esup for tree in self.lp_trees.values() for path, esup in tree.items()}
