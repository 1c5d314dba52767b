import json
from datetime import UTC, date, datetime, time, timedelta

import navmine
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from reading.samples import hit, read, visits

START = datetime(2026, 3, 3, 10, tzinfo=UTC)


def test_the_same_clicks_give_the_same_sessions_in_any_container(tmp_path):
    count = 40_000
    clicks = {
        "user_id": [f"10.0.{n * n % 251}.{n % 7}" for n in range(count)],
        "timestamp": [START + timedelta(seconds=n * 7919 % 40_000) for n in range(count)],
        "page": [f"/p/{n * 31 % 17}/?n={n}" for n in range(count)],
    }
    frame = pl.DataFrame(clicks)
    lines = [hit(page, f"{at:%T}", who=who) for who, at, page in zip(*clicks.values(), strict=True)]
    (tmp_path / "a.log").write_text("".join(lines))
    frame.write_csv(tmp_path / "a.csv")
    frame.write_ndjson(tmp_path / "a.jsonl")
    frame.write_parquet(tmp_path / "a.parquet")
    expected = read(tmp_path / "a.log")
    assert 1000 < len(expected) < expected.clicks < count
    for source in [
        *tmp_path.iterdir(),
        (tmp_path / "a.parquet").read_bytes(),
        frame,
        frame.lazy(),
        frame.cast({"page": pl.Categorical, "timestamp": pl.Datetime("ns", "Asia/Tokyo")}),
        [frame[:5], frame[5:]],
        pa.table(clicks).to_reader(max_chunksize=999),
        pd.DataFrame(clicks),
        pd.DataFrame(clicks).astype({"page": "category", "user_id": object}).set_index("timestamp"),
    ]:
        sessions = read(source)
        assert pa.table(sessions) == pa.table(expected)
        assert sessions.report.dropped == expected.report.dropped


def test_integer_pages_stay_int():
    pages = [0, -(2**63), 2**63 - 1]
    assert list(read(pl.DataFrame({"session": [1, 1, 1], "page": pages}))) == [tuple(pages)]
    with_gap = read(pd.DataFrame({"session": [1, 1, None], "page": [3, None, 4]}))
    assert (list(with_gap), with_gap.report.dropped) == ([(3,)], {"no_page": 1, "no_visitor": 1})


@pytest.mark.parametrize("page", [1.5, True, b"\xff"])
def test_other_pages_are_refused(page):
    with pytest.raises((TypeError, navmine.DataError), match=r"page|UTF-8"):
        read(pa.table({"session": [1], "page": [page]}))


def test_ids_that_floats_have_run_together_are_refused():
    with pytest.raises(navmine.DataError, match="as text"):
        read(pd.DataFrame({"client_id": [1234567890.1709543107], "page": ["a"]}))


def test_columns_that_are_not_read_may_hold_anything():
    frame = pd.DataFrame({"user": [1, "x"], "page": ["a", "b"], "junk": [object(), {1: 2}]})
    assert visits(frame) == ["a", "b"]


def test_a_date_column_with_a_time_column():
    days, times = [date(2026, 3, 4), date(2026, 3, 3)], [time(0, 1), time(23, 59)]
    assert visits(pl.DataFrame({"user": 1, "date": days, "time": times, "page": ["b", "a"]})) == [
        "a b"
    ]


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_column_of_lists_is_one_session_a_row(library):
    lists = [["/a/", "/a/"], ["b"]]
    assert visits(library({"user": [1, 1], "route": lists})) == ["/a/ /a/", "b"]
    assert visits(library({"x": lists, "y": lists[::-1]}), page="y") == ["b", "/a/ /a/"]


def test_nested_parameters_of_ga4(tmp_path):
    def event(second, page, session):
        values = [
            ("ga_session_id", None, session),
            ("other", "x", None),
            ("page_location", page, None),
        ]
        parameters = [
            {"key": k, "value": {"string_value": s, "int_value": i}} for k, s, i in values
        ]
        return {
            "event_timestamp": 1772532000_000000 + second,
            "event_name": "page_view",
            "event_params": parameters,
            "user_pseudo_id": "1.2",
        }

    events = [
        event(2, "https://x.example/b", 7),
        event(1, "https://x.example/a", 7),
        event(3, "/c", 8),
    ]
    pq.write_table(pa.Table.from_pylist(events), tmp_path / "events.parquet")
    assert visits(tmp_path / "events.parquet") == ["/a /b", "/c"]
    assert visits("".join(json.dumps(event) + "\n" for event in events)) == ["/a /b", "/c"]


def test_an_empty_frame_has_no_sessions():
    assert visits(pd.DataFrame({"user": [], "page": []})) == visits(pl.DataFrame()) == []


def test_a_cut_off_parquet_file_is_an_error(tmp_path):
    path = tmp_path / "a.parquet"
    pq.write_table(pa.table({"user": [1], "page": ["a"]}), path)
    path.write_bytes(path.read_bytes()[:-10])
    with pytest.raises(navmine.DataError, match=r"a\.parquet.*cut off"):
        read(path)
