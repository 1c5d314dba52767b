"""No answer depends on what the sessions came in."""

from collections import deque
from itertools import cycle
from random import Random

import brute
import navmine
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from strategies import random_sessions, rows

NUMBERS = random_sessions(0, 60, 12, 6)
TEXTS = [[f"/é/{'long' * page}{page}" for page in session] for session in NUMBERS]
INTEGER_TYPES = [getattr(pa, f"{u}int{bits}")() for u in ("", "u") for bits in (8, 16, 32, 64)]
STRING_TYPES = [pa.string(), pa.large_string(), pa.string_view()]


def assert_mined_as(make, sessions):
    forest = navmine.TKPForest()
    forest.update_many(make())
    assert rows(forest.top()) == rows(navmine.top_paths(make())) == brute.top_paths(sessions)
    expected = brute.frequent_patterns(sessions, 3)
    assert rows(navmine.frequent_patterns(make(), 3)) == expected
    assert rows(navmine.WAPTree(make()).mine(3)) == expected
    assert forest.total == len(sessions)


@pytest.mark.parametrize("sessions", [NUMBERS, TEXTS], ids=["int", "str"])
@pytest.mark.parametrize(
    "wrap",
    [
        lambda s: tuple(map(tuple, s)),
        lambda s: (session for session in s),
        lambda s: deque(map(deque, s)),
        lambda s: [np.array(session) for session in s],
        lambda s: dict(enumerate(s)).values(),
        lambda s: navmine.Sessions(s),
        pd.Series,
        lambda s: pa.array(s).to_pandas(),
        lambda s: pd.Series(pa.array(s), dtype=pd.ArrowDtype(pa.array(s).type)),
        lambda s: pd.DataFrame({"pages": s}),
        pl.Series,
        lambda s: pl.concat([pl.Series(s[:20]), pl.Series(s[20:])], rechunk=False),
        lambda s: pl.Series(s[:7] + s).slice(7),
        lambda s: pl.DataFrame({"pages": s}),
        lambda s: pa.array(s[:7] + s + s[:3]).slice(7, len(s)),
        lambda s: pa.chunked_array([s[:20], [], s[20:]], pa.array(s).type),
        lambda s: pa.table({"pages": s}),
    ],
)
def test_container(sessions, wrap):
    assert_mined_as(lambda: wrap(sessions), sessions)


@pytest.mark.parametrize("list_type", [pa.list_, pa.large_list])
@pytest.mark.parametrize("page_type", INTEGER_TYPES + STRING_TYPES, ids=str)
def test_arrow_page_type(list_type, page_type):
    sessions = TEXTS if page_type in STRING_TYPES else NUMBERS
    assert_mined_as(lambda: pa.array(sessions, list_type(page_type)), sessions)


@pytest.mark.parametrize("index_type", [pa.int8(), pa.uint16(), pa.int32(), pa.uint64()], ids=str)
@pytest.mark.parametrize("sessions", [NUMBERS, TEXTS], ids=["int", "str"])
def test_arrow_dictionaries_that_differ_by_chunk(index_type, sessions):
    def chunk(part):
        plain = pa.array(part)
        coded = plain.values.dictionary_encode()
        coded = pa.DictionaryArray.from_arrays(coded.indices.cast(index_type), coded.dictionary)
        return pa.ListArray.from_arrays(plain.offsets, coded)

    assert_mined_as(lambda: pa.chunked_array([chunk(sessions[:9]), chunk(sessions[9:])]), sessions)


def test_polars_categoricals_and_enums():
    names = [*sorted({page for session in TEXTS for page in session}), "unused"]
    for page_type in (pl.Categorical, pl.Enum(names)):
        column = pl.Series(TEXTS).cast(pl.List(page_type))
        assert_mined_as(column.clone, TEXTS)
        assert "unused" not in navmine.Sessions(column).pages


def test_rows_of_one_size():
    sessions = [session[:2] for session in NUMBERS if len(session) >= 2]
    assert_mined_as(lambda: np.array(sessions), sessions)
    assert_mined_as(lambda: pa.array([[0, 0], *sessions], pa.list_(pa.int64(), 2))[1:], sessions)


@pytest.mark.parametrize("dtype", ["datetime64[ns]", "timedelta64[ns]", float, bool, bytes])
def test_a_numpy_array_of_other_things_than_pages_is_refused(dtype):
    with pytest.raises(TypeError, match="session 1: a page is a str or an int"):
        navmine.Sessions([np.array([1, 2]), np.array([1, 2]).astype(dtype)])


def test_a_shuffled_list_of_sessions_of_any_kind():
    kinds = cycle([list, list, tuple, deque, lambda _: [], lambda session: session * 20])
    sessions = [next(kinds)(session) for session in TEXTS * 500]
    Random(0).shuffle(sessions)
    assert list(navmine.Sessions(sessions)) == list(map(tuple, sessions))
    sessions[20_001] = None
    with pytest.raises(TypeError, match="session 20001"):
        navmine.Sessions(sessions)


def test_a_generator_may_reuse_its_list():
    def reusing():
        buffer = []
        for session in TEXTS:
            buffer[:] = session
            yield buffer

    assert_mined_as(reusing, TEXTS)


def test_a_single_path_is_read(tmp_path):
    sessions = [session for session in TEXTS if session]
    path = tmp_path / "sessions.txt"
    path.write_text("".join(" ".join(session) + "\n" for session in sessions), encoding="utf-8")
    assert_mined_as(lambda: path, sessions)
    assert_mined_as(lambda: str(path), sessions)


@pytest.mark.parametrize("wrap", [list, pa.array, pl.Series, pd.Series])
@pytest.mark.parametrize("bad", [None, ["a", None]])
def test_a_null_is_refused_with_its_place(wrap, bad):
    with pytest.raises((TypeError, ValueError, navmine.DataError), match=r"session.* [23]\b"):
        navmine.top_paths(wrap([["a"], ["b"], bad]))


def test_a_null_outside_the_slice_does_not_matter():
    column = pa.array([["a", None], None, ["a", "b"]])[2:]
    assert rows(navmine.top_paths(column)) == [(("a", "b"), 1)]


@pytest.mark.parametrize(
    "column",
    [
        pa.array([[1.5]]),
        pa.array([[True]]),
        pa.array([[b"a"]]),
        pa.array(["/a"]),
        pl.Series([1, 2]),
    ],
)
def test_a_column_of_another_type_is_refused(column):
    with pytest.raises(TypeError):
        navmine.top_paths(column)


def test_an_unsigned_page_beyond_the_signed_range_is_refused():
    with pytest.raises((ValueError, navmine.DataError), match="64"):
        navmine.top_paths(pa.array([[2**63, 1]], pa.list_(pa.uint64())))


@pytest.mark.parametrize("column", [pa.array([[], []]), pl.Series([[], []]), [[], []]])
def test_empty_sessions_count(column):
    answer = navmine.frequent_patterns(column, 1)
    assert (len(answer), answer.total) == (0, 2)
