"""`navmine paths`, `patterns` and `merge`, and how every command ends."""

import gzip
import json
import os
import pty
import signal
import subprocess
import sys
import termios
from contextlib import suppress

import navmine
import pytest
from navmine.cli.failures import with_flags
from navmine.cli.patterns import command as patterns_command
from strategies import random_sessions, rows

NAVMINE = [sys.executable, "-m", "navmine"]
SESSIONS = [[f"/p{page}" for page in s] for s in random_sessions(5, 200, 8, 7) if s]


@pytest.fixture(autouse=True)
def _inputs(tmp_path):
    (tmp_path / "in.txt").write_text("".join(" ".join(s) + "\n" for s in SESSIONS))
    (tmp_path / "in.spmf").write_text("0 -1 7 -1 -2\n0 -1 7 -1 3 -1 -2\n5 -1 7 -1 -2\n")


def jsonl(done):
    return [(tuple(r["pages"]), r["support"]) for r in map(json.loads, done.stdout.splitlines())]


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("paths", {}),
        ("paths -k 30 --no-ties --kind all", {"k": 30, "ties": False, "kind": "all"}),
        ("paths --unit forward_path --min-length 3", {"unit": "forward_path", "min_length": 3}),
        ("paths --keep-backtracks --start /p1", {"keep_backtracks": True, "start": "/p1"}),
        ("paths --max-length 2 --end /p1", {"max_length": 2, "end": "/p1"}),
        ("patterns", {"k": 20, "kind": "closed", "min_length": 2, "ties": False}),
        ("patterns -k 25 --through /p2", {"k": 25, "through": "/p2"}),
        ("patterns --min-support 9 --max-gap 0", {"min_support": 9, "max_gap": 0}),
        ("patterns --min-support 0.1", {"min_support": 0.1}),
        ("patterns --min-support 7.5% --kind maximal", {"min_support": "7.5%", "kind": "maximal"}),
    ],
)
def test_flags_are_the_functions_options(cli, flags, options):
    mine = navmine.top_paths if flags.startswith("paths") else navmine.frequent_patterns
    found = jsonl(cli(*flags.split(), "in.txt", "--to", "jsonl"))
    assert found
    assert found == rows(mine(SESSIONS, **options))


def test_stdin_may_be_compressed(cli):
    done = cli("paths", "-", "--to", "jsonl", input=gzip.compress(b"a b\n"), encoding=None)
    assert jsonl(done) == [(("a", "b"), 1)]


def test_the_table_shows_k_rows_and_is_plain_in_a_pipe(cli):
    table = cli("paths", "-", "-k", 1, input="a b\nc d\n").stdout
    assert table.splitlines()[3:] == [
        "      1  50.0%  a → b",
        "",
        "More paths are tied with the last.",
    ]


def test_a_terminal_gets_bars_within_its_width(tmp_path):
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 64))
    command = [*NAVMINE, "paths", "in.txt", "-k", "3", "--min-length", "6"]
    environment = os.environ | {"NO_COLOR": "1"}
    subprocess.run(command, cwd=tmp_path, stdout=terminal, env=environment, check=True)
    os.close(terminal)
    shown = b""
    with suppress(OSError):
        while chunk := os.read(screen, 4096):
            shown += chunk
    os.close(screen)
    assert "█" in shown.decode()
    assert 40 < max(map(len, shown.decode().splitlines())) <= 64


def test_anchors_name_integer_pages(cli):
    assert jsonl(cli("paths", "in.spmf", "--start", 0, "-k", 1, "--to", "jsonl")) == [((0, 7), 2)]


@pytest.mark.parametrize(
    ("file", "anchor", "advice"),
    [
        ("in.txt", "https://x.example/P1/", "'/p1'"),
        ("in.spmf", "home", ""),
        ("in.spmf", "9" * 19, ""),
    ],
)
def test_an_anchor_that_names_no_page_says_why(cli, file, anchor, advice):
    done = cli("patterns", file, "--end", anchor, "--to", "jsonl")
    assert done.stdout == ""
    assert "names no page" in done.stderr
    assert advice in done.stderr


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        ("paths absent.log", 1, "absent.log"),
        ("paths in.txt -o absent/out", 1, "absent/out"),
        ("patterns in.txt --min-support 1 --max-patterns 10", 1, "--kind closed"),
        ("merge in.txt", 1, "in.txt"),
        ("paths", 2, "FILE"),
        ("paths in.txt -k 0", 2, "-k"),
        ("paths in.txt --keep-backtracks --unit forward_path", 2, "--keep-backtracks"),
        ("paths in.txt -o in.txt", 2, "overwrite"),
        ("patterns absent.log --min-support 1.5", 2, "--min-support"),
        ("patterns in.txt --min-support many", 2, "0.5%"),
        ("patterns in.txt --kind maximal", 2, "--min-support"),
        ("generate quest --pages 0", 2, "--pages"),
        ("routes", 2, "routes"),
        ("in.txt", 2, "navmine paths"),
    ],
)
def test_a_failure_is_one_message_and_an_exit_code(cli, arguments, code, words):
    done = cli(*arguments.split(), code=code)
    assert done.stdout == ""
    assert words in done.stderr.splitlines()[-1]


def test_a_file_name_cannot_steer_the_terminal(cli):
    assert "\x1b" not in cli("paths", "\x1b[2J.log", code=1).stderr


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ('try kind="closed", or k=10.', "try --kind closed, or -k 10."),
        ("raise min_support or pass ties=False", "raise --min-support or pass --no-ties"),
        ("use keep_bots=True (see time_format=)", "use --keep-bots (see --time-format)"),
        ("the kind of page at the end", "the kind of page at the end"),
        ("no page '/a?k=1 max_gap' in max_gap.txt", "no page '/a?k=1 max_gap' in max_gap.txt"),
    ],
)
def test_keywords_read_as_flags(message, expected):
    assert with_flags(message, patterns_command) == expected


@pytest.mark.parametrize(("command", "to"), [("paths", "csv"), ("sessions", "jsonl")])
def test_the_outputs_ending_sets_the_format_unless_one_is_named(cli, tmp_path, command, to):
    output = tmp_path / f"out.{to}"
    for flags, expected in [((), to), (("--to", "table"), "table")]:
        cli(command, "in.txt", *flags, "-o", output)
        assert output.read_text(encoding="utf-8") == cli(command, "in.txt", "--to", expected).stdout


def test_a_file_that_is_named_twice_counts_once(cli):
    assert cli("paths", "in.txt", "./in.t*").stdout == cli("paths", "in.txt").stdout


def test_a_snapshot_is_not_taken_for_a_log(cli, tmp_path):
    save(tmp_path / "a.nav", SESSIONS)
    assert "navmine merge" in cli("paths", "a.nav", code=1).stderr


def test_a_failure_leaves_the_earlier_output(cli, tmp_path):
    cli("paths", "in.txt", "-o", "out")
    earlier = (tmp_path / "out").read_text(encoding="utf-8")
    assert earlier == cli("paths", "in.txt", "-o", "/dev/stdout").stdout
    cli("patterns", "in.txt", "--min-support", 1, "--max-patterns", 10, "-o", "out", code=1)
    assert (tmp_path / "out").read_text(encoding="utf-8") == earlier


@pytest.mark.parametrize("to", ["table", "jsonl", "csv", "spmf"])
def test_a_closed_pipe_is_silent(tmp_path, cli, to):
    (tmp_path / "long.txt").write_text(" ".join(map(str, range(14))))
    arguments = ["patterns", "long.txt", "--min-support", "1", "--to", to]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*NAVMINE, *arguments], cwd=tmp_path, **pipes) as process:
        process.stdout.readline()
        process.stdout.close()
        errors = process.stderr.read()
    assert (process.returncode, errors) == (0, cli(*arguments).stderr)


def test_ctrl_c_is_silent():
    command = [*NAVMINE, "generate", "traversal", "-n", str(10**12)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate(timeout=60)
    assert (process.returncode, errors) == (130, b"")


def save(path, sessions, **options):
    forest = navmine.TKPForest(**options)
    forest.update_many(sessions)
    forest.save(path)


def test_merge(cli, tmp_path):
    save(tmp_path / "a.nav", SESSIONS[:50], k=4)
    save(tmp_path / "b.nav", SESSIONS[:49:-1], memory="1MB")
    done = cli("merge", "a.nav", "b.nav", "--state", "all.nav", "--to", "jsonl")
    assert jsonl(done) == rows(navmine.top_paths(SESSIONS, 4))
    done = cli("merge", "all.nav", "-k", 7, "--end", "/p1", "--to", "jsonl")
    assert jsonl(done) == rows(navmine.top_paths(SESSIONS, 7, end="/p1"))


def test_merge_refuses_what_would_give_a_wrong_count(cli, tmp_path):
    save(tmp_path / "a.nav", [[0, 7]])
    save(tmp_path / "b.nav", [[0, 7]], unit="forward_path")
    assert "b.nav" in cli("merge", "a.nav", "b.nav", "--state", "all.nav", code=1).stderr
    assert not (tmp_path / "all.nav").exists()
    assert "twice" in cli("merge", "a.nav", "./a.nav", code=2).stderr
    assert jsonl(cli("merge", "a.nav", "--start", 0, "--to", "jsonl")) == [((0, 7), 1)]


@pytest.mark.parametrize("command", ["paths", "patterns", "sessions", "report"])
@pytest.mark.parametrize("source", ["logs", "logs/*.txt"])
def test_the_output_never_replaces_an_input_in_a_folder_or_glob(cli, tmp_path, command, source):
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/in.txt").write_text("a b\n")
    assert "overwrite" in cli(command, source, "-o", "logs/in.txt", code=2).stderr
    assert (tmp_path / "logs/in.txt").read_text() == "a b\n"


def test_help_lists_flags_under_headings(cli):
    sections = cli("paths", "--help").stdout.split("\n\n")
    flags = {section.partition(":")[0]: section for section in sections}
    assert "--keep-bots" in flags["What a page view is"]
    assert "--min-length N" in flags["Constraints"]
    assert ">=" not in flags["Constraints"]
