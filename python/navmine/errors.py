"""The errors that navmine raises, besides `TypeError`, `ValueError` and `OSError`."""


class NavmineError(Exception):
    """The base of navmine's own errors."""


class DataError(NavmineError):
    """The input cannot be read. The message names the cause and the place."""


class SnapshotError(NavmineError):
    """A snapshot is damaged, is no snapshot, or comes from a newer navmine."""


class LimitError(NavmineError):
    """A limit was passed. The message says what to change."""
