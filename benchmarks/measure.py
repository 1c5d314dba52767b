"""Taking a measurement: in a process of its own, with a time-out and a set number of threads."""

import gc
import os
import pickle
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")

MB = 1_000_000
NAVMINE = [sys.executable, "-m", "navmine"]
_REPEAT_WITHIN = 1.0
_MOST_RUNS = 100


@dataclass(frozen=True)
class Timing:
    seconds: float
    """The best run."""
    peak: int
    """The process's highest resident size during the first run, in bytes."""
    growth: int
    """How far that was above its size when the run began."""
    answer: Any


def in_child(
    task: Callable[..., T], *args: Any, threads: int | None = None, timeout: float = 180
) -> T:
    """Return `task(*args)` from a new process, on all cores unless `threads` says otherwise."""
    limits = ("RAYON_NUM_THREADS", "POLARS_MAX_THREADS")
    environment = {name: value for name, value in os.environ.items() if name not in limits}
    if threads:
        environment |= dict.fromkeys(limits, str(threads))
    command = [sys.executable, "-c", f"import {__name__} as m; m.serve()"]
    result: T = pickle.loads(run(command, timeout, pickle.dumps((task, args)), environment))
    return result


def serve() -> None:
    """The child's side of `in_child`."""
    task, args = pickle.load(sys.stdin.buffer)
    with os.fdopen(os.dup(1), "wb") as reply:
        os.dup2(2, 1)
        pickle.dump(task(*args), reply)


def run(
    command: Sequence[str | Path],
    timeout: float = 180,
    stdin: bytes = b"",
    environment: dict[str, str] | None = None,
) -> bytes:
    """Return a command's output. Raise `TimeoutError`, or `RuntimeError` if it fails."""
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment, process_group=0
    ) as process:
        try:
            output, errors = process.communicate(stdin, timeout)
        except subprocess.TimeoutExpired:
            raise TimeoutError(f"no result in {timeout:.0f} s") from None
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
    if process.returncode:
        raise RuntimeError(f"exit code {process.returncode}: {errors.decode()[-2000:]}")
    return output


def timed(work: Callable[[], T], summarise: Callable[[T], Any] = lambda _: None) -> Timing:
    """Time `work`, again and again if it is quick, and keep a summary of its result."""
    gc.freeze()  # Or the collector's walks over the input would count against whoever allocates.
    before = reset_peak()
    result, seconds = stopwatch(work)
    peak = memory("VmHWM")
    answer = summarise(result)
    del result
    runs = [seconds]
    while sum(runs) < _REPEAT_WITHIN and len(runs) < _MOST_RUNS:
        runs.append(stopwatch(work)[1])
    return Timing(min(runs), peak, peak - before, answer)


def stopwatch(work: Callable[[], T]) -> tuple[T, float]:
    started = time.perf_counter()
    result = work()
    return result, time.perf_counter() - started


def reset_peak() -> int:
    """Forget this process's peak resident size, and return the present one."""
    Path("/proc/self/clear_refs").write_text("5")
    return memory("VmRSS")


def memory(field: str) -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) * 1024 for line in lines if line.startswith(field))


def digest(rows: Iterable[Sequence[Any]]) -> tuple[int, int, int, int]:
    """Sum up rows of integer pages and a support, in any order: rows, supports, pages, a hash."""
    count = supports = pages = checksum = 0
    for row in rows:
        count += 1
        supports += row[1]
        pages += len(row[0])
        checksum ^= hash((*row[0], row[1]))
    return count, supports, pages, checksum
