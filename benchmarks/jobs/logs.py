"""From a log or an event table to the top paths, beside DuckDB."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import navmine

from benchmarks.conversions import PARSE_COMBINED, connect, converted
from benchmarks.data import Bench
from benchmarks.measure import MB, Timing, in_child, timed
from benchmarks.results import Table, Verdict, agreement, mean_speedup

_AS_IN_SQL = {"kind": "all", "keep_backtracks": True, "max_length": 5}

# Each gives the page views, with their place in the file. The filters fit this log alone.
_VIEWS = {
    "JSON log": """
        SELECT hash(remote_addr, http_user_agent) AS visitor, time_iso8601 AS time, line,
               split_part(request_uri, '?', 1) AS page
        FROM (SELECT *, row_number() OVER () AS line FROM read_json($path, columns = {
            remote_addr: 'VARCHAR', time_iso8601: 'TIMESTAMP', request_method: 'VARCHAR',
            request_uri: 'VARCHAR', status: 'INTEGER', http_user_agent: 'VARCHAR'}))
        WHERE request_method = 'GET' AND status IN (200, 304) AND NOT contains(page, '.')
          AND NOT regexp_matches(http_user_agent, 'bot|HealthChecker')""",
    "CSV": """
        SELECT hash(visitor_id) AS visitor, timestamp AS time, row_number() OVER () AS line, page
        FROM read_csv($path, header = true, auto_detect = false, columns = {
            visitor_id: 'VARCHAR', timestamp: 'TIMESTAMP', page: 'VARCHAR'})""",
}
_TOP_PATHS = """
    WITH views AS ({views}),
    marked AS (
        SELECT *, coalesce(time - lag(time) OVER w > INTERVAL 30 MINUTE, true) AS is_first,
               page = lag(page) OVER w AS is_repeat
        FROM views WINDOW w AS (PARTITION BY visitor ORDER BY time, line)),
    steps AS (
        SELECT visitor, sum(is_first::INT) OVER w AS visit, page AS p1,
               {leads}
        FROM marked WHERE is_first OR NOT is_repeat
        WINDOW w AS (PARTITION BY visitor ORDER BY time, line)),
    runs AS ({runs})
    SELECT path, count(*) AS support FROM runs GROUP BY path
    QUALIFY rank() OVER (ORDER BY support DESC) <= 10 ORDER BY support DESC, path"""


def top_paths_sql(views: str) -> str:
    leads, runs, within = [], [], []
    for length in range(2, 6):
        leads.append(f"lead(page, {length - 1}) OVER w AS p{length}")
        leads.append(f"lead(is_first, {length - 1}) OVER w AS first{length}")
        within.append(f"NOT first{length}")
        path = ", ".join(f"p{step}" for step in range(1, length + 1))
        runs.append(
            f"SELECT DISTINCT visitor, visit, concat_ws(' ', {path}) AS path "
            f"FROM steps WHERE {' AND '.join(within)}"
        )
    return _TOP_PATHS.format(views=views, leads=", ".join(leads), runs=" UNION ALL ".join(runs))


def with_duckdb(query: str, path: Path) -> Timing:
    database = connect()
    return timed(lambda: database.execute(query, {"path": str(path)}).fetchall(), list)


def with_navmine(path: Path, options: dict[str, Any]) -> Timing:
    """The answer is the rows read, the page views kept and the top paths."""
    read, top_paths = navmine.read, navmine.top_paths

    def work() -> tuple[int, int, list[tuple[str, float]]]:
        sessions = read(path)
        found = top_paths(sessions, 10, **options)
        paths = [(" ".join(map(str, row.pages)), row.support) for row in found]
        return sessions.report.rows, sessions.report.kept, paths

    return timed(work, tuple)


def run(bench: Bench) -> Iterator[Table]:
    log = bench.shop_log(bench.scaled(1_000_000))
    parse_only = f"CREATE OR REPLACE TABLE log AS {PARSE_COMBINED}"
    races = [
        ("combined log", log, parse_only, {}),
        ("JSON log", converted(log, "jsonl"), top_paths_sql(_VIEWS["JSON log"]), _AS_IN_SQL),
        ("CSV", converted(log, "csv"), top_paths_sql(_VIEWS["CSV"]), _AS_IN_SQL),
        ("combined log, many pages", converted(log, "catalog.log"), parse_only, {}),
    ]
    rows = []
    for name, path, query, options in races:
        peer, peer_alone = (in_child(with_duckdb, query, path, threads=n) for n in (None, 1))
        ours, alone = (in_child(with_navmine, path, options, threads=n) for n in (None, 1))
        expected = [(ours.answer[0],)] if query == parse_only else ours.answer[2]
        rows.append(
            {
                "input": name,
                "rows": ours.answer[0],
                "size (MB)": path.stat().st_size / MB,
                "DuckDB (s)": peer.seconds,
                "navmine (s)": ours.seconds,
                "ratio": peer.seconds / ours.seconds,
                "ratio, 1 thread": peer_alone.seconds / alone.seconds,
                "answer": agreement((peer.answer, ours.answer), (expected, alone.answer)),
            }
        )
    yield Table(
        "From a file to the top paths",
        "For the combined log DuckDB only parses the lines into typed columns, and row counts are "
        "compared. For the others it makes the same sessions and counts runs of 2 to 5 pages in "
        "SQL, and the top 10 are compared. On one thread, both sides have one. The shop "
        "has 46 pages; in the last log each page view has one of half a million, Zipf-like.",
        rows,
        [
            mean_speedup("Combined log", rows[:1], 3, "Log to top paths\nvs DuckDB only parsing"),
            mean_speedup("JSON log", rows[1:2], 3, "JSON log to top paths\nvs DuckDB"),
            mean_speedup("CSV", rows[2:3], 3, "CSV to top paths\nvs DuckDB"),
            mean_speedup("Combined log, many pages", rows[3:], 3),
        ],
    )

    longer = bench.shop_log(bench.scaled(3_000_000))
    small, large = (in_child(with_navmine, path, {}) for path in (log, longer))
    per_view = (large.peak - small.peak) / (large.answer[1] - small.answer[1])
    yield Table(
        "Memory for a combined log",
        "The process's peak, from the file to the top paths.",
        [
            {"lines": t.answer[0], "page views": t.answer[1], "peak (MB)": t.peak / MB}
            for t in (small, large)
        ],
        [Verdict("Memory for each further page view", per_view, 40, " bytes", at_most=True)],
    )
