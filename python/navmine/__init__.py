"""Learn the routes people take through a site."""

from navmine._core import __version__
from navmine.account import Report
from navmine.checking import cross_check
from navmine.errors import DataError, LimitError, NavmineError, SnapshotError
from navmine.patterns import Pattern, Patterns
from navmine.reading import read
from navmine.report import write_report
from navmine.sessionizer import Sessionizer
from navmine.sessions import Sessions
from navmine.tkp import TKPForest, forward_paths, top_paths
from navmine.wap import WAPTree, frequent_patterns

__all__ = [
    "DataError",
    "LimitError",
    "NavmineError",
    "Pattern",
    "Patterns",
    "Report",
    "Sessionizer",
    "Sessions",
    "SnapshotError",
    "TKPForest",
    "WAPTree",
    "__version__",
    "cross_check",
    "forward_paths",
    "frequent_patterns",
    "read",
    "top_paths",
    "write_report",
]
