"""The report in headless Chromium, used as a reader would use it."""

import os
import shutil
from collections import Counter

import navmine
import pytest
from navmine import generate
from navmine.report.counts import first_steps
from playwright.sync_api import sync_playwright

MARKUP = [
    "</script><script>window.ran=1</script>",
    "<img src=x onerror='window.ran=1'>",
    '"><svg onload="window.ran=1">',
    "<a href='x'>link</a>",
    "<!--<script>",
    "&lt;b&gt; $x$ %{value} $title",
    "__proto__",
]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("needs Chromium: sudo apt-get install chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_report(browser, tmp_path):
    """Open a report. Whatever a test does with it, it must stay quiet and keep to itself."""
    path, trouble = tmp_path / "report.html", []
    page = browser.new_context(offline=True).new_page()
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", trouble.append)
    page.on("request", lambda request: request.url == path.as_uri() or trouble.append(request.url))

    def open_report(source, **options):
        navmine.write_report(source, path, **options)
        page.goto(path.as_uri())
        if page.locator("#flow").count():
            page.wait_for_selector("#sankey .annotation")
        return page

    yield open_report
    assert page.evaluate("window.ran") is None
    page.context.close()
    assert trouble == []


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    log = tmp_path_factory.mktemp("shop") / "access.log"
    log.write_text("".join(generate.shop_log(20_000)))
    return navmine.read(log)


def rows(page, where, column="count"):
    script = """(rows, column) => rows.map((row) => [
        [...row.querySelectorAll(".page")].map((page) => page.textContent),
        row.querySelector(column).textContent,
    ])"""
    found = page.locator(f"{where} tbody tr").evaluate_all(script, f".{column}")
    return [(tuple(pages), int(count.replace(",", ""))) for pages, count in found]


def top(sessions, k, **options):
    return [row[:2] for row in navmine.top_paths(sessions, k, ties=False, **options)]


def test_the_numbers_are_those_of_the_api(open_report, shop):
    page = open_report(shop)
    tiles = [len(shop), shop.report.visitors, shop.clicks, len(shop.pages)]
    assert page.locator("#tiles dd").all_inner_texts() == [f"{n:,}" for n in tiles]
    account = [shop.report.kept, *sorted(shop.report.dropped.values(), reverse=True)]
    assert [count for _, count in rows(page, "#account")] == account

    assert rows(page, "#paths") == top(shop, 10)
    page.click("#paths .more")
    assert rows(page, "#paths") == top(shop, 50)
    patterns = navmine.frequent_patterns(shop, k=10, kind="closed", min_length=2, ties=False)
    assert rows(page, "#patterns") == [row[:2] for row in patterns]
    for section, has, lacks in [("#paths", "next", "later"), ("#patterns", "later", "next")]:
        assert page.locator(section).get_by_label(f"and {has}").count() > 10
        assert page.locator(section).get_by_label(f"and {lacks}").count() == 0

    for section, end in [("#entries", 0), ("#exits", -1)]:
        page.click(f"{section} .more")
        assert dict(rows(page, section)) == Counter((session[end],) for session in shop)


def test_the_flow_is_drawn_as_counted_and_adds_up(open_report, shop):
    page = open_report(shop)
    counts = [n for s in first_steps(shop) for n in (*s.pages.values(), s.other, s.left) if n]
    script = "(all) => all.map((one) => one.getBoundingClientRect().toJSON())"
    nodes = page.locator("#sankey .node-rect").evaluate_all(script)
    nodes.sort(key=lambda box: (round(box["x"]), box["y"]))
    pixels = nodes[0]["height"] / counts[0]
    assert [n["height"] for n in nodes] == pytest.approx([n * pixels for n in counts], abs=1)

    labels = page.locator("#sankey .annotation-text:not(:has(.line))")
    assert [int(text.split()[0].replace(",", "")) for text in labels.all_text_contents()] == counts
    middles = [
        [b["y"] + b["height"] / 2 for b in all] for all in (nodes, labels.evaluate_all(script))
    ]
    assert middles[0] == pytest.approx(middles[1], abs=3)

    page.click("#flow summary")
    cells = [int(text.replace(",", "")) for text in page.locator(".sums td").all_inner_texts()]
    for column in range(4):
        *parts, whole = cells[column::4]
        assert sum(parts) == whole == len(shop)


def test_the_explorer_follows_the_picker_and_a_click(open_report, shop):
    def check(name):
        assert rows(page, "#routes-to") == top(shop, 6, end=name, max_length=4)
        assert rows(page, "#routes-from") == top(shop, 6, start=name, max_length=4)
        assert page.inner_text(".facts dd") == f"{len(shop.containing([name])):,}"

    page = open_report(shop)
    page.select_option("#explorer select", label="/tents")
    check("/tents")
    page.locator("#paths").get_by_role("link", name="/cart", exact=True).first.click()
    check("/cart")


def test_search_and_sorting(open_report, shop):
    page = open_report(shop)
    page.fill("#search", "BOOTS")
    found = [row for row in top(shop, 50) if "boots" in " ".join(row[0])]
    assert 1 < len(found) <= 10
    assert rows(page, "#paths") == found
    assert set(page.locator("#paths mark").all_inner_texts()) == {"boots"}
    assert "boots" in page.inner_text("#routes-to .centre")

    page.click("#paths th.count button")
    assert rows(page, "#paths") == found[::-1]
    page.click("#paths th.route button")
    assert rows(page, "#paths") == sorted(found)

    page.fill("#search", "(no such page")
    assert rows(page, "#paths") == []
    assert page.is_visible("#paths .empty")


def test_page_names_stay_text(open_report):
    page = open_report([MARKUP, MARKUP[::-1], MARKUP[3:]], title=MARKUP[0], through=MARKUP[1])
    assert page.title() == page.inner_text("h1") == MARKUP[0]
    assert (tuple(MARKUP), 1) in rows(page, "#paths")
    assert sorted(page.locator("option").all_text_contents()) == sorted(MARKUP)
    assert f"1  {MARKUP[3]}" in page.locator("#sankey .annotation-text").all_text_contents()

    hovered = set()
    for node in page.locator("#sankey .node-rect").all():
        node.hover(force=True)
        hovered.add(page.text_content("#sankey .hovertext .line"))
    assert hovered >= set(MARKUP)
    for name in MARKUP:
        page.fill("#search", name)
        assert page.inner_text("#routes-from .centre") == name
    assert page.locator("img, [onload], #sankey a").count() == 0


def test_a_snapshot_shows_its_bounds(open_report):
    forest = navmine.TKPForest(memory="64KB")
    forest.update_many(generate.quest(5000))
    page = open_report(forest)
    paths = [row.pages for row in forest.top(10, ties=False)]
    lower, upper = ([n for _, n in rows(page, "#paths", c)] for c in ("count", "upper"))
    assert [*zip(lower, upper, strict=True)] == [forest.bounds(path) for path in paths]
    assert lower != upper
    assert "not tracked" in page.inner_text("#warnings")


@pytest.mark.parametrize(
    ("sessions", "says"),
    [
        ([], "no page view"),
        ([["/"], []], "No path was found."),
        ([["/" + "long" * 200, *map(str, range(40))]], "17 more pages"),
    ],
    ids=["nothing", "one click", "long"],
)
def test_odd_inputs_fit_a_phone(open_report, sessions, says):
    page = open_report(sessions)
    page.set_viewport_size({"width": 360, "height": 700})
    assert says in page.inner_text("main")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
