import pickle
import resource
import signal

import pytest
from navmine import SnapshotError, TKPForest
from strategies import random_sessions

SETTINGS = [
    {"memory": "2KB"},
    {"memory": "32KB", "window": "1m", "step": "30s", "unit": "forward_path"},
    {"memory": "2KB", "half_life": 20, "keep_backtracks": True},
    {"maintenance": "paper", "maintain_every": 7},
]


def forest_of(settings, count=60):
    forest = TKPForest(3, **settings)
    for time, session in enumerate(random_sessions(1, count, 9, 5)):
        forest.update(
            [f"/é{page}" for page in session], time=time if "window" in settings else None
        )
    return forest


def facts(forest):
    answer = forest.top(1000, kind="all", min_length=1)
    return list(answer), list(forest.top()), answer.total, answer.missed, answer.exact, forest.span


@pytest.mark.parametrize("settings", SETTINGS)
@pytest.mark.parametrize("count", [0, 60])
def test_a_reloaded_forest_answers_alike_now_and_later(tmp_path, settings, count):
    forest = forest_of(settings, count)
    forest.save(tmp_path / "f.nav")
    forests = [forest, TKPForest.load(str(tmp_path / "f.nav")), pickle.loads(pickle.dumps(forest))]
    for _ in range(2):
        assert facts(forests[0]) == facts(forests[1]) == facts(forests[2])
        for each in forests:
            for session in random_sessions(2, 40, 9, 5):
                time = 70 if "window" in settings else None
                each.update([f"/é{page}" for page in session], time=time)


@pytest.mark.parametrize("settings", SETTINGS)
def test_every_truncation_and_changed_byte_is_refused(tmp_path, settings):
    path = tmp_path / "f.nav"
    forest_of(settings).save(path)
    whole = path.read_bytes()
    damaged = [whole + b"\0"]
    for place, byte in enumerate(whole):
        damaged.append(whole[:place])
        damaged += [whole[:place] + bytes([byte ^ bits]) + whole[place + 1 :] for bits in (1, 255)]
    for content in damaged:
        path.unlink()
        path.write_bytes(content)
        with pytest.raises(SnapshotError, match=r"f\.nav"):
            TKPForest.load(path)


def test_another_kind_of_file_is_refused(tmp_path):
    (tmp_path / "access.log").write_text("a b c\n" * 50)
    with pytest.raises(SnapshotError, match="snapshot"):
        TKPForest.load(tmp_path / "access.log")
    with pytest.raises(FileNotFoundError, match="absent"):
        TKPForest.load(tmp_path / "absent")


def test_a_full_disk_leaves_the_previous_snapshot_whole(tmp_path):
    path = tmp_path / "f.nav"
    forest_of({}, 5).save(path)
    previous, larger = path.read_bytes(), forest_of({}, 2000)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(previous), limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            larger.save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert path.read_bytes() == previous
    assert list(tmp_path.iterdir()) == [path]
