"""All frequent patterns from lists, beside rusket: time and memory."""

from collections.abc import Iterator

import navmine

from benchmarks.data import Bench, DataSet
from benchmarks.measure import MB, Timing, digest, in_child, timed
from benchmarks.peers import rusket_patterns
from benchmarks.results import Table, Verdict, agreement, least_speedup, mean_speedup


def mine(data: DataSet, count: int) -> Timing:
    sessions, frequent_patterns = data.numbers(), navmine.frequent_patterns
    return timed(lambda: frequent_patterns(sessions, count), digest)


def run(bench: Bench) -> Iterator[Table]:
    times, sizes = [], []
    for data in bench.sets():
        for count in data.thresholds:
            peer = in_child(rusket_patterns, data, count)
            ours, alone = in_child(mine, data, count), in_child(mine, data, count, threads=1)
            case = {"set": data.name, "threshold": count}
            times.append(
                case
                | {
                    "patterns": ours.answer[0],
                    "rusket (s)": peer.seconds,
                    "navmine (s)": ours.seconds,
                    "1 thread (s)": alone.seconds,
                    "ratio": peer.seconds / ours.seconds,
                    "ratio, 1 thread": peer.seconds / alone.seconds,
                    "answer": agreement(peer.answer, ours.answer, alone.answer),
                }
            )
            sizes.append(
                case
                | {
                    "rusket, peak": peer.peak / MB,
                    "navmine, peak": ours.peak / MB,
                    "share of peak": ours.peak / peer.peak,
                    "rusket, growth": peer.growth / MB,
                    "navmine, growth": ours.growth / MB,
                    "share of growth": ours.growth / max(peer.growth, 1),
                }
            )
    yield Table(
        "All frequent patterns",
        "From lists of small integers to each library's own result. rusket may use all cores.",
        times,
        [
            mean_speedup("All patterns, mean", times, 20, "All frequent patterns\nvs rusket"),
            least_speedup("All patterns, worst set", times, 8),
        ],
    )
    yield Table(
        "Memory for all frequent patterns",
        "Megabytes. The peak is the whole process's, with the input lists and the libraries; "
        "growth is what the call adds.",
        sizes,
        [
            Verdict(f"Memory, worst {name}", max(row[name] for row in sizes), 0.5, at_most=True)
            for name in ("share of peak", "share of growth")
        ],
    )
