"""What happens at the limits that docs/limits.md lists."""

import pickle
import re
import resource
from pathlib import Path

import navmine
import pytest
from navmine.query import MAX_PATTERNS

ROOT = Path(__file__).resolve().parents[1]


def doubled(times):
    forest = navmine.TKPForest(memory="1KB")
    forest.update(["a", "b"])
    forest.maintain()
    for _ in range(times):
        forest.merge(forest)
    return forest


@pytest.mark.parametrize("power", [32, 52])
def test_a_forest_counts_exactly_far_past_32_bits(power, cli, tmp_path):
    forest, count = doubled(power), 2**power + 1
    forest.update(["a", "b"])
    forest.save(tmp_path / "f.nav")
    answer = forest.top()
    assert (list(answer), answer.total, answer.exact) == ([(("a", "b"), count, 0)], count, True)
    assert forest.bounds(["a", "b"]) == (count, count)
    assert answer.to_pandas()["support"].tolist() == [count]
    assert answer.to_polars()["support"].to_list() == [count]
    assert f"{count:,}" in repr(answer)
    for to in ("jsonl", "csv", "spmf"):
        assert str(count) in cli("merge", "f.nav", "--to", to).stdout


def test_a_merge_past_exact_counts_is_refused_and_changes_nothing():
    forest = doubled(52)
    with pytest.raises(navmine.LimitError):
        forest.merge(forest)
    assert pickle.loads(pickle.dumps(forest)).bounds(["a", "b"]) == (2**52, 2**52)


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))


def test_too_many_candidates_are_refused_within_little_memory(cli, tmp_path):
    (tmp_path / "in.txt").write_text((" ".join(map(str, range(40))) + "\n") * 2)
    flags = ("--min-support", 2, "--kind", "closed", "--max-length", 20)
    assert (
        "--max-patterns" in cli("patterns", "in.txt", *flags, code=1, preexec_fn=cap_memory).stderr
    )


@pytest.mark.parametrize("flags", [("--min-support", 1), ("-k", 3, "--ties")])
def test_one_very_long_session_is_refused_within_little_memory(cli, tmp_path, flags):
    (tmp_path / "in.txt").write_text(" ".join(map(str, range(100_000))))
    done = cli("patterns", "in.txt", *flags, "--max-patterns", 10**6, code=1, preexec_fn=cap_memory)
    assert "--max-patterns" in done.stderr


def test_the_manual_has_the_limits_of_the_code():
    source = (ROOT / "src/limits.rs").read_text(encoding="utf-8")
    manual = (ROOT / "docs/limits.md").read_text(encoding="utf-8")
    limits = [MAX_PATTERNS, *map(int, re.findall(r"= ([\d_]+);", source))]
    assert len(limits) > 5
    assert {f"{limit:,}" for limit in limits} <= set(re.findall(r"\d+(?:,\d{3})*", manual))
