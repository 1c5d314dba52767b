import re

import navmine
import pytest
from crawleruseragents import CRAWLER_USER_AGENTS_DATA
from reading.samples import GOOGLEBOT, hit, log, read, visits


def test_methods_and_statuses():
    statuses = [200, 204, 206, 301, 304, 404, 500]
    text = "".join(hit(f"/{status}", status=status) for status in statuses) + hit(
        "/p", method="POST"
    )
    assert visits(text) == ["/200 /204 /304"]
    assert read(text).report.dropped == {"status": 4, "method": 1}
    assert visits(text, methods=["get", "POST"], statuses=200) == ["/200 /p"]
    assert visits(text, statuses="3xx,404-500") == ["/301 /304 /404 /500"]
    assert visits(text, statuses=range(200, 300)) == ["/200 /204 /206"]


@pytest.mark.parametrize(
    "url",
    [
        "/a.CSS?v=2",
        "/robots.txt",
        "/blog/feed/",
        "/?feed=rss2",
        "/.well-known/x",
        "/wp-json/v2",
        "/healthz",
    ],
)
def test_assets(url):
    assert read(hit(url)).report.dropped == {"assets": 1}
    assert len(read(hit(url), keep_assets=True)) == 1


@pytest.mark.parametrize("url", ["/index.html", "/a.php", "/feedback", "/v1.2", "/css", "/health"])
def test_pages_that_are_no_assets(url):
    assert visits(hit(url)) == [url]


@pytest.mark.parametrize("targets", [("", "?q=1"), ("?q=1", "")])
def test_an_empty_target_is_no_page_whatever_came_before(targets):
    sessions = read(log(*targets), keep_reloads=True)
    assert (list(sessions), sessions.report.kept) == ([("/",)], 1)


def test_a_probe_with_no_agent_is_no_page_view():
    assert visits(log("/health", "/a", agent="-")) == ["/a"]


@pytest.mark.parametrize(
    "agent", [GOOGLEBOT, "kube-probe/1.30", "ELB-HealthChecker/2.0", "curl/8.5.0", "Java/21"]
)
def test_bots(agent):
    assert read(hit(agent=agent)).report.dropped == {"bots": 1}
    assert len(read(hit(agent=agent), keep_bots=True)) == 1


def test_every_example_of_the_list_of_crawlers_is_a_bot():
    agents = [agent for entry in CRAWLER_USER_AGENTS_DATA for agent in entry["instances"]]
    escaped = [agent.replace("\\", "\\\\").replace('"', '\\"') for agent in agents]
    assert read("".join(hit(agent=agent) for agent in escaped)).report.dropped == {
        "bots": len(agents)
    }


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "/ /item/12 /item/345/photos /Search"),
        ({"keep_query": True}, "/ /item/12 /item/12?tab=2 /item/345/photos /Search?q=a/1"),
        ({"keep_reloads": True}, "/ /item/12 /item/12 /item/345/photos /Search"),
        ({"fold_ids": True}, "/ /item/:id /item/:id/photos /Search"),
        ({"rewrite": {r"^/(\w+)/.*": r"/\1_page"}}, "/ /item_page /Search"),
        ({"rewrite": [("item", "$"), (r"/(\d+)", "-$1")]}, "/ /$-12 /$-345/photos /Search"),
        ({"include": "^/item", "exclude": ["photos$"]}, "/item/12"),
        ({"exclude": re.compile("search|item", re.IGNORECASE)}, "/"),
    ],
)
def test_page_names(options, expected):
    text = log("/", "/item/12/", "/item/12?tab=2#top", "/item/345/photos", "/Search/?q=a/1")
    assert visits(text, **options) == [expected]


def test_ids_that_fold():
    text = log(
        "/a/0b9e4c1e-5a4f-4d0b-9c57-3e1f6a2b7c8d", "/b/5f2b7c8d9e4c1e5a4f4d0b9c", "/c/v2/cafe"
    )
    assert visits(text, fold_ids=True) == ["/a/:id /b/:id /c/v2/cafe"]


def test_hosts_are_kept_once_a_second_site_has_over_one_percent():
    def pages(views, **options):
        main = ["https://WWW.shop.example:443/a", "http://shop.example/b"] * 50
        return set(read(log(*main[:views], "https://blog.example"), **options).pages)

    assert pages(99) == pages(98, keep_host=False) == {"/a", "/b", "/"}
    assert (
        pages(98)
        == pages(99, keep_host=True)
        == {"shop.example/a", "shop.example/b", "blog.example/"}
    )


def test_only_a_gap_of_more_than_the_timeout_starts_a_session():
    text = hit("/a", "10:00:00") + hit("/b", "10:30:00") + hit("/b", "11:00:01")
    assert visits(text) == ["/a /b", "/b"]
    assert visits(text, timeout="1h") == ["/a /b"]
    assert visits(text, timeout=60) == ["/a", "/b", "/b"]


def test_a_reload_keeps_a_session_alive():
    assert visits(hit("/a", "10:00:00") + hit("/a", "10:25:00") + hit("/b", "10:50:00")) == [
        "/a /b"
    ]


def test_rotated_files_may_come_in_any_order(tmp_path):
    old, new = tmp_path / "access.log.1", tmp_path / "access.log"
    old.write_text(hit("/a", "09:59:00") + hit("/b", "10:00:00"))
    new.write_text(hit("/c", "10:00:00") + hit("/d", "10:01:00"))
    assert visits([old, new]) == visits([new, old]) == ["/a /b /c /d"]


def test_when_nothing_is_left_a_warning_names_the_option(tmp_path):
    (tmp_path / "a.log").write_text(hit(agent=GOOGLEBOT))
    with pytest.warns(UserWarning, match="keep_bots=True"):
        assert len(navmine.read(tmp_path / "a.log")) == 0


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"exclude": "*.php"}, ValueError),
        ({"rewrite": "a"}, TypeError),
        ({"statuses": "ok"}, ValueError),
        ({"methods": []}, ValueError),
        ({"keep_bots": "no"}, TypeError),
        ({"timeout": "soon"}, ValueError),
        ({"format": "xml"}, ValueError),
        ({"encoding": "klingon"}, ValueError),
        ({"keep_robots": True}, TypeError),
    ],
)
def test_a_wrong_option_is_named(options, error):
    with pytest.raises(error, match=next(iter(options))):
        read(hit(), **options)
