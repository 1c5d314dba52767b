"""navmine as part of a process: imports, forks, signals and other threads."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

HEAVY = {"pandas", "polars", "pyarrow", "numpy", "rich", "plotly", "jinja2", "pyspark", "arro3"}

# Far more work than any machine does in a test's time, in little memory.
ENDLESS = """
import random, navmine
rng = random.Random(0)
sessions = [rng.choices(range(6), k=150) for _ in range(300)]
def endless():
    navmine.frequent_patterns(sessions, 200, min_length=22, end=0, max_gap=8, kind="maximal")
"""


def python(code, **environment):
    command = [sys.executable, "-c", code]
    options = {"capture_output": True, "text": True, "timeout": 60}
    done = subprocess.run(command, env=os.environ | environment, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def loaded_by(code):
    listing = python(f"import atexit, sys; atexit.register(lambda: print(*sys.modules)); {code}")
    return set(listing.splitlines()[-1].split())


def test_import_loads_nothing_heavy():
    loaded = loaded_by("import navmine; repr(navmine.top_paths([['a', 'b']]))")
    assert "navmine._core" in loaded
    assert not loaded & (HEAVY | {"click", "navmine.reference", "navmine.generate"})


def test_a_piped_command_loads_nothing_heavy(tmp_path):
    (tmp_path / "in.txt").write_text("a b\n")
    arguments = ["navmine", "paths", str(tmp_path / "in.txt")]
    loaded = loaded_by(f"sys.argv = {arguments}; from navmine.cli import main; main()")
    assert "navmine.cli.paths" in loaded
    assert not loaded & (HEAVY | {"navmine.cli.generate"})


def test_a_forked_child_can_mine():
    code = """
import multiprocessing, navmine
from navmine import generate
sessions = list(generate.traversal(30_000))
def mine(_):
    forest = navmine.TKPForest(memory="1MB")
    forest.update_many(sessions)
    return list(navmine.frequent_patterns(sessions, 30)), list(forest.top())
expected = mine(0)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map_async(mine, range(2)).get(40) == [expected] * 2)
"""
    assert python(code) == "True\n"


@pytest.mark.parametrize(
    "work", ["endless()", "navmine.TKPForest(memory='1MB').update_many(itertools.cycle(sessions))"]
)
def test_ctrl_c_stops_the_work_and_navmine_goes_on(work):
    code = f"""{ENDLESS}
import itertools, signal
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.setitimer(signal.ITIMER_REAL, 0.2)
try:
    {work}
except KeyboardInterrupt:
    print(navmine.top_paths([["a", "b"]])[0].pages)
"""
    assert python(code) == "('a', 'b')\n"


def test_other_threads_run_during_the_work():
    code = f"""{ENDLESS}
import os, threading, time
worker = threading.Thread(target=endless, daemon=True)
worker.start()
time.sleep(0.2)
print(worker.is_alive(), flush=True)
os._exit(0)
"""
    assert python(code) == "True\n"


def test_a_long_job_in_one_thread_holds_up_no_other():
    code = f"""{ENDLESS}
import os, threading, time
threading.Thread(target=endless, daemon=True).start()
time.sleep(0.2)
print(navmine.top_paths([["a", "b"]])[0].pages, flush=True)
os._exit(0)
"""
    assert python(code) == "('a', 'b')\n"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("command", ["paths", "patterns", "sessions", "stream", "report"])
def test_a_full_disk_is_one_message(cli, tmp_path, command):
    (tmp_path / "in.txt").write_text("a b\n")
    done = cli(command, "in.txt", "-o", "/dev/full", code=1)
    assert done.stderr.endswith("navmine: /dev/full: No space left on device\n")


def test_no_answer_depends_on_threads_or_hash_seeds():
    code = """
import hashlib, pickle, navmine
from navmine import generate
sessions = [list(map(str, s)) for s in generate.quest(20_000, pages=100)]
forest = navmine.TKPForest(200, memory="1MB")
forest.update_many(sessions)
print(hashlib.sha256(pickle.dumps(forest)).hexdigest())
for answer in (
    forest.top(),
    navmine.top_paths(sessions, 500, ties=False),
    navmine.frequent_patterns(sessions, 40, kind="closed"),
    navmine.frequent_patterns(sessions, k=3000, ties=False),
):
    print(len(answer), hashlib.sha256(repr(list(answer)).encode()).hexdigest())
"""
    assert len({python(code, RAYON_NUM_THREADS=n, PYTHONHASHSEED=n) for n in "125"}) == 1
