"""`read`: from files and frames to sessions."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping
from typing import Unpack

from navmine import _core
from navmine.account import report_of
from navmine.reading import inputs
from navmine.reading.inputs import Source
from navmine.reading.options import ReadOptions, checked, compile_rules
from navmine.sessions import Sessions

# These would change sessions that were made from clicks.
_FOR_CLICKS = ("include", "exclude", "fold_ids", "rewrite", "timeout", "methods", "statuses")


def read(source: Source | Iterable[Source], **options: Unpack[ReadOptions]) -> Sessions:
    r"""Read access logs, event tables or files of sessions. The format is told from the content.

    `source` is a path, a glob, a folder, `"-"` for stdin, a binary file, a pandas, Polars or Arrow
    frame, or several of these. The result's `.report` accounts for every row, and its notes are
    also raised as warnings.

    Args:
        format, log_format, separator, encoding: how a file is written.
        visitor, session, time, order, page, time_format: a table's columns.
        methods, statuses, keep_assets, keep_bots, include, exclude: what a page view is.
        keep_host, keep_query, fold_ids, rewrite: what a page is called.
        timeout, keep_reloads: how clicks become sessions.

    >>> from io import BytesIO
    >>> list(read(BytesIO(b"user,time,page\nann,60,/cart?ref=1\nann,0,/\n")))
    [('/', '/cart')]
    """
    sessions = Reading(source, options).run()
    for note in sessions.report.notes:
        warnings.warn(note, stacklevel=2)
    return sessions


class Reading:
    """One call of `read`, whose progress another thread may watch."""

    def __init__(self, source: Source | Iterable[Source], options: Mapping[str, object]) -> None:
        self._settings = checked(options)
        self._reader = _core.Reader(compile_rules(self._settings))
        self._inputs = inputs.distinct(inputs.expand(source))

    @property
    def bytes_read(self) -> int:
        return self._reader.progress

    @property
    def total_bytes(self) -> int | None:
        return inputs.size_of(self._inputs)

    def run(self) -> Sessions:
        inputs.feed(self._reader, self._inputs)
        sessions, facts = self._reader.finish()
        notes = tuple(
            f"{name}= has no effect: the input holds whole sessions, which are taken as they are"
            for name in _FOR_CLICKS
            if self._settings.get(name) and facts["rows"] and not facts["from_clicks"]
        )
        return Sessions(sessions, report_of(facts, notes))
