"""Version 1 of the snapshot format, as docs/snapshots.md describes it.

The files in snapshots/ stand for those that users have saved, so they are never written again.
A change that breaks them needs a new version and a migration.
"""

import struct
import zlib
from pathlib import Path

import pytest
from navmine import SnapshotError, TKPForest, reference

FOLDER = Path(__file__).parent / "snapshots"
WALKS = ["abcad", "abc", "bcde", "abcbe", "fab", "cdefg", "abd", "gh", "hcab"] * 8
TEXTS = [list(walk) for walk in WALKS]
NUMBERS = [[ord(page) - ord("c") for page in walk] for walk in WALKS]
TIMES = [*range(0, 2 * len(WALKS), 2)]
WINDOW = {"memory": "4KB", "window": "2m", "step": "1m"}
# For each file: the forest's options, and the sessions and times that it was given.
MADE_FROM = {
    "pruned": ({"memory": "1KB"}, TEXTS, None),
    "window": (WINDOW, NUMBERS, TIMES),
    # The last session leaps so far ahead that the forest holds it aside.
    "held": (WINDOW, NUMBERS, [*TIMES[:-1], 200_000]),
    "decay": ({"memory": "2KB", "half_life": 20, "keep_backtracks": True}, TEXTS, None),
    "paper": ({"maintenance": "paper", "maintain_every": 7}, TEXTS, None),
}


def path_of(name):
    return FOLDER / f"version-1-{name}.nav"


def assert_bounds_hold(forest, truth):
    rows = truth.top(10_000, kind="all", min_length=1)
    assert len(rows) > 5
    for row in rows:
        lower, upper = forest.bounds(row.pages)
        assert lower * (1 - 1e-9) <= row.support <= upper * (1 + 1e-9), row
    assert forest.total == pytest.approx(rows.total)
    assert forest.top(1, kind="all")[0].pages == truth.top(1, kind="all")[0].pages


@pytest.mark.parametrize("name", MADE_FROM)
def test_a_saved_forest_answers_and_goes_on(name):
    options, sessions, times = MADE_FROM[name]
    forest, attachment = TKPForest.load_with_attachment(path_of(name))
    assert attachment == name.encode()
    assert forest.settings == TKPForest(3, **options).settings
    truth = reference.TKPForest(3, **options)
    truth.update_many(sessions, times)
    assert_bounds_hold(forest, truth)
    for each in (forest, truth):
        each.update_many(sessions, times and [times[-1]] * len(sessions))
    assert_bounds_hold(forest, truth)


@pytest.mark.parametrize("name", MADE_FROM)
def test_a_saved_forest_is_saved_again_as_it_was(name, tmp_path):
    TKPForest.load(path_of(name)).save(tmp_path / "f.nav", attachment=name.encode())
    assert (tmp_path / "f.nav").read_bytes() == path_of(name).read_bytes()


def test_a_newer_version_is_refused_by_its_number(tmp_path):
    saved = path_of("pruned").read_bytes()
    content = saved[:8] + struct.pack("<I", 2) + saved[12:-4]
    (tmp_path / "f.nav").write_bytes(content + struct.pack("<I", zlib.crc32(content)))
    with pytest.raises(SnapshotError, match="format version 2"):
        TKPForest.load(tmp_path / "f.nav")
