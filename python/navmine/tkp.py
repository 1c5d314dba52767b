"""The top paths, by DSM-TKP."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence, Sized
from datetime import datetime
from typing import Self, Unpack

from navmine import _core
from navmine.errors import LimitError, SnapshotError
from navmine.patterns import Patterns
from navmine.query import MAX_PATTERNS, Constraints, Page, Unit, check_counting, path_query
from navmine.sessions import Sessions, SessionsLike, as_sessions, open_source
from navmine.settings import Extent, Maintenance, Settings, forest_settings
from navmine.text import counted


def forward_paths(session: Iterable[Page]) -> list[tuple[Page, ...]]:
    """Split a session at its steps back.

    >>> forward_paths(["a", "b", "c", "a", "e"])
    [('a', 'b', 'c'), ('a', 'e')]
    """
    return _core.forward_paths(session)


def top_paths(
    sessions: SessionsLike,
    k: int = 10,
    *,
    unit: Unit = "session",
    keep_backtracks: bool = False,
    **constraints: Unpack[Constraints],
) -> Patterns:
    """Find the `k` most frequent runs of adjacent pages. The answer is exact.

    Args:
        sessions: `Sessions`, lists of pages, a column of lists, a frame or a path.
        k: How many rows to return; those that tie with the last come too.
        unit: Whether a support counts sessions, or forward paths as the paper does.
        keep_backtracks: Take sessions as they are, with their steps back and reloads.
        **constraints: `kind` (`"closed"`, the default, or `"all"`), `min_length` (2),
            `max_length`, `start`, `end`, `through`, `ties` and `max_patterns`.

    >>> sessions = [["home", "shop", "cart"], ["home", "shop", "cart"], ["home", "help"]]
    >>> list(top_paths(sessions, k=1))
    [Pattern(pages=('home', 'shop', 'cart'), support=2, error=0)]
    """
    query = path_query(k, constraints)
    check_counting(unit, keep_backtracks)
    answer = _core.top_paths(as_sessions(sessions)._core, query, unit, bool(keep_backtracks))
    return Patterns(answer, query, gapped=False, unit=unit)


class TKPForest:
    """The top paths of a stream, in one pass and in bounded memory. Threads may share one.

    Li and Lee, "Mining Top-K Path Traversal Patterns over Streaming Web Click-Sequences".

    Args:
        k: The number of rows that `top` gives by default.
        unit: As in `top_paths`; the paper's maintenance always counts forward paths.
        keep_backtracks: As in `top_paths`.
        memory: The most that the forest holds. It is exact for the first `memory / 64` clicks,
            and after that it gives bounds.
        maintenance: `"bounded"`, or `"paper"` for the published procedure, which bounds nothing.
        maintain_every: The forward paths between two runs of the paper's maintenance.
        window: Count only the latest sessions: a duration such as `"1h"`, or a number.
        step: By how much the window moves. It divides the window, by default into ten.
        half_life: Let sessions fade: a duration, or a number of sessions.

    >>> forest = TKPForest(k=1, window=2, step=1)
    >>> forest.update_many([["a", "b"], ["a", "c"], ["a", "c"]])
    >>> list(forest.top()), forest.bounds(["a", "b"])
    ([Pattern(pages=('a', 'c'), support=2, error=0)], (0, 0))
    """

    def __init__(
        self,
        k: int = 10,
        *,
        unit: Unit | None = None,
        keep_backtracks: bool = False,
        memory: int | str = "128MB",
        maintenance: Maintenance = "bounded",
        maintain_every: int | None = 1000,
        window: Extent | None = None,
        step: Extent | None = None,
        half_life: Extent | None = None,
    ) -> None:
        settings = forest_settings(
            k,
            unit=unit,
            keep_backtracks=keep_backtracks,
            memory=memory,
            maintenance=maintenance,
            maintain_every=maintain_every,
            window=window,
            step=step,
            half_life=half_life,
        )
        self._adopt(_core.Forest(settings))

    def update(self, session: Iterable[Page], time: float | datetime | None = None) -> None:
        """Add one session, with the time of its last click if the forest forgets by time."""
        self._core.update(session, time)

    def update_many(
        self, sessions: SessionsLike, times: Iterable[float | datetime] | None = None
    ) -> None:
        """Add sessions in order. If one is bad, those before it stay, and the error counts them."""
        source = open_source(sessions)
        if isinstance(source, Sized) and isinstance(times, Sized) and len(source) != len(times):
            raise ValueError(
                f"times= has {counted(len(times), 'time')} for {counted(len(source), 'session')}"
            )
        added, error = self._core.update_many(
            source._core if isinstance(source, Sessions) else source,
            None if times is None else iter(times),
        )
        if error is not None:
            progress = f"{added} sessions went in before it"
            if type(error) in (TypeError, ValueError, LimitError) and len(error.args) == 1:
                error.args = (f"{error} ({progress})",)
            else:
                error.add_note(progress)
            raise error

    def top(self, k: int | None = None, **constraints: Unpack[Constraints]) -> Patterns:
        """Answer as `top_paths` does, but on lower bounds. Asking changes nothing."""
        query = path_query(self.k if k is None else k, constraints)
        answer, exact, missed, figures = self._core.top(query)
        return Patterns(
            answer,
            query,
            gapped=False,
            unit=self.settings.unit,
            exact=exact,
            missed=missed,
            span=self._typed_span(figures["span"]),
        )

    def bounds(self, pages: Sequence[Page]) -> tuple[float, float]:
        """Return the least and the most that the support of any path can be."""
        return self._core.bounds(pages)

    def maintain(self) -> None:
        """Run the maintenance now. It runs by itself whenever it has to."""
        self._core.maintain()

    def merge(self, other: TKPForest) -> None:
        """Add the sessions of another forest that counts the same thing."""
        if not isinstance(other, TKPForest):
            raise TypeError(f"a forest merges with a TKPForest, not {type(other).__name__}")
        self._core.merge(other._core)

    def kr_list(self) -> dict[Page, int]:
        """Return the count of each page that has a tree: in the paper, its `esup`."""
        if (references := self._core.kr_list()) is not None:
            return dict(references)
        return {row.pages[0]: int(row.support) for row in self._every_path(max_length=1)}

    def lp_tree(self, page: Page) -> dict[tuple[Page, ...], float]:
        """Return the count of each tracked path that starts with `page`."""
        return {row.pages: row.support for row in self._every_path(start=page)}

    def save(self, path: str | os.PathLike[str], *, attachment: bytes = b"") -> None:
        """Write a snapshot. If that fails, an earlier file at `path` stays whole.

        `attachment` is saved in the same step, so it can say how far a stream has been read.
        """
        from navmine.files import replacing

        snapshot = self._core.to_snapshot(attachment)
        with replacing(path) as file:
            file.write(snapshot)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a snapshot."""
        return cls.load_with_attachment(path)[0]

    @classmethod
    def load_with_attachment(cls, path: str | os.PathLike[str]) -> tuple[Self, bytes]:
        """Read a snapshot, and the `attachment` that it was saved with."""
        with open(path, "rb") as file:  # noqa: PTH123 (pathlib is slow to import)
            # A large file that is no snapshot should fail before it is all read.
            data = file.read(len(_core.SNAPSHOT_MAGIC))
            if data == _core.SNAPSHOT_MAGIC:
                data += file.read()
        try:
            core, attachment = _core.Forest.from_snapshot(data)
        except SnapshotError as error:
            raise SnapshotError(f"{os.fspath(path)}: {error}") from None
        forest = cls.__new__(cls)
        forest._adopt(core)
        return forest, attachment

    @property
    def k(self) -> int:
        """The number of rows that `top` gives by default."""
        return self.settings.k

    @property
    def total(self) -> float:
        """The number of units that an answer covers."""
        return self._core.figures()["total"]

    @property
    def late(self) -> int:
        """The number of sessions that were left out as too old for the window, or as wild."""
        return self._core.figures()["late"]

    @property
    def span(self) -> tuple[float, float] | None:
        """The epoch seconds, or session numbers, that the window covers; the end is excluded."""
        return self._typed_span(self._core.figures()["span"])

    @property
    def nodes(self) -> int:
        """The number of nodes in the trees."""
        return self._core.figures()["nodes"]

    @property
    def memory_used(self) -> int:
        """The bytes held now, in trees, page names and buffers."""
        return self._core.figures()["memory_used"]

    def __repr__(self) -> str:
        unit = self.settings.unit.replace("_", " ")
        return f"<TKPForest: k={self.k}, {counted(self.total, unit)}>"

    def __getstate__(self) -> bytes:
        return self._core.to_snapshot(b"")

    def __setstate__(self, snapshot: bytes) -> None:
        self._adopt(_core.Forest.from_snapshot(snapshot)[0])

    def _adopt(self, core: _core.Forest) -> None:
        self._core = core
        self.settings = Settings(**core.settings())

    def _every_path(self, *, start: Page | None = None, max_length: int | None = None) -> Patterns:
        return self.top(MAX_PATTERNS, kind="all", min_length=1, start=start, max_length=max_length)

    def _typed_span(self, span: tuple[float, float] | None) -> tuple[float, float] | None:
        return span if span is None or self.settings.by_time else (int(span[0]), int(span[1]))
