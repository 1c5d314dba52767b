"""Running streams, and the answers that they must give."""

import io
import json
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

import navmine
from click.testing import CliRunner
from navmine import TKPForest, generate
from navmine.cli import navmine as main

EVERY_PATH = {"k": 1_000_000, "kind": "all", "min_length": 1}
ALL = ("-k", "1000000", "--kind", "all", "--min-length", "1", "--to", "jsonl")


@cache
def shop(lines=3000, seed=0):
    return tuple(generate.shop_log(lines, days=lines / 10_000, seed=seed))


def append(path, lines):
    with Path(path).open("a", newline="") as file:
        file.write("".join(lines))


def run(*arguments, code=0):
    """Run `navmine stream` in this process."""
    done = CliRunner().invoke(main, ["stream", *map(str, arguments)], catch_exceptions=False)
    assert done.exit_code == code, done.stderr
    return done


def resume(*arguments, code=0):
    return run(*arguments, "--state", "s.nav", code=code)


def supports(done):
    rows = map(json.loads, done.stdout.splitlines())
    return {tuple(row["pages"]): row["support"] for row in rows}


def final(*arguments):
    """The support of every path, once the state has read these and ended its sessions."""
    return supports(resume(*arguments, "--flush", *ALL))


def exact(*texts, **options):
    """The support of every path, by `read` and `top_paths`."""
    files = [io.BytesIO("".join(text).encode()) for text in texts]
    found = navmine.top_paths(navmine.read(files, **options), **EVERY_PATH)
    assert found
    return {row.pages: row.support for row in found}


def saved(path="s.nav"):
    return {row.pages: row.support for row in TKPForest.load(path).top(**EVERY_PATH)}


class Process:
    """`navmine stream` in a process of its own, writing to files."""

    def __init__(self, *arguments, **options):
        command = [sys.executable, "-m", "navmine", "stream", *map(str, arguments)]
        with Path("out").open("wb") as out, Path("err").open("wb") as err:
            self.child = subprocess.Popen(command, **{"stdout": out, "stderr": err} | options)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.child.kill()
        self.child.communicate()

    @property
    def stdout(self):
        return Path("out").read_text()

    @property
    def stderr(self):
        return Path("err").read_text()

    def wait_until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert self.child.poll() is None, self.stderr
            assert time.monotonic() < deadline, self.stdout[-2000:]
            time.sleep(0.01)

    def wait_for_rows(self, rows):
        self.wait_until(lambda: f"; {rows:,} row" in self.stdout)

    def send(self, number):
        self.child.send_signal(number)
        assert self.child.wait(60) == 0, self.stderr
