"""One HTML file that shows how people move through a site."""

from __future__ import annotations

import os
from typing import Unpack

from navmine.query import Constraints, Threshold, Unit
from navmine.reading.inputs import is_among, is_snapshot
from navmine.sessions import SessionsLike
from navmine.tkp import TKPForest

ROWS = 50
TITLE = "How people move through the site"


def write_report(
    sessions: SessionsLike | TKPForest,
    path: str | os.PathLike[str],
    *,
    k: int = ROWS,
    title: str = TITLE,
    unit: Unit | None = None,
    keep_backtracks: bool = False,
    min_support: Threshold | None = None,
    max_gap: int | None = None,
    **constraints: Unpack[Constraints],
) -> None:
    """Write a report that opens offline. If that fails, an earlier file at `path` stays whole.

    Args:
        sessions: Whatever the miners take; or a forest or its snapshot, for paths with bounds.
        path: Where to write.
        k: The rows in each ranking.
        title: The report's heading.
        unit, keep_backtracks: How paths are counted, as in `top_paths`.
        min_support, max_gap: For the patterns, as in `frequent_patterns`.
        **constraints: For the paths and the patterns. `ties` is false by default.
    """
    from navmine.files import replacing
    from navmine.report import content, page

    question = content.Question(k, unit, keep_backtracks, min_support, max_gap, constraints)
    question.check()
    if isinstance(sessions, str | os.PathLike):
        if is_among(path, [sessions]):
            raise ValueError(f"the report would overwrite its input {os.fspath(path)!r}")
        if is_snapshot(sessions):
            sessions = TKPForest.load(sessions)
    with replacing(path) as file:
        page.write(content.describe(sessions, question), title, file)
