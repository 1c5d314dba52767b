import _thread
import operator
import pickle
import signal
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from navmine import Sessionizer
from reading.samples import read

NOW = 1_772_532_000
YEAR = 365 * 86_400


def all_sessions(sessionizer, clicks):
    ended = [session for click in clicks for session in sessionizer.push(*click)]
    return [*ended, *sessionizer.flush()]


def with_times(sessions):
    return [tuple(row.values()) for row in pa.table(sessions).to_pylist()]


@st.composite
def streams(draw):
    """Clicks that are at most five seconds behind the newest."""
    step = st.sampled_from([0, 0, 1, 1, 4, 10, 11, 30, 10**6])
    click = st.tuples(
        st.sampled_from("uvw"), step, st.integers(0, 5), st.sampled_from(["/a", "/a/", "/b", "c"])
    )
    now, clicks = NOW, []
    for visitor, gap, delay, page in draw(st.lists(click, min_size=1, max_size=150)):
        now += gap
        clicks.append((visitor, now - delay, page))
    return clicks


@given(streams(), st.integers(1, 40), st.booleans())
def test_within_lateness_it_agrees_with_read(clicks, batch, keep_reloads):
    options = {"timeout": 10, "keep_reloads": keep_reloads}
    expected = read(pl.DataFrame(clicks, ["visitor", "time", "page"], orient="row"), **options)
    sessionizer, found = Sessionizer(lateness=5, **options), []
    for start in range(0, len(clicks), batch):
        found += with_times(
            sessionizer.push_many(*zip(*clicks[start : start + batch], strict=True))
        )
        sessionizer = pickle.loads(pickle.dumps(sessionizer))
    assert sorted(found + with_times(sessionizer.flush())) == sorted(with_times(expected))
    assert sessionizer.report.dropped == expected.report.dropped


def test_idle_visitors_end_as_time_moves_on():
    sessionizer = Sessionizer(timeout="30m", lateness="5m")
    sessionizer.push("ann", NOW, "a")
    assert not sessionizer.push("bob", NOW + 35 * 60, "b")
    assert sessionizer.open == 2
    assert list(sessionizer.push("bob", NOW + 35 * 60 + 1, "c")) == [("a",)]


def test_disorder_is_repaired_and_later_clicks_are_counted():
    sessionizer = Sessionizer(lateness=60)
    clicks = [(1, NOW, "a"), (1, NOW + 100, "c"), (1, NOW + 40, "b"), (1, NOW + 39, "late")]
    assert all_sessions(sessionizer, clicks) == [("a", "b", "c")]
    assert (sessionizer.late, sessionizer.report.rows, sessionizer.report.kept) == (1, 4, 3)


@pytest.mark.parametrize(("place", "ahead"), [(0, YEAR), (1, YEAR), (5, 10**3 * YEAR), (150, 7200)])
def test_one_wild_time_ends_no_session_and_makes_no_click_late(place, ahead):
    clicks = [(n % 100, NOW + n, f"p{n // 100}") for n in range(300)]
    clicks.insert(place, ("wild", NOW + ahead, "x"))
    sessionizer = Sessionizer()
    assert all_sessions(sessionizer, clicks) == [("p0", "p1", "p2")] * 100 + [("x",)]
    assert sessionizer.late == 0


def test_it_recovers_from_a_run_of_wild_times():
    clicks = [(n, NOW + n, "a") for n in range(200)]
    clicks[100:100] = [("wild", NOW + YEAR, "x")] * 5
    sessionizer = Sessionizer()
    assert len(all_sessions(sessionizer, clicks)) > 190
    assert sessionizer.late < 10


def test_a_real_pause_is_believed():
    sessionizer = Sessionizer()
    sessionizer.push_many(range(100), [NOW] * 100, ["a"] * 100)
    assert len(sessionizer.push_many(range(3), [NOW + YEAR] * 3, ["b"] * 3)) == 100


@pytest.mark.parametrize("visitors", [range(20_000), [0] * 20_000], ids=["many", "one"])
@pytest.mark.parametrize("lateness", [0, "1h"])
def test_at_the_cap_sessions_end_early_and_no_click_is_lost(visitors, lateness):
    sessionizer = Sessionizer(lateness=lateness, memory="64KB")
    ended = sessionizer.push_many(visitors, [NOW] * 20_000, map(str, range(20_000)))
    assert ended[0][0] == "0"
    assert sessionizer.evicted == len(ended)
    assert len(pickle.dumps(sessionizer)) < 64 * 1024
    assert ended.clicks + sessionizer.flush().clicks == 20_000


def test_threads_may_share_one():
    sessionizer = Sessionizer()

    def work(visitor):
        for round_ in range(100):
            size = 300 if round_ % 2 else 1
            sessionizer.push_many([visitor] * size, [NOW] * size, ["a"] * size)
            assert sessionizer.open

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert (sessionizer.report.rows, len(sessionizer.flush())) == (4 * 50 * 301, 4)


def test_the_state_holds_no_visitor():
    sessionizer = Sessionizer()
    sessionizer.push("192.0.2.1", NOW, "/a")
    assert b"192.0.2.1" not in pickle.dumps(sessionizer)


def test_hosts_are_decided_on_the_first_ten_thousand_views():
    def pages(first):
        urls = [*first, *["https://a.example/x"] * 10_000, *["https://b.example/y"] * 5000]
        sessionizer = Sessionizer()
        sessionizer.push_many(range(len(urls)), [NOW] * len(urls), urls)
        return set(sessionizer.flush().pages)

    assert pages(["https://b.example/y"] * 100) == {"/x", "/y"}
    assert pages(["https://b.example/y"] * 101) == {"a.example/x", "b.example/y"}


@pytest.mark.parametrize("column", [list, iter, np.array, pd.Series, pl.Series, pa.array])
@pytest.mark.parametrize("pages", [["b", "a"], [2, 1]])
@pytest.mark.parametrize(
    "times", [[NOW + 0.5, NOW + 0.25], [datetime(2026, 3, 3, 10, minute) for minute in (1, 0)]]
)
def test_containers(column, pages, times):
    sessionizer = Sessionizer()
    sessionizer.push_many(column(["v", "v"]), column(times), column(pages))
    ((found, start, _),) = with_times(sessionizer.flush())
    assert found == pages[::-1]
    assert start.replace(microsecond=0) == datetime(2026, 3, 3, 10, tzinfo=UTC)


@pytest.mark.parametrize(
    ("columns", "error"),
    [
        (([1, 2], [0], ["a"]), ValueError),
        (([1], ["soon"], ["a"]), ValueError),
        (([1], [0], [5]), TypeError),
        (([1, 1], [0, 0], ["a", 5]), TypeError),
        (([1], [0], [("a",)]), TypeError),
        (("ann", [0], ["a"]), TypeError),
    ],
)
def test_a_bad_push_changes_nothing(columns, error):
    sessionizer = Sessionizer()
    sessionizer.push(1, 0, "first")
    with pytest.raises(error):
        sessionizer.push_many(*columns)
    assert list(sessionizer.flush()) == [("first",)]


def new_visitors(count):
    clicks = np.arange(count)
    return pa.array(clicks // 2), pa.array(NOW + clicks // 100), pa.array(clicks % 7)


def test_a_large_batch_gives_the_sessions_that_its_parts_give():
    columns, whole, parted = new_visitors(2**21), Sessionizer(), Sessionizer()
    ended = pa.table(whole.push_many(*columns))
    halves = [
        pa.table(parted.push_many(*(column.slice(start, 2**20) for column in columns)))
        for start in (0, 2**20)
    ]
    assert ended.num_rows > 900_000
    assert ended.equals(pa.concat_tables(halves))
    assert pa.table(whole.flush()).equals(pa.table(parted.flush()))


def test_ctrl_c_in_a_large_batch_leaves_the_sessionizer_as_it_was():
    columns, sessionizer = new_visitors(8_000_000), Sessionizer()
    sessionizer.push("ann", NOW, 1)
    handler = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.3)
        with pytest.raises(KeyboardInterrupt):
            sessionizer.push_many(*columns)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, handler)
    assert sessionizer.report.rows == 1
    assert list(sessionizer.flush()) == [(1,)]


@pytest.mark.parametrize("is_pickled", [False, True])
def test_sessions_that_an_interrupted_call_ended_come_with_the_next(is_pickled):
    sessionizer = Sessionizer()
    sessionizer.push("ann", NOW, "/a")

    # All in C, so that the signal is still pending when the core is entered.
    calls = map(operator.call, [_thread.interrupt_main, sessionizer._core.flush])
    with pytest.raises(KeyboardInterrupt):
        list(calls)
    assert sessionizer.open == 0

    if is_pickled:
        sessionizer = pickle.loads(pickle.dumps(sessionizer))
    assert list(sessionizer.push("bob", NOW, "/b")) == [("/a",)]
    assert list(sessionizer.flush()) == [("/b",)]
