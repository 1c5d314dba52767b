"""Closed, maximal and top-k patterns: beside SPMF, and beside navmine's own list of all."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import navmine

from benchmarks.data import Bench, DataSet
from benchmarks.measure import Timing, in_child, timed
from benchmarks.peers import digest_spmf, digest_top, spmf, spmf_share
from benchmarks.results import Row, Table, Verdict, agreement, least_speedup, mean_speedup

# SPMF's MaxSP is left out, as its answers are wrong.
_ALGORITHMS = {"closed": ["CM-ClaSP", "BIDE+"], "maximal": ["VMSP"], "top-k": ["TKS"]}
_MEAN_RATIO, _LEAST_RATIO = 100, 30


def file_to_file(data: DataSet, options: dict[str, Any]) -> Timing:
    read, frequent_patterns = navmine.read, navmine.frequent_patterns
    with TemporaryDirectory() as folder:
        output = Path(folder, "patterns.txt")

        def work() -> None:
            with output.open("wb") as file:
                frequent_patterns(read(data.spmf), **options).write(file, "spmf")

        as_compared = digest_top if "k" in options else digest_spmf
        return timed(work, lambda _: (as_compared(output), digest_spmf(output)[:3]))


def beside_all(data: DataSet, k: int) -> Row:
    mine = partial(navmine.frequent_patterns, navmine.read(data.spmf))
    count = data.thresholds[-1]
    every, closed, maximal = (
        timed(partial(mine, count, kind=kind)).seconds for kind in ("all", "closed", "maximal")
    )
    top = timed(partial(mine, k=k), lambda found: found[-1].support)
    return {
        "set": data.name,
        "threshold": count,
        "all (s)": every,
        "closed": closed / every,
        "maximal": maximal / every,
        "top-k (s)": top.seconds,
        "top-k": top.seconds / timed(partial(mine, top.answer)).seconds,
    }


def run(bench: Bench) -> Iterator[Table]:
    ks = [20] if bench.quick else [100, 1000]
    rows = [in_child(beside_all, data, ks[-1]) for data in bench.sets()]
    yield Table(
        "Closed, maximal and top-k patterns beside all patterns",
        "From sessions already read. Closed and maximal: time over that of all patterns at the "
        f"same threshold. Top-k, for k = {ks[-1]:,}: time over that at its final threshold.",
        rows,
        [
            Verdict(f"Cost of {job}, worst set", max(row[job] for row in rows), most, at_most=True)
            for job, most in [("closed", 1.5), ("maximal", 1.5), ("top-k", 2)]
        ],
    )

    rows = []
    for data in bench.sets():
        for count, k in zip(data.thresholds, ks, strict=True):
            for kind in ("closed", "maximal"):
                options = {"min_support": count, "kind": kind}
                rows.append(_race(bench, data, kind, options, spmf_share(data, count)))
            rows.append(_race(bench, data, "top-k", {"k": k}, str(k)))
    headline = "Closed, maximal, top-k\nvs SPMF"
    yield Table(
        "Closed, maximal and top-k patterns beside SPMF",
        "From an SPMF file to an SPMF file. SPMF's time is that of its best algorithm, and "
        f"includes the JVM's start. It is stopped after {bench.cap:g} s, or {_MEAN_RATIO} times "
        "navmine's time if that is more; the ratio is then a floor, and the answer is compared "
        "with a known one where there is one. A top k is compared down to its last support, but "
        "not in the rows that have it, since SPMF keeps only some of them.",
        rows,
        [
            mean_speedup("Closed, maximal and top-k, mean", rows, _MEAN_RATIO, headline),
            least_speedup("Closed, maximal and top-k, worst case", rows, _LEAST_RATIO),
        ],
    )


def _race(bench: Bench, data: DataSet, job: str, options: dict[str, Any], argument: str) -> Row:
    ours = in_child(file_to_file, data, options)
    alone = in_child(file_to_file, data, options, threads=1)
    best, peer, seconds = None, None, max(bench.cap, 1.01 * _MEAN_RATIO * ours.seconds)
    for algorithm in _ALGORITHMS[job]:
        if timing := spmf(algorithm, data, argument, cap=seconds):
            best, peer, seconds = algorithm, timing, timing.seconds

    if peer:
        answer = agreement(peer.answer, ours.answer[0], alone.answer[0])
    elif known := bench.known_answer(data, options):
        answer = agreement(known, ours.answer[1], alone.answer[1])
    else:
        answer = "not compared"
    return {
        "set": data.name,
        "job": job,
        "threshold or k": options.get("k") or options["min_support"],
        "patterns": ours.answer[1][0],
        "algorithm": best,
        "SPMF (s)": seconds,
        "stopped": peer is None,
        "navmine (s)": ours.seconds,
        "ratio": seconds / ours.seconds,
        "ratio, 1 thread": seconds / alone.seconds,
        "answer": answer,
    }
