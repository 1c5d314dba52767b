"""Sessions and options for the property tests."""

from random import Random

from hypothesis import strategies as st

# Not in the order of first appearance, nor of UTF-16 or of the numbers as text.
ALPHABETS = [
    ["b", "a", "ab", "", "é", "\U0001f600", "\uff5e", "B"],
    [0, 10, -1, 9, 2**63 - 1, -(2**63), 2, 100],
]
COUNTINGS = [{}, {"unit": "forward_path"}, {"keep_backtracks": True}]

countings = st.sampled_from(COUNTINGS)


def rows(answer):
    return [(row.pages, row.support) for row in answer]


@st.composite
def small_data(draw, longest=7, most_pages=5):
    """A few sessions, some of them repeated, and the pages that anchors may name."""
    pages = draw(st.sampled_from(ALPHABETS))[: draw(st.integers(1, most_pages))]
    distinct = draw(st.lists(st.lists(st.sampled_from(pages), max_size=longest), max_size=7))
    repeats = draw(st.lists(st.sampled_from(distinct), max_size=4)) if distinct else []
    return distinct + repeats, pages


def random_sessions(seed, count, pages, longest, skew=1.0):
    """Sessions with favourite pages, and routes that come again, whole or with a page changed."""
    rng = Random(seed)
    names = rng.sample(range(pages), pages)
    weights = [1 / rank**skew for rank in range(1, pages + 1)]
    clicks = iter(rng.choices(names, weights, k=count * (longest + 1)))
    sessions = []
    for _ in range(count):
        session = list(rng.choice(sessions)) if sessions and rng.random() < 0.3 else []
        if not session:
            session = [next(clicks) for _ in range(rng.randint(0, longest))]
        elif rng.random() < 0.7:
            session[rng.randrange(len(session))] = next(clicks)
        sessions.append(session)
    return sessions


def sometimes(draw, **options):
    """Draw each option about one time in three."""
    return {name: draw(values) for name, values in options.items() if draw(st.integers(0, 2)) == 2}


@st.composite
def constraints(draw, pages):
    anchors = st.sampled_from(pages)
    options = sometimes(
        draw,
        min_length=st.integers(1, 4),
        max_length=st.integers(0, 3),
        start=anchors,
        end=anchors,
        through=anchors,
        ties=st.just(False),
    )
    if "max_length" in options:
        options["max_length"] += options.get("min_length", 2)
    return options


@st.composite
def path_queries(draw, pages):
    kind = draw(st.sampled_from(["closed", "all"]))
    return {"k": draw(st.sampled_from([1, 2, 3, 5, 12, 1000])), "kind": kind} | draw(
        constraints(pages)
    )


@st.composite
def pattern_queries(draw, pages, thresholds):
    options = draw(constraints(pages)) | sometimes(draw, max_gap=st.integers(0, 3))
    options["kind"] = draw(st.sampled_from(["all", "closed", "maximal"]))
    options |= sometimes(draw, k=st.sampled_from([1, 2, 3, 5, 12, 40]))
    if "k" not in options or options["kind"] == "maximal" or draw(st.booleans()):
        options["min_support"] = draw(thresholds)
    return options
