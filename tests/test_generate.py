from collections import Counter
from datetime import datetime
from itertools import pairwise
from statistics import mean

import pytest
from navmine import generate


@pytest.mark.parametrize("generator", [generate.traversal, generate.quest, generate.shop_log])
def test_the_seed_decides_the_data(generator):
    first = list(generator(300, seed=1))
    assert len(first) == 300
    assert first == list(generator(300, seed=1))
    assert first != list(generator(300, seed=2))
    assert list(generator(0)) == []


@pytest.mark.parametrize("generator", [generate.traversal, generate.quest])
@pytest.mark.parametrize("length", [5, 15])
def test_sessions_have_the_mean_length(generator, length):
    sizes = [len(session) for session in generator(3000, length=length)]
    assert min(sizes) >= 1
    assert mean(sizes) == pytest.approx(length, rel=0.03)


def test_a_traversal_starts_at_the_root_and_steps_back_by_the_papers_rule():
    walks = list(generate.traversal(4000, height=3, length=30, min_fanout=3, max_fanout=3))
    assert {walk[0] for walk in walks} == {0}
    steps = Counter(step for walk in walks for step in pairwise(walk))
    assert {to for (page, to) in steps if page == 0} == {1, 2, 3}
    from_first_child = {to: count for (page, to), count in steps.items() if page == 1}
    assert set(from_first_child) == {0, 4, 5, 6}
    assert from_first_child[0] / sum(from_first_child.values()) == pytest.approx(1 / 4, abs=0.02)


def test_quest_uses_the_pages_asked_for():
    assert {page for session in generate.quest(500, pages=10) for page in session} == set(
        range(1, 11)
    )


def test_the_shop_log_is_in_time_order_and_covers_the_days_asked_for():
    lines = generate.shop_log(20_000, days=3, start="2024-02-28")
    times = [datetime.strptime(line.split()[3], "[%d/%b/%Y:%H:%M:%S") for line in lines]
    assert times == sorted(times)
    assert times[0].date().isoformat() == "2024-02-28"
    assert (times[-1] - times[0]).total_seconds() == pytest.approx(3 * 86_400, rel=0.1)


@pytest.mark.parametrize(
    ("generator", "options"),
    [
        (generate.traversal, {"sessions": -1}),
        (generate.traversal, {"height": 1}),
        (generate.traversal, {"max_fanout": 3}),
        (generate.traversal, {"back": 1.5}),
        (generate.quest, {"length": float("nan")}),
        (generate.quest, {"pages": 0}),
        (generate.shop_log, {"start": "Monday"}),
    ],
)
def test_a_bad_parameter_is_named_at_once(generator, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        generator(**options)


def test_the_command_gives_the_functions_data(cli):
    sessions = list(generate.quest(50, pages=9, seed=4))
    arguments = ["generate", "quest", "--sessions", 50, "--pages", 9, "--seed", 4]
    assert [
        list(map(int, line.split())) for line in cli(*arguments).stdout.splitlines()
    ] == sessions
    first = cli(*arguments, "--to", "spmf").stdout.splitlines()[0]
    assert first == "".join(f"{page} -1 " for page in sessions[0]) + "-2"
    assert cli("generate", "shop-log", "-n", 20).stdout == "".join(generate.shop_log(20))
