"""One module for each job. Its `run(bench)` yields `Table`s."""

# In the order of the results.
JOBS = [
    "patterns",
    "condensed",
    "paths",
    "long_session",
    "stream",
    "endurance",
    "accuracy",
    "logs",
    "startup",
    "report",
    "spark",
    "wide",
    "dsm_tkp",
    "flwap",
]
LONG_JOBS = ["endurance", "spark"]  # minutes each, so they run only when they are named
