"""The inputs: real sets from a folder, and synthetic ones. Each is prepared once and kept."""

import gc
import json
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import navmine
from navmine import generate
from navmine.files import replacing

Source = Callable[[], Iterable[Iterable[Any]]]

# File, light threshold, heavy threshold.
_REAL = [
    ("wikispeedia.txt.gz", 50, 10),
    ("msnbc.txt.gz", 9899, 2970),
    ("fifa.txt.gz", 4741, 3161),
    ("kosarak.spmf.gz", 350, 112),
    ("bms1.spmf.gz", 60, 36),
    ("sign.spmf.gz", 146, 37),
]
# Name, generator, sessions, light share, heavy share.
_SYNTHETIC: list[tuple[str, Callable[[int], Iterator[list[int]]], int, float, float]] = [
    ("N10.C16", partial(generate.quest, pages=10, length=16), 1000, 0.03, 0.005),
    ("N2K.C10", generate.quest, 100_000, 0.003, 0.0005),
    ("H10.P5", generate.traversal, 100_000, 0.001, 0.0001),
    ("H10.P15", partial(generate.traversal, length=15), 100_000, 0.01, 0.002),
]


@dataclass(frozen=True)
class DataSet:
    name: str
    lines: Path
    """One session a line, with the pages' own names."""
    spmf: Path
    """The same sessions, with pages numbered from 1."""
    size: int
    thresholds: tuple[int, ...]
    """Counts, the heaviest last."""

    def texts(self) -> list[list[str]]:
        return _load(self.lines, str.split)

    def numbers(self) -> list[list[int]]:
        return _load(self.spmf, lambda line: list(map(int, line.split()[:-1:2])))


@dataclass(frozen=True)
class Bench:
    """What a job is given."""

    data: Path | None
    inputs: Path
    only: tuple[str, ...]
    cap: float
    quick: bool

    def scaled(self, size: int) -> int:
        return max(size // 100, min(size, 200)) if self.quick else size

    def sets(self) -> Iterator[DataSet]:
        """Yield the real sets that are present, then the papers' synthetic families."""
        for file, light, heavy in _REAL:
            name = file.partition(".")[0]
            if self.data and self._wants(name) and (self.data / "sequences" / file).exists():
                source = partial(navmine.read, self.data / "sequences" / file)
                yield self.prepare(name, source, [light] if self.quick else [light, heavy])
        for name, generator, sessions, *shares in _SYNTHETIC:
            if self._wants(name):
                size = self.scaled(sessions)
                counts = [math.ceil(round(share * size, 6)) for share in shares]
                counts = [size // 10] if self.quick else counts
                yield self.prepare(name, partial(generator, size), counts)

    def prepare(self, name: str, source: Source, thresholds: Iterable[int] = ()) -> DataSet:
        """Write a set's files, unless an earlier run has."""
        lines, spmf = self.inputs / f"{name}.txt", self.inputs / f"{name}.spmf"
        if not lines.exists():
            numbers: dict[Any, int] = {}
            with replacing(lines) as as_lines, replacing(spmf) as as_spmf:
                for session in source():
                    items = (numbers.setdefault(page, len(numbers) + 1) for page in session)
                    as_lines.write(f"{' '.join(map(str, session))}\n".encode())
                    as_spmf.write(f"{' -1 '.join(map(str, items))} -1 -2\n".encode())
        return DataSet(name, lines, spmf, lines.read_bytes().count(b"\n"), tuple(thresholds))

    def shop_log(self, lines: int) -> Path:
        path = self.inputs / f"shop-{lines}.log"
        if not path.exists():
            with replacing(path) as file:
                file.writelines(map(str.encode, generate.shop_log(lines)))
        return path

    def known_answer(self, data: DataSet, options: dict[str, Any]) -> tuple[int, ...] | None:
        """Return the start of the digest of a `frequent_patterns` call, if the folder has it."""
        if self.data is None or not (listing := self.data / "expected.jsonl").exists():
            return None
        for known in map(json.loads, listing.read_text().splitlines()):
            is_same_call = (known["call"], known["options"]) == ("frequent_patterns", options)
            if is_same_call and known["data"].startswith(f"sequences/{data.name}."):
                return known["rows"], known["support_sum"], known["page_count"]
        return None

    def _wants(self, name: str) -> bool:
        return not self.only or name in self.only


def _load(path: Path, parse: Callable[[str], list[Any]]) -> list[list[Any]]:
    gc.disable()  # It would triple the time that a million lists take to load.
    try:
        with path.open() as file:
            return [parse(line) for line in file]
    finally:
        gc.enable()
