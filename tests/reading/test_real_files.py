from collections import Counter

import pytest
from reading.samples import read


@pytest.mark.parametrize(
    ("name", "options", "rows", "most_seen"),
    [
        ("logs/blog-2016.log.gz", {}, 206_860, "/"),
        ("tables/nasa-1995-08-01.tsv.gz", {}, 30_969, "/ksc.html"),
        ("tables/eshop-2008.csv.gz", {"page": "page 2 (clothing model)"}, 165_474, "B4"),
        ("tables/online-shop.csv.gz", {}, 32_283, "catalog"),
    ],
)
def test_real_files(shared, name, options, rows, most_seen):
    sessions = read(shared / "data" / name, **options)
    views = Counter(page for session in sessions for page in session)
    assert (sessions.report.rows, sessions.report.notes) == (rows, ())
    assert views.most_common(1)[0][0] == most_seen
    assert not views.keys() & {"/feed", "/robots.txt", "/xmlrpc.php", "/th1s_1s_a_4o4.html"}


def test_samples_of_each_log_format(shared):
    everything = {"statuses": "2xx,3xx,4xx", "keep_assets": True, "keep_bots": True}
    reports = {
        file.name: read(file, **everything).report
        for file in (shared / "data/logs/formats").iterdir()
    }
    assert all(report.kept for report in reports.values())
    assert [name for name, report in reports.items() if report.first_unreadable] == [
        "vhost-combined.log"
    ]
