import bz2
import gzip
import io
import json
import lzma
import os
import signal
import subprocess
import sys

import navmine
import pyarrow as pa
import pytest
from navmine import DataError, LimitError
from reading.samples import GOOGLEBOT, hit, log, read, visits

ARCHIVES = {
    "gzip": gzip.compress,
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "zstd": lambda data: pa.compress(data, "zstd", asbytes=True),
}


@pytest.mark.parametrize("kind", ARCHIVES)
def test_archives_of_several_members(kind):
    compress = ARCHIVES[kind]
    assert visits(compress(b"a b\nc") + compress(b" d\n")) == ["a b", "c d"]


@pytest.mark.parametrize("kind", ARCHIVES)
def test_an_archive_that_is_cut_off_anywhere_is_an_error(kind):
    whole = ARCHIVES[kind](b"home cart\nhome help\n")
    for length in range(5, len(whole)):
        with pytest.raises(DataError, match="cut off"):
            read(whole[:length])


def test_a_small_archive_of_one_endless_line_is_refused():
    with pytest.raises(LimitError, match="line 2: a row may take at most 64 MB"):
        read(gzip.compress(b"a b\n") + gzip.compress(b"x" * 10**7) * 1000)


def test_blank_lines_before_the_first_row_are_counted():
    with pytest.raises(DataError, match="line 1000001"):
        read("\n" * 10**6 + "1 2 -1 -2\n")


def test_json_nested_too_deeply_is_unreadable():
    good = '{"user":1,"page":"a"}\n'
    deep = '{"user":1,"page":"b","x":' + "[" * 10**5 + "]" * 10**5 + "}\n"
    assert "nested at most 64" in read(good + deep + good).report.first_unreadable
    with pytest.raises(DataError, match="nested at most 64"):
        read('{"a":' * 10**5 + "1" + "}" * 10**5)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", []),
        ("a", ["a"]),
        (" a\t a  /b/?c\r\n\n \n#d\n", ["a a /b/?c", "#d"]),
        ("BZ 1\n", ["BZ 1"]),
        ("home\tcart\nhome\thelp\n", ["home cart", "home help"]),
        (
            "home\tcart\nuser\tproduct\torder\nproduct\n",
            ["home cart", "user product order", "product"],
        ),
        ("home page user\nevent time\n", ["home page user", "event time"]),
        ("Paris,_Texas Texas\nRome,_Georgia USA\n", ["Paris,_Texas Texas", "Rome,_Georgia USA"]),
    ],
)
def test_lines_are_taken_as_they_are(text, expected):
    assert visits(text) == expected


def test_pages_of_lines_are_text():
    assert list(read("1 02\n")) == [("1", "02")]


def test_another_separator():
    assert list(read("Home page > Cart\nHelp >\n", separator=">")) == [
        ("Home page", "Cart"),
        ("Help",),
    ]
    assert visits("a,b,c\nd,e\n", separator=",") == ["a b c", "d e"]
    with pytest.raises(DataError, match='separator=","'):
        read("a,b,c\nd,e\n")


def test_options_that_cannot_apply_to_whole_sessions_are_noted():
    assert "exclude= has no effect" in read("a b\n", exclude="a").report.notes[0]


def test_spmf():
    body = "# note\n% note\n1 -1 0 -1 1 -1 -2\n\n-2\n"
    assert list(read(body)) == [(1, 0, 1), ()]
    assert list(read("@CONVERTED_FROM_TEXT\n@ITEM=1=a=b c\n@ITEM=-1=|\n" + body)) == [
        ("a=b c", "0", "a=b c"),
        (),
    ]


@pytest.mark.parametrize(
    ("line", "message"), [("1 2 -1 -2", "itemset"), ("1 -1 2", "cut off"), ("x -1 -2", "number")]
)
def test_bad_spmf_names_its_line(line, message):
    with pytest.raises(DataError, match=f"line 100001: .*{message}"):
        read("1 -1 2 -1 -2\n" * 100_000 + line)


def test_paths_globs_and_folders(tmp_path):
    folder = tmp_path / "logs [old]"
    folder.mkdir()
    (folder / "1.txt").write_text("a\n")
    (folder / "2.txt.gz").write_bytes(gzip.compress(b"b\n"))
    (folder / "_SUCCESS").write_text("no\n")
    assert visits(folder) == visits([*sorted(folder.glob("*.txt*"))]) == ["a", "b"]
    assert list(navmine.read(f"{tmp_path}/*/*.txt*")) == [("a",), ("b",)]
    with pytest.raises(FileNotFoundError, match=r"none\*"):
        navmine.read(tmp_path / "none*")


def test_clicks_and_whole_sessions_do_not_mix():
    with pytest.raises(DataError, match="read them apart"):
        read([io.BytesIO(hit().encode()), io.BytesIO(b"a b\n")])


@pytest.mark.parametrize("source", [io.StringIO("a"), b"a b", None, [["a", "b"]]])
def test_what_is_no_source(source):
    with pytest.raises(TypeError):
        navmine.read(source)


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"PK\x03\x04...", "workbook"), ("a b\n".encode("utf-16-le"), "encoding=")],
)
def test_binary_files_are_refused(content, message):
    with pytest.raises(DataError, match=message):
        read(content)


def test_the_command_reads_stdin_and_gives_the_account(cli):
    text = log("/a/1", "/b.css", "/c", "/d") + hit(agent=GOOGLEBOT)
    flags = ["--fold-ids", "--rewrite", "c", "x", "--exclude", "d", "--no-keep-host"]
    done = cli("sessions", "-", "--to", "jsonl", *flags, input=text)
    assert json.loads(done.stdout)["pages"] == ["/a/:id", "/x"]
    assert "5 rows read: 2 kept, 3 dropped" in done.stderr


def test_the_command_names_flags_and_shows_pages_as_text(cli):
    assert "--keep-bots" in cli("sessions", "-", input=hit(agent=GOOGLEBOT)).stderr
    assert "--page" in cli("sessions", "-", input="user,time\n1,2\n", code=1).stderr
    assert "/a\\x1b[2J" in cli("sessions", "-", input=hit("/a\x1b[2J")).stdout


@pytest.mark.skipif(os.name != "posix", reason="needs signals and a terminal")
def test_a_slow_pipe_shows_progress_and_can_be_interrupted():
    terminal, its_end = os.openpty()
    command = [sys.executable, "-m", "navmine", "sessions", "-"]
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stderr=its_end, env=environment
    ) as process:
        os.close(its_end)
        process.stdin.write(b"a b\n" * 100_000)
        process.stdin.flush()
        shown = b""
        while b"Reading" not in shown:
            shown += os.read(terminal, 1024)
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=30) == 130
    os.close(terminal)
