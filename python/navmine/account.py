"""The account of a reading: every row is kept or counted under one reason."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Report:
    """What became of the rows that were read: `rows == kept + sum(dropped.values())`."""

    rows: int
    kept: int
    dropped: dict[str, int] = field(default_factory=dict)
