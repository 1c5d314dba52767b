"""`Patterns` as a sequence, and its exports."""

import csv
import io
import json
import pickle
from collections.abc import Sequence

import brute
import navmine
import pyarrow as pa
import pytest
from strategies import random_sessions, rows

SESSIONS = [["a", "b", "c"], ["a", "b"], ["a", "c"], ["d"]]
AWKWARD = ["=1+1", "+a", "-a", "@a", "\ta", 'say "hi"', "a,b", "line\nbreak", "é\x1b[2J", "\\"]


def written(answer, to):
    file = io.BytesIO()
    answer.write(file, to)
    return file.getvalue().decode()


def test_it_is_a_read_only_sequence():
    answer = navmine.frequent_patterns(SESSIONS, 2)
    listed = list(answer)
    assert isinstance(answer, Sequence)
    assert len(answer) == len(listed) == 5
    assert [answer[n] for n in range(-5, 5)] == listed * 2
    assert list(answer[1:4]) == listed[1:4]
    assert list(answer[::-2]) == listed[::-2]
    assert list(reversed(answer)) == listed[::-1]
    assert answer.index(listed[2]) == 2
    assert (answer[0].pages, answer[0].support, answer[0].error) == (("a",), 3, 0)
    assert (answer.total, answer.unit, answer.exact, answer.missed) == (4, "session", True, 0)
    assert pickle.loads(pickle.dumps(listed)) == listed
    with pytest.raises(IndexError):
        answer[5]
    with pytest.raises(TypeError):
        answer[0] = listed[0]


@pytest.mark.parametrize(
    "export",
    [
        lambda answer: pa.table(answer).to_pylist(),
        lambda answer: pa.RecordBatchReader.from_stream(answer).read_all().to_pylist(),
        lambda answer: answer.to_polars().to_dicts(),
        lambda answer: answer.to_pandas().to_dict("records"),
    ],
)
@pytest.mark.parametrize("sessions", [SESSIONS, [[0, -(2**63)], [0, 2**63 - 1]], []])
def test_exports_hold_the_rows(export, sessions):
    answer = navmine.frequent_patterns(sessions, 1)
    exported = export(answer)
    assert [(tuple(row["pages"]), row["support"]) for row in exported] == rows(answer)
    assert [row["share"] for row in exported] == [row.support / len(sessions) for row in answer]


@pytest.mark.parametrize("kind", ["all", "closed"])
@pytest.mark.parametrize("options", [{}, {"min_length": 3}, {"end": 1}, {"through": 2}], ids=str)
def test_confidence_is_over_the_row_without_its_last_page(kind, options):
    sessions = random_sessions(3, 80, 5, 6)
    forest = navmine.TKPForest(30)
    forest.update_many(sessions)
    paths = brute.path_supports(sessions)
    cases = [
        (navmine.top_paths(sessions, 30, kind=kind, **options), paths),
        (forest.top(kind=kind, **options), paths),
    ]
    for gap in (None, 1):
        supports = dict(brute.frequent_patterns(sessions, 1, max_gap=gap))
        for limit in ({"min_support": 3}, {"k": 30}):
            answer = navmine.frequent_patterns(sessions, kind=kind, max_gap=gap, **limit, **options)
            cases.append((answer, supports))
    for answer, supports in cases:
        expected = [n / supports[pages[:-1]] if pages[1:] else None for pages, n in rows(answer)]
        assert expected
        assert pa.table(answer)["confidence"].to_pylist() == pytest.approx(expected)


def test_jsonl_gives_back_any_page():
    answer = navmine.top_paths([AWKWARD])
    assert json.loads(written(answer, "jsonl")) == {"pages": AWKWARD, "support": 1, "error": 0}


def test_csv_holds_no_formula():
    answer = navmine.frequent_patterns([[page] for page in AWKWARD], 1)
    header, *records = csv.reader(io.StringIO(written(answer, "csv"), newline=""))
    assert {"pages", "support"} <= set(header)
    assert len(records) == len(AWKWARD)
    assert {len(record) for record in records} == {len(header)}
    assert not [cell for record in records for cell in record if cell.startswith(tuple("=+-@\t\r"))]


def test_spmf_is_as_spmf_writes_it():
    answer = navmine.frequent_patterns([[0, 7]] * 2, 2, kind="closed")
    assert written(answer, "spmf") == "0 -1 7 -1 #SUP: 2\n"


def test_an_export_outlives_its_answer():
    table = pa.table(navmine.top_paths(SESSIONS, 1))
    navmine.top_paths([["x", "y"]] * 1000)
    assert table["pages"].to_pylist() == [["a", "b"]]
