"""Runs that share a state count nothing twice and lose no line."""

import gzip
import os
import random
import shutil
from pathlib import Path

import pytest
from navmine import TKPForest
from reading.samples import hit
from stream.harness import append, exact, final, resume, saved, shop

GOLDEN = Path(__file__).parent / "version-1.nav"


def w3c(first, last, fields="date time c-ip cs-method cs-uri-stem sc-status"):
    def row(n):
        cells = {"date": "2026-03-03", "time": f"10:{n // 60:02}:{n % 60:02}", "sc-status": "200"}
        cells |= {"c-ip": f"192.0.2.{n // 4}", "cs-method": "GET", "cs-uri-stem": f"/{n % 7}"}
        return " ".join(cells[name] for name in fields.split()) + "\r\n"

    return [f"#Software: IIS\r\n#Fields: {fields}\r\n", *map(row, range(first, last))]


def table(first, last):
    row = 'u{},{},/{},200,"two\nlines"\n'.format
    rows = [row(n // 4, 1_700_000_000 + 100 * n, n % 7) for n in range(first, last)]
    return ["user,time,page,status,note\n", *rows]


def spmf(first, last):
    names = [f"@ITEM={n}=page{n}\n" for n in range(1000)]
    return ["".join(names), *(f"{n} -1 {n % 7} -1 -2\n" for n in range(first, last))]


FORMATS = {
    "log": lambda first, last: shop()[first:last],
    "w3c": w3c,
    "csv": table,
    "spmf": spmf,
    "lines": lambda first, last: ["same start\n", *(f"{n} {n % 7}\n" for n in range(first, last))],
}


def rotate(rng):
    """Do as logrotate does, with or without `copytruncate` and `compress`."""
    older = Path(f"log.{len(list(Path().glob('log.*'))) + 2}")
    if Path("log.1").exists():
        pack = rng.choice([gzip.compress, bytes])
        older.write_bytes(pack(Path("log.1").read_bytes()))
    rng.choice([shutil.copy, shutil.move])("log", "log.1")
    Path("log").write_bytes(b"")


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", FORMATS)
def test_reruns_over_growing_and_rotating_files(name, seed):
    rng = random.Random(seed)
    borders = sorted(rng.sample(range(1, 900), 4))
    texts = [
        "".join(FORMATS[name](*span)) for span in zip([0, *borders], [*borders, 900], strict=True)
    ]
    for text in texts:
        cuts = sorted(rng.sample(range(len(text)), 4))
        for start, stop in zip([0, *cuts], [*cuts, len(text)], strict=True):
            append("log", text[start:stop])
            if rng.random() < 0.6:
                files = sorted(Path().glob("log*"))
                assert "gap" not in resume(*rng.sample(files, len(files))).stderr
        rotate(rng)
    assert final("log*") == exact(*texts)
    assert "0 new rows" in resume("log*").stderr


def test_a_change_of_fields_outlasts_the_run():
    parts = w3c(0, 50), w3c(50, 100, "date time cs-uri-stem sc-status cs-method c-ip")
    append("log", parts[0] + parts[1][:10])
    resume("log")
    append("log", parts[1][10:])
    assert final("log") == exact(*parts)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_marks_and_line_ends(encoding, newline):
    lines = [f"é{n} x{newline}" for n in range(200)]
    for count in (100, 200):
        Path("log").write_bytes("".join(lines[:count]).encode(encoding))
        resume("log")
    Path("log.gz").write_bytes(gzip.compress(Path("log").read_bytes()))
    assert final("log.gz") == exact(lines)


COPIES = {
    "plain": bytes,
    "packed": gzip.compress,
    "half copied": lambda text: text[: len(text) // 2],
    "half packed": lambda text: gzip.compress(text, 1)[:-300],
    "barely begun": lambda text: gzip.compress(text, 1)[:12],
}


@pytest.mark.parametrize("was_read", [False, True])
@pytest.mark.parametrize(("count", "copy_is_older"), [(200, False), (200, True), (20_000, True)])
@pytest.mark.parametrize("copy", COPIES)
def test_a_copy_beside_its_original_counts_once(copy, count, copy_is_older, was_read):
    append("log", shop(count))
    if was_read:
        resume("log")
    Path("log.gz").write_bytes(COPIES[copy](Path("log").read_bytes()))
    if copy_is_older:
        Path("log").touch()
    assert final("log.gz", "log") == exact(shop(count))


def test_a_cut_off_archive_changes_nothing():
    append("old", shop()[:1000])
    resume("old")
    before, packed = Path("s.nav").read_bytes(), gzip.compress("".join(shop()[1000:]).encode())
    Path("new.gz").write_bytes(packed[:-500])
    assert "cut off" in resume("old", "new.gz", code=1).stderr
    assert Path("s.nav").read_bytes() == before
    Path("new.gz").write_bytes(packed)
    assert final("old", "new.gz") == exact(shop())


def test_zeros_left_by_a_truncation():
    append("log", shop()[:1000])
    resume("log")
    with Path("log").open("wb") as file:
        file.seek(70_000_000)
        file.write("".join(shop()[1000:]).encode())
    assert final("log") == exact(shop())


def test_sessions_that_begin_as_before_a_truncation_are_new():
    for count in (5, 3):
        Path("log").write_text("a b\n" * count)
        resume("log")
    append("log", "a b\n" * 4)
    assert final("log")["a", "b"] == 12


def test_a_last_line_waits_for_its_newline_until_its_file_is_closed():
    append("log", "a b\nc d")
    assert "no newline" in resume("log").stderr
    assert saved() == exact("a b")
    Path("log").rename("log.1")
    os.utime("log.1", (0, Path("log.1").stat().st_mtime - 100))
    assert final("log.1") == exact("a b\nc d")
    append("log.1", "\ne f\n")
    assert final("log.1") == exact("a b\nc d\ne f")


def test_a_file_that_was_rotated_out_of_sight_is_a_gap():
    append("log", shop()[:1000])
    resume("log")
    Path("log").rename("elsewhere")
    append("log", shop()[1000:])
    assert "gap: log was rotated" in resume("log").stderr
    assert "gap" not in resume("log").stderr


def test_a_missing_file_between_two_is_a_gap():
    append("a", shop()[:1000])
    append("c", shop()[2500:])
    resume("a")
    assert "minutes before c begins" in resume("a", "c").stderr


def test_older_input_is_refused():
    append("old", shop()[:1000])
    append("new", shop()[1000:])
    resume("new")
    assert "older than what the state has counted" in resume("old", "new", code=1).stderr


def test_the_state_stops_growing():
    def add_files(numbers):
        for number in numbers:
            Path(f"day-{number}").write_text(f'{{"pages": ["a"], "day": {number}}}\n')
        resume("day-*")
        for file in Path().glob("day-*"):
            file.unlink()
        return len(TKPForest.load_with_attachment("s.nav")[1])

    sizes = [add_files(range(first, first + 500)) for first in range(1000, 3500, 500)]
    assert sizes[1] > sizes[0] * 1.5
    assert sizes[4] < sizes[2] * 1.05
    assert saved() == {("a",): 2500}


def test_no_address_or_agent_is_in_the_state():
    secrets = {"who": "203.0.113.77", "agent": "Mozilla/5.0 (Rare)"}
    name, line = "203.0.113.77.log", hit(**secrets)
    append(name, [line, line.replace("[", ""), hit("/b", **secrets), line[:-1]])
    assert "1 session still open" in resume(name).stderr
    state = Path("s.nav").read_bytes()
    assert b"/b" in state
    assert b"113.77" not in state
    assert b"Rare" not in state


@pytest.mark.parametrize(
    "flags",
    [
        "--window 2h",
        "--half-life 1h",
        "--memory 1MB",
        "--unit forward_path",
        "--lateness 1m",
        "--keep-bots",
        "--exclude /y",
    ],
)
def test_other_options_are_refused(flags):
    append("log", shop())
    resume("log", "--window", "1h", "--exclude", "/x")
    assert f"{flags} does not go with s.nav" in resume("log", *flags.split(), code=2).stderr


def test_options_may_be_respelled_or_left_out():
    append("log", shop()[:1000])
    resume("log", "--keep-bots", "--lateness", "1h", "--rewrite", "/tents.*", "/t")
    resume("log", "--keep-bots", "--lateness", "60m", "--timeout", "30m", "-k", "3")
    assert "going on with --keep-bots" in resume("log").stderr
    append("log", shop()[1000:])
    assert final("log") == exact(shop(), keep_bots=True, rewrite={"/tents.*": "/t"})


def test_a_session_that_can_never_fit_does_not_stop_the_stream():
    append("log", ["a b\n", "c d " * 1000, "\na b\n"])
    assert "1 session left out" in resume("log", "--memory", "4KB").stderr
    assert saved()["a", "b"] == 2


def test_a_bare_snapshot_can_start_a_state():
    forest = TKPForest(window="1h")
    forest.update(["/a"], time=1_772_532_000)
    forest.save("s.nav")
    append("log", hit("/a"))
    assert final("log", "--window", "60m") == {("/a",): 2}


def test_merge_reads_a_state_but_never_writes_over_it(cli):
    append("log", "a b\n")
    resume("log")
    TKPForest().save("other.nav")
    before = Path("s.nav").read_bytes()
    assert "would lose" in cli("merge", "s.nav", "other.nav", "--state", "s.nav", code=2).stderr
    assert Path("s.nav").read_bytes() == before
    cli("merge", "s.nav", "other.nav", "--state", "all.nav")
    assert saved("all.nav") == saved()


def test_what_is_no_state_is_left_alone():
    append("log", "a b\n")
    resume("log")
    forest, attachment = TKPForest.load_with_attachment("s.nav")
    for other, message in [
        (b"kafka offsets", "no stream's state"),
        (attachment[:-3], "no stream's state"),
        (attachment.replace(b"stream\1", b"stream\2"), "version 2"),
    ]:
        forest.save("s.nav", attachment=other)
        assert message in resume("log", code=1).stderr
    Path("s.nav").write_text("notes")
    assert "not a navmine snapshot" in resume("log", code=1).stderr
    assert Path("s.nav").read_text() == "notes"


def test_the_state_is_no_input():
    append("log", "a b\n")
    for _ in range(2):
        assert final(".") == exact("a b")


def test_a_state_of_version_1_goes_on():
    """Never write that file again.

    It was stopped while it merged the first 60 lines with the piped one, so it has a forest, open
    sessions, waiting clicks and a queue.
    """
    piped = hit("/piped", "12:10:30", who="192.0.2.1")
    lines = [
        hit(f"/{n % 7}", f"1{n // 20}:{n % 20:02}:00", who=f"192.0.2.{n % 3}") for n in range(60)
    ]
    lines += [hit("/last", "12:20:00", who=f"192.0.2.{n}") for n in range(3)]
    shutil.copyfile(GOLDEN, "s.nav")
    append("log", lines)
    assert "3 new rows" in resume("log", "--lateness", "2m").stderr
    assert final("log") == exact(lines, piped)
