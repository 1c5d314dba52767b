"""The same sessions and the same answers, on Apache Spark."""

try:
    import pyarrow  # noqa: F401
    import pyspark  # noqa: F401
except ModuleNotFoundError as error:
    raise ImportError(
        f'navmine.spark needs {error.name}; install it with: pip install "navmine[spark]"'
    ) from None

from navmine.spark.mining import frequent_patterns, top_paths
from navmine.spark.reading import sessions

__all__ = ["frequent_patterns", "sessions", "top_paths"]
