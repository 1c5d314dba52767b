"""`Patterns`, the answer of every miner."""

from __future__ import annotations

from collections.abc import Sequence
from typing import IO, TYPE_CHECKING, Any, NamedTuple, Self

from navmine import _core
from navmine.exports import Rows
from navmine.query import Kind, Page, Query, Unit

if TYPE_CHECKING:
    import pandas
    import plotly.graph_objects


class Pattern(NamedTuple):
    """One row. Its true support is between `support` and `support + error`."""

    pages: tuple[Page, ...]
    support: float
    error: float | None = 0


class Patterns(Rows[Pattern], Sequence[Pattern]):
    """Ranked paths or patterns: a read-only sequence of `Pattern`, best first.

    Attributes:
        gapped: Whether the rows are patterns, which may skip pages, rather than paths.
        unit: What a support counts, `"session"` or `"forward_path"`.
        exact: Whether the rows are provably the true answer.
        missed: The most support that a path which a forest does not track could have.
        span: The times, or the session numbers, that a window covers (the end is excluded).
        kind, k, min_support, max_gap: The question, with the threshold as a count.
    """

    def __init__(
        self,
        core: _core.Answer,
        query: Query,
        *,
        gapped: bool,
        unit: Unit = "session",
        exact: bool = True,
        missed: float | None = 0,
        span: tuple[float, float] | None = None,
    ) -> None:
        self._core = core
        self.gapped = gapped
        self.unit = unit
        self.exact = exact
        self.missed = missed
        self.span = span
        self.kind: Kind = query.kind
        self.k = query.k
        self.min_support = query.min_support
        self.max_gap = query.max_gap

    @property
    def total(self) -> float:
        """The number of units that were counted."""
        return self._core.total

    @property
    def more_tied(self) -> bool:
        """Whether `ties=False` left out rows with the same support as the last."""
        return self._core.more_tied

    def write(self, file: IO[bytes], to: str = "jsonl") -> None:
        """Write the rows to a binary file as `"jsonl"`, `"csv"` or `"spmf"`."""
        self._core.write(file, to)

    def to_pandas(self) -> pandas.DataFrame:
        """Return a pandas frame of `pages` (tuples), `support`, `error`, `share`, `confidence`."""
        import numpy
        import pandas

        columns: dict[str, Any] = {"pages": pandas.Series(self._core.tuples(), dtype=object)}
        for name, values in self._core.columns():
            columns[name] = numbers = numpy.frombuffer(values, dtype=numpy.float64)
            is_count = name in ("support", "error") and isinstance(self.total, int)
            if is_count and not numpy.isnan(numbers).any():
                columns[name] = numbers.astype(numpy.int64)
        return pandas.DataFrame(columns)

    def plot(self, rows: int = 20) -> plotly.graph_objects.Figure:
        """Return the first `rows` as a Plotly bar chart, which a notebook displays."""
        from navmine.report import figures

        return figures.to_plotly(figures.bar_figure(self, rows))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._core.arrow_stream()

    def __len__(self) -> int:
        return len(self._core)

    def __repr__(self) -> str:
        from navmine.table import format_table

        return format_table(self)

    def _repr_html_(self) -> str:
        from navmine.table import format_html

        return format_html(self)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_core": self._core.to_bytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _core=_core.Answer.from_bytes(state["_core"]))

    def _rows(self, start: int, stop: int) -> list[Pattern]:
        return self._core.rows(start, stop, Pattern)

    def _select(self, indices: range) -> Self:
        part = object.__new__(type(self))
        vars(part).update(vars(self), _core=self._core.select(indices))
        return part
