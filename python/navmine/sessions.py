"""`Sessions`, and everything that can stand in for it."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import IO, TYPE_CHECKING, Any, Self, TypeAlias, cast

from navmine import _core
from navmine.account import Report
from navmine.exports import Rows
from navmine.query import Page, whole_number

if TYPE_CHECKING:
    import pandas
    import plotly.graph_objects

SessionsLike: TypeAlias = "Sessions | Iterable[Iterable[Page]] | str | os.PathLike[str] | Any"


class Sessions(Rows[tuple[Page, ...]]):
    """Sessions held compactly in Rust: read-only, indexed and iterated as tuples of pages.

    `navmine.read` makes them from files and frames, and this class from lists.

    >>> sessions = Sessions([["home", "cart"], ["home", "help", "cart"]])
    >>> list(sessions.containing(["home", "cart"], max_gap=0))
    [('home', 'cart')]
    """

    def __init__(self, sessions: SessionsLike = (), report: Report | None = None) -> None:
        if not isinstance(sessions, _core.Sessions):
            source = open_source(sessions)
            if isinstance(source, Sessions):
                sessions, report = source._core, report or source.report
            else:
                sessions = _core.Sessions(source)
        self._core: _core.Sessions = sessions
        self.report: Report = report or Report(rows=len(self), kept=len(self))

    @property
    def pages(self) -> Collection[Page]:
        """The distinct pages."""
        return _Pages(self._core)

    @property
    def clicks(self) -> int:
        """The number of clicks in all sessions."""
        return self._core.clicks

    def containing(self, pages: Sequence[Page], max_gap: int | None = None) -> Sessions:
        """Return the sessions that hold `pages` in order: the evidence for a pattern."""
        gap = None if max_gap is None else whole_number(max_gap, "max_gap", 0)
        return Sessions(self._core.containing(pages, gap))

    def write(self, file: IO[bytes], to: str = "jsonl") -> None:
        """Write the sessions to a binary file as `"jsonl"`, `"csv"` or `"spmf"`."""
        self._core.write(file, to)

    def to_pandas(self) -> pandas.DataFrame:
        """Return a pandas frame with `pages` as tuples, and `start` and `end` if known."""
        import pandas

        columns = {"pages": pandas.Series(self._rows(0, len(self)), dtype=object)}
        for name, times in zip(("start", "end"), self._core.times(), strict=True):
            if times:
                columns[name] = pandas.to_datetime(pandas.Series(times), unit="us", utc=True)
        return pandas.DataFrame(columns)

    def plot_flow(self, steps: int = 4, pages: int = 7) -> plotly.graph_objects.Figure:
        """Return the first `steps` as a Plotly Sankey diagram that names `pages` pages in each."""
        from navmine.report import counts, figures

        return figures.to_plotly(figures.flow_figure(counts.first_steps(self, steps, pages)))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._core.arrow_stream()

    def __len__(self) -> int:
        return len(self._core)

    def __repr__(self) -> str:
        return f"<Sessions: {len(self):,} sessions, {self.clicks:,} clicks>"

    def __getstate__(self) -> tuple[bytes, Report]:
        return self._core.to_bytes(), self.report

    def __setstate__(self, state: tuple[bytes, Report]) -> None:
        self._core, self.report = _core.Sessions.from_bytes(state[0]), state[1]

    def _rows(self, start: int, stop: int) -> list[tuple[Page, ...]]:
        return self._core.tuples(start, stop)

    def _select(self, indices: range) -> Self:
        return type(self)(self._core.select(indices))


class _Pages(Collection[Page]):
    def __init__(self, sessions: _core.Sessions) -> None:
        self._sessions = sessions

    def __contains__(self, page: object) -> bool:
        return self._sessions.has_page(page)

    def __iter__(self) -> Iterator[Page]:
        return iter(self._sessions.pages())

    def __len__(self) -> int:
        return self._sessions.page_count


def as_sessions(data: SessionsLike) -> Sessions:
    """Return `data` if it is `Sessions`, and else read it."""
    return data if isinstance(data, Sessions) else Sessions(data)


def open_source(data: SessionsLike) -> Sessions | Iterable[Iterable[Page]]:
    """Read a file or a frame, and leave lists, generators and list columns for the core."""
    if isinstance(data, Sessions | list | tuple):
        return data
    is_frame = hasattr(type(data), "columns") or hasattr(type(data), "read_next_batch")
    if is_frame or isinstance(data, str | os.PathLike) or hasattr(data, "read"):
        from navmine.reading import read

        return read(data)
    if getattr(getattr(data, "dtype", None), "kind", None) == "O" and not _is_arrow_backed(data):
        return iter(data)  # a pandas column of Python objects gains nothing from Arrow
    if str(getattr(data, "dtype", None)) == "List(Null)":
        return iter(data)  # Polars exports lists with no page at all as invalid Arrow
    if hasattr(data, "__arrow_c_array__") and not hasattr(data, "__arrow_c_stream__"):
        from arro3.core import ChunkedArray

        return cast("Iterable[Iterable[Page]]", ChunkedArray.from_arrow(cast("Any", data)))
    if isinstance(data, bytes) or not (
        isinstance(data, Iterable) or hasattr(data, "__arrow_c_stream__")
    ):
        raise TypeError(
            f"sessions are lists of pages, a column of lists, a frame or a path, "
            f"not {type(data).__name__}"
        )
    return data


def _is_arrow_backed(column: Any) -> bool:
    return hasattr(column.dtype, "pyarrow_dtype")
