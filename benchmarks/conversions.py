"""The shop's log in other formats."""

import os
from pathlib import Path
from typing import Any

PARSE_COMBINED = """
    SELECT client, strptime(day || zone, '[%d/%b/%Y:%H:%M:%S%z]') AS time,
           request, status, size, referrer, agent
    FROM read_csv($path, delim = ' ', quote = '"', header = false, auto_detect = false, columns = {
        client: 'VARCHAR', ident: 'VARCHAR', name: 'VARCHAR', day: 'VARCHAR', zone: 'VARCHAR',
        request: 'VARCHAR', status: 'INTEGER', size: 'BIGINT', referrer: 'VARCHAR',
        agent: 'VARCHAR'})"""

_REQUESTS = f"""
    SELECT *, split_part(request, ' ', 1) AS method, split_part(request, ' ', 2) AS uri,
           strftime(time, '%Y-%m-%dT%H:%M:%S') AS stamp
    FROM ({PARSE_COMBINED})"""
_EVENTS = f"""
    SELECT hex(hash(client, agent)) AS visitor_id, stamp || 'Z' AS timestamp,
           split_part(uri, '?', 1) AS page
    FROM ({_REQUESTS})"""
_NGINX_JSON = f"""
    SELECT client AS remote_addr, stamp || '+00:00' AS time_iso8601, method AS request_method,
           uri AS request_uri, status::VARCHAR AS status, size::VARCHAR AS body_bytes_sent,
           referrer AS http_referer, agent AS http_user_agent
    FROM ({_REQUESTS})"""
_W3C = f"""
    SELECT concat_ws(' ', replace(stamp, 'T', ' '), client, method, split_part(uri, '?', 1),
                     status, replace(agent, ' ', '+'))
           AS "#Fields: date time c-ip cs-method cs-uri-stem sc-status cs(User-Agent)"
    FROM ({_REQUESTS})"""
_ALB = f"""
    SELECT printf('https %s.000000Z app/shop/1 %s:443 10.0.0.1:80 0.000 0.001 0.000 %d %d 90 %d '
                  '"%s https://shop.example:443%s HTTP/2.0" "%s" - -',
                  stamp, client, status, status, size, method, uri, agent)
    FROM ({_REQUESTS})"""
# Each page view gets one of half a million pages, the n-th about 1/n as often as the first.
_CATALOG = f"""
    SELECT printf('%s - - [%s +0000] "%s %s HTTP/1.1" %d %d "%s" "%s"',
                  client, strftime(time, '%d/%b/%Y:%H:%M:%S'), method,
                  if(contains(uri, '.'), uri, '/catalog/item-' || item),
                  status, size, referrer, agent)
    FROM (SELECT *, pow(500000, hash(client, time, uri) % 999983 / 999983)::INT AS item
          FROM ({_REQUESTS}))"""
_UNQUOTED = "FORMAT csv, DELIMITER '\t', QUOTE ''"

# In the event tables every request is an event.
FORMATS = {
    "catalog.log": (_CATALOG, _UNQUOTED + ", HEADER false"),
    "jsonl": (_NGINX_JSON, "FORMAT json"),
    "w3c": (_W3C, _UNQUOTED),
    "alb": (_ALB, _UNQUOTED + ", HEADER false"),
    "csv": (_EVENTS, "FORMAT csv"),
    "csv.gz": (_EVENTS, "FORMAT csv, COMPRESSION gzip"),
    "csv.zst": (_EVENTS, "FORMAT csv, COMPRESSION zstd"),
    "parquet": (_EVENTS, "FORMAT parquet"),
}


def connect() -> Any:
    """Open DuckDB with as many threads as navmine has in this process."""
    import duckdb

    threads = os.environ.get("RAYON_NUM_THREADS")
    database = duckdb.connect(config={"threads": threads} if threads else {})
    database.execute("SET TimeZone = 'UTC'")
    return database


def converted(log: Path, suffix: str) -> Path:
    path = log.with_suffix(f".{suffix}")
    if not path.exists():
        query, options = FORMATS[suffix]
        draft = path.with_name("draft")
        connect().execute(
            f"COPY ({query}) TO $draft ({options})", {"path": str(log), "draft": str(draft)}
        )
        draft.replace(path)
    return path
