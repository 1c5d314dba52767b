"""A process that follows a log or a pipe, and is stopped or killed."""

import gzip
import json
import os
import pty
import random
import shutil
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest
from stream.harness import ALL, Process, append, exact, final, resume, run, saved, shop, supports

FOLLOW = ("--follow", "--every", "20ms", "--state", "s.nav")


def stamp():
    with suppress(FileNotFoundError):
        return Path("s.nav").stat().st_mtime_ns


def test_sigkill_at_any_moment_changes_no_answer():
    rng = random.Random(0)
    text = "".join(shop(40_000))
    at, rotations, saves = 0, 0, set()

    def write(most):
        nonlocal at
        piece = text[at : at + rng.randrange(most)]
        append("log", piece)
        at += len(piece)

    def rotate():
        nonlocal at, rotations
        end = text.find("\n", at) + 1 or at
        append("log", text[at:end])
        at, rotations = end, rotations + 1
        rng.choice([shutil.copy, shutil.move])("log", f"log.{rotations}")
        Path("log").write_bytes(b"")
        if (older := Path(f"log.{rotations - 1}")).exists() and rng.random() < 0.5:
            with gzip.open(f"{older}.gz", "wb", compresslevel=1) as archive:
                archive.write(older.read_bytes())
            older.unlink()

    write(1000)
    for _ in range(25):
        before = stamp()
        write(50_000)
        with Process("log*", *FOLLOW) as process:
            # Most runs are killed once they are at work, and some as they start.
            if rng.random() < 0.8:
                append("log", text[at : at + 500])
                at = min(at + 500, len(text))
                process.wait_until(lambda before=before: stamp() != before)
            for _ in range(rng.randrange(30)):
                write(20_000)
                if rng.random() < 0.08:
                    rotate()
                time.sleep(rng.random() / 70)
            assert process.child.poll() is None, process.stderr
        assert "gap" not in process.stderr
        saves.add(stamp())
    append("log", text[at:])
    append("unbroken", text)

    assert rotations > 10
    assert len(saves) > 10
    assert final("log*") == supports(run("unbroken", *ALL)) == exact(text)
    assert sorted(path.name for path in Path().glob(".*")) == [".s.nav.lock"]


def test_a_stop_in_the_middle_of_a_merge_loses_nothing():
    servers = [[f"u{n // 9} {n % 11}\n" for n in range(first, 900_000, 2)] for first in (0, 1)]
    for first, rows in enumerate(servers):
        times = range(1_700_000_000 + first, 1_700_900_000, 2)
        rows[:] = [f"{time} {row}".replace(" ", ",") for time, row in zip(times, rows, strict=True)]
        rows.insert(0, "time,user,page\n")
        append(f"log{first}", rows)
    with Process("log0", "log1", "--every", "1ms", "--state", "s.nav") as process:
        process.wait_until(stamp)
    assert final("log0", "log1") == exact(*servers)


@pytest.mark.parametrize("rotation", [shutil.move, shutil.copy], ids=["rename", "copytruncate"])
def test_following_one_name_through_rotation(rotation):
    lines = shop()
    append("log", [*lines[:500], lines[500][:40]])
    append("log.errors", "no access log\n")
    with Process("log", *FOLLOW) as process:
        process.wait_for_rows(500)
        process.child.send_signal(signal.SIGSTOP)
        append("log", [lines[500][40:], *lines[501:1000]])
        rotation("log", "log.1")
        Path("log").write_text("".join(lines[1000:]))
        process.child.send_signal(signal.SIGCONT)
        process.wait_for_rows(len(lines))
        process.send(signal.SIGTERM)
    assert "gap" not in process.stderr
    assert final("log") == exact(lines)


def test_a_renamed_log_is_read_while_its_server_still_writes_to_it():
    append("log", "a b\n")
    with Process("log", *FOLLOW) as process:
        process.wait_for_rows(1)
        Path("log").rename("moved")
        append("log", "c d\n")
        process.wait_for_rows(2)
        append("moved", "e f\n")
        process.wait_for_rows(3)
        process.send(signal.SIGINT)
    assert saved() == exact("a b\nc d\ne f")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_slow_pipe_is_answered_and_a_signal_saves(number):
    flags = ("--every", "20ms", "--state", "s.nav", "--to", "jsonl")
    with Process("-", *flags, stdin=subprocess.PIPE, bufsize=0) as process:
        process.child.stdin.write(b"a b\n")
        process.wait_until(lambda: process.stdout.count("\n") >= 2)
        process.child.stdin.write(b"a b\na ")
        process.wait_until(lambda: '"support": 2' in process.stdout)
        process.send(number)
    rows = [json.loads(line) for line in process.stdout.splitlines()]
    assert rows[0]["answer"] < rows[1]["answer"]
    assert saved() == exact("a b\na b")


def test_a_header_that_comes_alone_down_a_pipe():
    header, rows = "user,time,page,status\n", "u,1700000000,/a,200\nu,1700000001,/b,404\n"
    with Process("-", "--every", "20ms", stdin=subprocess.PIPE, bufsize=0) as process:
        process.child.stdin.write(header.encode())
        process.wait_until(lambda: process.stdout.count("0 rows read") > 2)
        process.child.communicate(rows.encode())
    assert "1 with another status" in process.stderr


def test_two_processes_cannot_use_one_state(cli):
    append("log", "a b\n")
    with Process("log", *FOLLOW) as process:
        process.wait_until(stamp)
        assert "in use by another process" in resume("log", code=1).stderr
        assert "in use" in cli("merge", "s.nav", "--state", "s.nav", code=1).stderr
    assert final("log") == exact("a b")


def test_a_terminal_gets_a_live_table():
    append("log", shop())
    ours, theirs = pty.openpty()
    os.set_blocking(ours, False)
    screen = bytearray()

    def has_redrawn():
        with suppress(BlockingIOError):
            screen.extend(os.read(ours, 1 << 16))
        return screen.count(b"still open") >= 2

    environment = os.environ | {"TERM": "xterm"}
    with Process("log", *FOLLOW, "-k", "3", stdout=theirs, env=environment) as process:
        process.wait_until(has_redrawn)
    os.close(ours)
    os.close(theirs)
    assert b"Top 3 closed paths" in screen
    assert b"A\x1b[?7l" in screen
