"""The report as a file: what is in it, what is not, and the command that writes it."""

import json
import re
import subprocess
import sys

import navmine
import pytest
from navmine import generate


def data_in(path):
    text = path.read_text(encoding="utf-8")
    return json.loads(re.search(r'type="application/json">(.*?)</script>', text)[1])


def rows_in(path, section):
    return [(tuple(r["pages"]), r["value"]) for r in data_in(path)["sections"][section]["rows"]]


def as_rows(patterns):
    return [(tuple(map(str, row.pages)), row.support) for row in patterns]


@pytest.fixture
def report(tmp_path):
    return tmp_path / "report.html"


@pytest.fixture
def log(tmp_path):
    path = tmp_path / "access.log"
    path.write_text("".join(generate.shop_log(3000)))
    return path


def test_the_command_and_the_function_write_the_same_file(cli, log, report):
    navmine.write_report(log, report)
    assert cli("report", log, encoding=None).stdout == report.read_bytes()


def test_reading_options_and_constraints_apply(cli, log, report):
    flags = "--keep-bots -k 7 --through /cart --max-length 3 --max-gap 1 --unit forward_path"
    cli("report", log, "-o", report, *flags.split())
    sessions = navmine.read(log, keep_bots=True)
    shape = {"k": 7, "through": "/cart", "max_length": 3, "ties": False}
    patterns = navmine.frequent_patterns(sessions, max_gap=1, kind="closed", min_length=2, **shape)
    assert rows_in(report, "patterns") == as_rows(patterns)
    assert rows_in(report, "paths") == as_rows(
        navmine.top_paths(sessions, unit="forward_path", **shape)
    )
    about = data_in(report)["sections"]["paths"]["about"]
    assert "forward paths" in about
    assert "pass through /cart and have at most 3 pages" in about


def test_integer_pages_keep_every_digit(cli, tmp_path, report):
    (tmp_path / "in.spmf").write_text(f"0 -1 {2**62 + 1} -1 -2\n5 -1 0 -1 -2\n")
    cli("report", "in.spmf", "--start", "0", "-o", report)
    assert rows_in(report, "paths") == [(("0", str(2**62 + 1)), 1)]


def test_nothing_about_a_visitor_gets_in(cli, tmp_path, report):
    lines = [*generate.shop_log(500)]
    private = {part for line in lines for part in (line.split()[0], line.split('"')[5])}
    lines.insert(200, "203.0.113.77 broken line from SecretAgent/1.0\n")
    (tmp_path / "customer-4711.log").write_text("".join(lines))
    assert "customer-4711" in cli("report", "customer-4711.log", "-o", report).stderr
    text = report.read_text(encoding="utf-8")
    private |= {"203.0.113.77", "SecretAgent", "customer-4711", str(tmp_path)}
    assert [secret for secret in private - {"-"} if secret in text] == []
    assert "Unreadable" in text


def test_a_log_from_behind_a_proxy_is_flagged(log, report):
    log.write_text(re.sub(r"(?m)^\S+", "10.9.8.7", log.read_text()))
    with pytest.warns(UserWarning, match="proxy"):
        navmine.write_report(log, report)
    assert "proxy" in data_in(report)["warnings"][0]
    assert "10.9.8.7" not in report.read_text(encoding="utf-8")


def test_size_does_not_grow_with_the_input(report):
    def size(count):
        tied = [[f"/{n}/{step}" for step in range(5)] for n in range(count)]
        crawl = [[f"/crawl/{step}" for step in range(count // 50)]] * 2
        navmine.write_report([*tied, *crawl, *[["/", "/" + "x" * count]] * 3], report, max_gap=0)
        return len(json.dumps(data_in(report)))

    assert size(20_000) < 1.15 * size(5000) < 200_000


def test_entries_and_exits_add_up_to_all_sessions(log, report):
    navmine.write_report(log, report, k=3)
    for name in ("entries", "exits"):
        section = data_in(report)["sections"][name]
        assert len(section["rows"]) == 3
        listed = sum(row["value"] for row in [*section["rows"], section["rest"]])
        assert listed == len(navmine.read(log))


@pytest.mark.parametrize(
    ("settings", "says"),
    [
        ({}, "These counts are exact."),
        ({"window": 10}, "from session 1 to 2"),
        ({"half_life": 10}, "weighted by age"),
        ({"maintenance": "paper"}, "forward paths"),
    ],
)
def test_a_snapshot_says_how_it_counted(settings, says, tmp_path, report):
    forest = navmine.TKPForest(**settings)
    forest.update_many([["a", "b"], ["a", "b", "c"]])
    forest.save(tmp_path / "f.nav")
    navmine.write_report(tmp_path / "f.nav", report)
    assert rows_in(report, "paths") == as_rows(forest.top())
    assert says in json.dumps(data_in(report))


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("f.nav access.log", 2, "must be the only input"),
        ("f.nav --keep-bots", 2, "leave out --keep-bots"),
        ("f.nav --max-gap 1", 2, "leave out --max-gap"),
        ("f.nav --unit forward_path", 2, "leave out --unit"),
        ("access.log --min-length 3 --max-length 2", 2, "--max-length 2 is below"),
        ("missing.log", 1, "missing.log"),
    ],
)
def test_a_failure_leaves_the_earlier_report(arguments, code, message, cli, log, report):
    navmine.TKPForest().save(log.with_name("f.nav"))
    report.write_text("earlier")
    assert message in cli("report", *arguments.split(), "-o", report, code=code).stderr
    assert report.read_text() == "earlier"


def test_the_input_is_never_overwritten(cli, log):
    before = log.read_bytes()
    cli("report", log, "-o", log, code=2)
    with pytest.raises(ValueError, match="overwrite"):
        navmine.write_report(str(log), log)
    assert log.read_bytes() == before


def test_writing_a_report_does_not_import_plotly(report):
    script = "import sys, navmine; navmine.write_report([[1, 2]], sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script, report], text=True).split()
    assert "navmine.report.figures" in modules
    assert "plotly" not in modules
