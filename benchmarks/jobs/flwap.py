"""The FLWAP paper's Figure 5, and its open question: when should a projection be rebuilt?"""

from collections.abc import Iterator
from functools import partial
from math import ceil

import navmine
from navmine import generate

from benchmarks.data import Bench, DataSet
from benchmarks.measure import Timing, digest, in_child, timed
from benchmarks.peers import rusket_patterns, spmf, spmf_share
from benchmarks.results import Plot, Row, Table, agreement

_POLICIES = ["never", "always", "adaptive"]


def mine(data: DataSet, count: int) -> dict[str, Timing]:
    sessions = data.numbers()

    def work(policy: str) -> navmine.Patterns:
        return navmine.WAPTree(sessions).mine(count, rebuild=policy)

    return {policy: timed(partial(work, policy), digest) for policy in _POLICIES}


def run(bench: Bench) -> Iterator[Table]:
    lines = [f"rebuild {policy}" for policy in _POLICIES] + ["rusket", "SPMF PrefixSpan"]
    method = "Seconds from the input to all patterns, with navmine on one thread. "
    method += f"SPMF, which reads and writes files, is left out where it passes {bench.cap:g} s."

    rows = []
    for length in [6, 8] if bench.quick else [10, 12, 14, 16]:
        source = partial(generate.quest, 1000, pages=10, length=length)
        data = bench.prepare(f"N10.C{length}.D1000", source)
        rows.append({"mean length": length} | _compare(bench, data, 5))
    plot = Plot("flwap-5a", "mean length", lines, "seconds", log=True)
    yield Table("FLWAP, Figure 5a: N10D1KS4 at 0.5%", method, rows, plots=[plot])

    rows = []
    for size in [5000, 10_000] if bench.quick else range(20_000, 100_001, 20_000):
        data = bench.prepare(f"N2K.C10.D{size}", partial(generate.quest, size))
        rows.append({"sessions": size} | _compare(bench, data, ceil(size * 3 / 1000)))
    plot = Plot("flwap-5b", "sessions", lines, "seconds", log=True)
    yield Table("FLWAP, Figure 5b: N2KC10S4 at 0.3%", method, rows, plots=[plot])


def _compare(bench: Bench, data: DataSet, count: int) -> Row:
    ours = in_child(mine, data, count, threads=1)
    timings = {f"rebuild {policy}": timing for policy, timing in ours.items()}
    timings["rusket"] = in_child(rusket_patterns, data, count)
    if timing := spmf("PrefixSpan", data, spmf_share(data, count), bench.cap):
        timings["SPMF PrefixSpan"] = timing
    return {
        "patterns": ours["adaptive"].answer[0],
        **{name: timing.seconds for name, timing in timings.items()},
        "answer": agreement(*(timing.answer for timing in timings.values())),
    }
