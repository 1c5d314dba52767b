"""What `Sessions` and `Patterns` share: rows that stay in Rust until they are asked for."""

from __future__ import annotations

import operator
from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING, Generic, Self, TypeVar, overload

if TYPE_CHECKING:
    import polars

Row = TypeVar("Row")

_ROWS_AT_ONCE = 512  # few enough to be freed before the garbage collector looks at them


class Rows(ABC, Generic[Row]):
    """Read-only rows that are made on demand."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def _rows(self, start: int, stop: int) -> list[Row]: ...

    @abstractmethod
    def _select(self, indices: range) -> Self: ...

    @abstractmethod
    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Export the rows through the Arrow PyCapsule interface."""

    @overload
    def __getitem__(self, index: int) -> Row: ...

    @overload
    def __getitem__(self, index: slice) -> Self: ...

    def __getitem__(self, index: int | slice) -> Row | Self:
        if isinstance(index, slice):
            return self._select(range(len(self))[index])
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"there is no row {index} among {len(self)}")
        row = operator.index(index) % len(self)
        return self._rows(row, row + 1)[0]

    def __iter__(self) -> Iterator[Row]:
        starts = range(0, len(self), _ROWS_AT_ONCE)
        return chain.from_iterable(self._rows(start, start + _ROWS_AT_ONCE) for start in starts)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Rows | list):
            return NotImplemented
        return len(self) == len(other) and all(map(operator.eq, self, other))

    def to_polars(self) -> polars.DataFrame:
        """Return the rows as a Polars frame."""
        import polars
        from arro3.core import RecordBatchReader

        # A batch at a time, since Polars does not stop on Ctrl-C.
        batches = RecordBatchReader.from_stream(self)
        no_rows = batches.schema.empty_table()
        frames = [polars.DataFrame(batch) for batch in batches]
        return polars.concat(frames or [polars.DataFrame(no_rows)])
