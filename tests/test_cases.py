"""Small inputs on which a miner or a reader easily goes wrong, through the command line."""

import gzip
import json

import pytest
from reading.samples import FIREFOX, GOOGLEBOT, hit

PHONE = "Mozilla/5.0 (Linux; Android 13; CUBOT P80) AppleWebKit/537.36 Chrome/124.0 Mobile"


def balanced(second, port, page):
    return (
        f"h2 2026-03-03T10:00:0{second}.000000Z app/x 2001:db8::9:{port} 10.0.0.1:80 0.0 0.0 0.0 "
        f'200 200 1 2 "GET https://x.example:443{page} HTTP/2.0" "{FIREFOX}" - -\n'
    )


# The input, the arguments, and the rows: pages, with the support after a colon.
CASES = {
    "anchor, then closed": ("x a b\nx a b\nx a c\n", "paths -k 1 --start a", ["a b:2"]),
    "closed with a repeat": ("a b\na b a\n", "patterns --min-support 2 --kind closed", ["a b:2"]),
    "later occurrence": (
        "a a a c\na c\na b c\n",
        "patterns --min-support 2 --max-gap 0 --min-length 2",
        ["a c:2"],
    ),
    "maximal under a gap": (
        "a b c\na b c\na x b y c\n",
        "patterns --min-support 2 --kind maximal --max-gap 1",
        ["a b c:3"],
    ),
    "one busy visitor": ("a b\na b\na hub 1 hub 2 hub 3 hub 4 hub\n", "paths -k 1", ["a b:2"]),
    "page zero": ("0 -1 5 -1 -2\n0 -1 0 -1 -2\n", "patterns --min-support 2", ["0:2"]),
    "share at the edge": ("a\n" * 7 + "b\n" * 93, "patterns --min-support 0.07", ["b:93", "a:7"]),
    "clock change": (
        hit("/a", "02:50:00 +0200") + hit("/b", "02:10:00 +0100"),
        "sessions",
        ["/a /b"],
    ),
    "escaped quote": (
        hit("/a", agent=FIREFOX + r" 7\" pad") + hit("/b", agent=FIREFOX + r" 7\x22 pad"),
        "sessions",
        ["/a /b"],
    ),
    "fields change": (
        "#Fields: date time c-ip cs-uri-stem\n2026-03-03 10:00:00 192.0.2.1 /a\n"
        "#Fields: date time cs-uri-stem c-ip\n2026-03-03 10:00:01 /b 192.0.2.1\n",
        "sessions",
        ["/a /b"],
    ),
    "forwarded list": (hit("/a", who="192.0.2.1, 10.0.0.1") + hit("/b"), "sessions", ["/a /b"]),
    "gzip members": (
        gzip.compress(hit("/a").encode()) + gzip.compress(hit("/b").encode()),
        "sessions",
        ["/a /b"],
    ),
    "ids are text": (
        "client_id,time,page\n1.00000000000000001,1,/a\n1.00000000000000002,2,/b\n",
        "sessions",
        ["/a", "/b"],
    ),
    "IPv6 with a port": (balanced(0, 8001, "/a") + balanced(1, 8002, "/b"), "sessions", ["/a /b"]),
    "a phone is no bot": (hit("/a", agent=PHONE) + hit("/b", agent=GOOGLEBOT), "sessions", ["/a"]),
    "unsorted lines": (
        hit("/c", "10:50:00") + hit("/a", "10:00:00") + hit("/b", "10:25:00"),
        "sessions",
        ["/a /b /c"],
    ),
}


def rows_of(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


@pytest.mark.parametrize("name", CASES)
def test_case(name, cli, tmp_path):
    content, arguments, expected = CASES[name]
    (tmp_path / "in").write_bytes(content.encode() if isinstance(content, str) else content)
    found = [
        " ".join(map(str, row["pages"])) + (f":{row['support']}" if "support" in row else "")
        for row in rows_of(cli(*arguments.split(), "in", "--to", "jsonl"))
    ]
    assert found == expected


def test_an_itemset_is_refused_by_its_line(cli):
    done = cli("patterns", "-", input="1 -1 -2\n1 2 -1 -2\n", code=1)
    assert "line 2" in done.stderr


def test_cases_beside_the_checkout(shared, cli):
    files = sorted(shared.glob("cases/*/case.json"))
    assert files
    for file in files:
        case = json.loads(file.read_text())
        done = cli(*case["args"], "--to", "jsonl", cwd=file.parent, code=int("error" in case))
        if "error" in case:
            assert case["error"] in done.stderr
        else:
            found = [{key: row[key] for key in case["rows"][0]} for row in rows_of(done)]
            assert found == case["rows"], case["why"]
