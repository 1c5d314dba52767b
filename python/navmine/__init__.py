"""Learn the routes people take through a site."""

from navmine._core import __version__
from navmine.account import Report
from navmine.checking import cross_check
from navmine.errors import DataError, LimitError, NavmineError, SnapshotError
from navmine.reading import read
from navmine.sessionizer import Sessionizer
from navmine.sessions import Sessions

__all__ = [
    "DataError",
    "LimitError",
    "NavmineError",
    "Report",
    "Sessionizer",
    "Sessions",
    "SnapshotError",
    "__version__",
    "cross_check",
    "read",
]
