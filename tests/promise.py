"""The stream's promise, as assertions."""

import brute
from strategies import rows


def assert_promise(forest, supports, query, slack=0):
    """Check a forest against the true support of every path. Decay allows a relative `slack`."""

    def at_most(a, b):
        return a <= b * (1 + slack)

    answer = forest.top(**query)
    lowers = {}
    for path, support in supports.items():
        lower, upper = forest.bounds(path)
        assert at_most(lower, support), path
        assert at_most(support, upper), path
        assert lower or at_most(support, answer.missed), path
        lowers[path] = lower
    for path, lower in lowers.items():
        for part in filter(None, (path[1:], path[:-1])):
            assert at_most(lower, lowers[part]), (path, part)
    for pages, support, error in answer:
        assert at_most(support, supports[pages]), pages
        assert at_most(supports[pages], support + error), pages
        assert at_most(support, lowers[pages]), pages
        assert at_most(lowers[pages], support), pages

    if slack:
        assert not answer.exact
        return
    options = {"kind": "closed", "min_length": 2} | query
    tracked = {path: lower for path, lower in lowers.items() if lower}
    assert rows(answer) == brute.answer(tracked, brute.runs, **options)
    if answer.exact:
        assert rows(answer) == brute.answer(supports, brute.runs, **options)
    elif not answer.missed:
        assert tracked != supports or any(row.error for row in answer)
