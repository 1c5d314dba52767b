"""Learn the routes people take through a site."""

from navmine._core import __version__
from navmine.errors import DataError, LimitError, NavmineError, SnapshotError

__all__ = [
    "DataError",
    "LimitError",
    "NavmineError",
    "SnapshotError",
    "__version__",
]
