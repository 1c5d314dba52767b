"""Windows and half-lives, in the Rust core and in the reference."""

from collections import Counter

import brute
import navmine
import pytest
from hypothesis import given
from hypothesis import strategies as st
from navmine import reference
from strategies import countings, rows

both = pytest.mark.parametrize("library", [navmine, reference], ids=["rust", "reference"])
sessions = st.lists(st.sampled_from("abcd"), max_size=5)
NOW = 1_700_000_000 // 3600 * 3600
DAY = 86_400
AB = ["a", "b"]


def fed(library, timed_sessions, **options):
    forest = library.TKPForest(**options)
    for time, session in timed_sessions:
        forest.update(session, time=time)
    return forest


@both
@given(st.lists(st.tuples(st.integers(-90, 90), sessions), min_size=1, max_size=15), countings)
def test_a_window_of_time(library, stream, counting):
    forest = fed(library, stream, window="60s", step="20s", **counting)
    times = [time for time, _ in stream]
    starts = [max(times[: n + 1]) // 20 * 20 - 40 for n in range(len(times))]
    covered = [session for time, session in stream if time >= starts[-1]]
    assert rows(forest.top()) == brute.top_paths(covered, **counting)
    assert forest.top().exact
    assert forest.span == forest.top().span == (starts[-1], starts[-1] + 60)
    assert forest.late == sum(time < start for time, start in zip(times, starts, strict=True))
    assert forest.total == sum(len(brute.units(session, **counting)) for session in covered)


@both
@given(st.lists(sessions, min_size=1, max_size=20), countings)
def test_a_window_of_sessions(library, stream, counting):
    forest = library.TKPForest(window=6, step=2, **counting)
    forest.update_many(stream)
    start = max(0, (len(stream) - 1) // 2 * 2 - 4)
    assert rows(forest.top()) == brute.top_paths(stream[start:], **counting)
    assert stream[slice(*forest.span)] == stream[start:]


@both
@pytest.mark.parametrize(("window", "step"), [("1h", 360), ("7m", 42), ("1d", 8640)])
def test_the_default_step_is_at_most_a_tenth(library, window, step):
    forest = fed(library, [(0, AB)], window=window)
    assert forest.span == (-9 * step, step)


@both
@given(st.lists(st.tuples(st.floats(0, 5000), sessions), min_size=1, max_size=15), countings)
def test_a_half_life_of_time(library, stream, counting):
    forest = fed(library, stream, half_life="1m", **counting)
    newest, supports, total = max(time for time, _ in stream), Counter(), 0
    for time, session in stream:
        for paths in brute.units(session, **counting):
            total += 2 ** ((time - newest) / 60)
            supports.update(dict.fromkeys(paths, 2 ** ((time - newest) / 60)))
    answer = forest.top(1000, kind="all", min_length=1)
    assert dict(rows(answer)) == pytest.approx(supports, rel=1e-9, abs=0)
    assert answer.total == pytest.approx(total, rel=1e-9, abs=0)
    assert not answer.exact
    assert forest.late == 0


@both
def test_a_half_life_of_sessions_after_thousands_of_half_lives(library):
    forest = library.TKPForest(half_life=1)
    forest.update_many([["x", "y", "z"], AB] * 3000)
    found = rows(forest.top())
    assert [pages for pages, _ in found] == [("a", "b"), ("x", "y", "z")]
    assert [support for _, support in found] == pytest.approx([4 / 3, 2 / 3], rel=1e-9)


@both
@pytest.mark.parametrize("options", [{"window": "1h"}, {"half_life": "1h"}])
@pytest.mark.parametrize("place", range(4))
def test_one_wild_future_time_erases_nothing(library, options, place):
    stream = [(NOW, AB)] * 3
    stream.insert(place, (NOW + 9000 * DAY, ["x", "y"]))
    forest = fed(library, stream, **options)
    assert rows(forest.top()) == [(("a", "b"), 3)]
    assert forest.late == 1


@both
def test_the_clock_may_really_move(library):
    forest = fed(library, [(NOW, AB), (NOW, AB), (NOW + 30 * DAY, ["x", "y"])], window="1h")
    assert rows(forest.top()) == [(("x", "y"), 1)]
    forest.update(["x", "y"], time=NOW + 30 * DAY + 1)
    assert rows(forest.top()) == [(("x", "y"), 2)]
    assert forest.late == 0


@given(
    st.sampled_from([{"window": "1h"}, {"window": "30d"}, {"half_life": "1d"}]),
    st.lists(
        st.sampled_from([0, 0, 0.01, 0.5, 1, 2, 11, 12, 179, 181, 400, 900, -1, -400]), max_size=9
    ),
)
def test_wild_times_are_taken_alike(options, days):
    ours, theirs = navmine.TKPForest(**options), reference.TKPForest(**options)
    for number, day in enumerate(days):
        for forest in (ours, theirs):
            forest.update([number, -1], time=NOW + day * DAY)
        assert (ours.late, ours.span) == (theirs.late, theirs.span)
        assert ours.total == pytest.approx(theirs.total, rel=1e-9)
        for earlier in range(number + 1):
            bounds = theirs.bounds([earlier, -1])
            assert ours.bounds([earlier, -1]) == pytest.approx(bounds, rel=1e-9, abs=1e-30)


@both
def test_windows_of_time_merge_step_by_step(library):
    forest = fed(library, [(NOW - 3000, AB), (NOW - 100, AB)], window="1h")
    forest.merge(fed(library, [(NOW - 100, AB), (NOW + 1000, AB)], window="1h"))
    assert rows(forest.top()) == [(("a", "b"), 3)]


@both
@pytest.mark.parametrize("options", [{"window": 10}, {"half_life": 10}])
def test_forgetting_by_sessions_cannot_be_merged(library, options):
    with pytest.raises(ValueError, match="merge"):
        library.TKPForest(**options).merge(library.TKPForest(**options))


@both
@pytest.mark.parametrize("time", [None, float("nan"), float("inf")])
def test_a_window_of_time_needs_a_time(library, time):
    forest = library.TKPForest(window="1h")
    with pytest.raises((TypeError, ValueError), match="time"):
        forest.update(AB, time=time)
    assert forest.total == 0


@both
@pytest.mark.parametrize("times", [[NOW], [NOW] * 3])
def test_times_must_match_the_sessions(library, times):
    with pytest.raises(ValueError, match="times"):
        library.TKPForest(window="1h").update_many([AB, AB], times=times)


@both
def test_sessions_carry_the_time_of_their_last_click(library, tmp_path):
    clicks = [("old", 0, "x"), ("old", 9, "y"), ("new", 7000, "a"), ("new", 7300, "b")]
    lines = [f"{visitor},{NOW + time},{page}\n" for visitor, time, page in clicks]
    (tmp_path / "e.csv").write_text("user_id,timestamp,page\n" + "".join(lines))
    forest = library.TKPForest(window="1h")
    forest.update_many(navmine.read(tmp_path / "e.csv"))
    assert rows(forest.top()) == [(("a", "b"), 1)]
    assert forest.span[1] == NOW + 7560
