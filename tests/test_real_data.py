"""Known answers on real data, which is kept beside the checkout."""

import json
from functools import cache

import brute
import navmine
import pytest
from conftest import SHARED
from strategies import rows

read = cache(navmine.read)


def known_answers():
    listing = SHARED / "data" / "expected.jsonl"
    for known in map(json.loads, listing.read_text().splitlines() if listing.exists() else []):
        yield pytest.param(known, id=f"{known['data']}-{known['call']}-{known['options']}")


def mining_cases():
    for path in sorted(SHARED.glob("cases/*/case.json")):
        if json.loads(path.read_text())["args"][0] in ("paths", "patterns"):
            yield pytest.param(path, id=path.parent.name)


@pytest.mark.parametrize("known", list(known_answers()))
def test_known_answer(shared, known):
    sessions = read(shared / "data" / known["data"])
    frame = getattr(navmine, known["call"])(sessions, **known["options"]).to_polars()
    found = len(frame), frame["support"].sum(), frame["pages"].list.len().sum()
    assert found == (known["rows"], known["support_sum"], known["page_count"])


@pytest.mark.parametrize("path", list(mining_cases()))
def test_case(cli, path):
    case = json.loads(path.read_text())
    done = cli(*case["args"], "--to", "jsonl", cwd=path.parent, code=int("error" in case))
    if "error" in case:
        assert case["error"] in done.stderr
    else:
        found = [json.loads(line) for line in done.stdout.splitlines()]
        assert found == [row | {"error": 0} for row in case["rows"]]


@pytest.mark.parametrize("crawler", [False, True], ids=["people", "with a crawler"])
@pytest.mark.parametrize("name", ["wikispeedia", "fifa"])
def test_four_megabytes_find_the_true_top_ten(shared, name, crawler):
    sessions = list(read(shared / "data" / "sequences" / f"{name}.txt.gz"))
    if crawler:
        crawl = tuple(f"/crawled/{page}" for page in range(250))
        for place in range(len(sessions), 0, -20):
            sessions.insert(place, crawl)
    forest = navmine.TKPForest(k=10, memory="4MB")
    forest.update_many(sessions)
    assert forest.memory_used <= 4 * 2**20

    # A pruned forest may know the crawl only by its pieces, which are not the people's paths.
    def of_people(answer):
        return [row for row in answer if not row.pages[0].startswith("/crawled/")][:10]

    true = of_people(navmine.top_paths(sessions, 11))
    found = of_people(forest.top(k=300 if crawler else 10))
    assert {row.pages for row in found} == {row.pages for row in true}
    for pages, support in rows(navmine.top_paths(sessions, 200)):
        lower, upper = forest.bounds(pages)
        assert lower <= support <= upper


def test_a_rare_crawler_leaves_the_top_ten_alone(shared):
    sessions = list(read(shared / "data" / "sequences" / "wikispeedia.txt.gz"))
    for place in range(len(sessions), 0, -500):
        sessions.insert(place, tuple(f"/crawled/{page}" for page in range(250)))
    forest = navmine.TKPForest(k=10, memory="4MB")
    forest.update_many(sessions)
    assert {row.pages for row in forest.top()} == {row.pages for row in navmine.top_paths(sessions)}


def test_a_sample_agrees_with_the_definitions(shared):
    sessions = list(read(shared / "data" / "sequences" / "wikispeedia.txt.gz"))[:3000]
    assert rows(navmine.top_paths(sessions, 50)) == brute.top_paths(sessions, 50)
    assert navmine.cross_check(sessions, min_support=8, kind="closed", memory="64KB")
