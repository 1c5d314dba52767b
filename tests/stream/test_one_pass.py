"""Without a state, a stream gives the answer of `paths`."""

import bz2
import gzip
import json
import lzma
import random
from pathlib import Path

import pytest
from reading.samples import hit
from stream.harness import ALL, append, exact, run, shop, supports

TEXTS = {
    "lines": "a b c\n\nb c\na b",
    "spmf": "1 -1 2 -1 -2\n2 -1 3 -1 -2\n",
    "named spmf": "@CONVERTED_FROM_TEXT\n@ITEM=1=home\n@ITEM=2=cart\n1 -1 2 -1 -2\n1 -1 3 -1 -2\n",
    "json lists": '["a", "b"]\n["b", "c"]\n',
    "csv": "user,time,page\nann,1700000060,/cart\nann,1700000000,/\nbob,1700000070,/",
    "csv with no times": "session,page\n1,/a\n2,/b\n1,/c\n",
    "month first": "user,time,page\nann,01/12/2025 23:59:00,/a\nann,01/13/2025 00:01:00,/b\n",
    "json": '{"user": "a", "time": 1700000000, "page": "/"}\n' * 2,
    "log": "".join(shop(30_000)),
}


@pytest.mark.parametrize("name", TEXTS)
def test_each_format_from_a_file_and_from_stdin(name, cli):
    append("input", TEXTS[name])
    assert supports(run("input", *ALL)) == exact(TEXTS[name])
    assert supports(cli("stream", "-", *ALL, input=TEXTS[name])) == exact(TEXTS[name])


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
def test_archives(pack, cli):
    packed = pack("".join(shop()).encode())
    Path("whole").write_bytes(packed)
    Path("cut").write_bytes(packed[:-100])
    assert supports(run("whole", *ALL)) == exact(shop())
    assert supports(cli("stream", "-", *ALL, input=packed, encoding=None)) == exact(shop())
    assert "cut off" in run("cut", code=1).stderr


def test_rotated_files_in_any_order():
    lines = shop(20_000)
    names = [f"log.{number}" for number in range(200)]
    for number, name in enumerate(names):
        append(name, lines[number * 100 : (number + 1) * 100])
    random.Random(0).shuffle(names)
    assert supports(run(*names, *ALL)) == exact(lines)


def test_servers_are_merged_by_time():
    dealt = [[], [], []]
    rng = random.Random(0)
    for line in shop(40_000):
        rng.choices(dealt, [20, 5, 1])[0].append(line)
    for name, lines in zip("abc", dealt, strict=True):
        append(name, lines)
    assert supports(run("c", "a", "b", "--lateness", "0s", *ALL)) == exact(*dealt)


def test_a_wild_time_does_not_hold_back_its_file():
    def server(who):
        return [hit(f"/{n % 7}", f"10:{n:02}:00", who=who) for n in range(60)]

    wild = hit("/wild", who="192.0.2.9").replace("2026", "2099")
    first, second = server("192.0.2.1"), server("192.0.2.2")
    first.insert(5, wild)
    append("a", first)
    append("b", second)
    assert supports(run("a", "b", *ALL)) == exact(first, second)


def test_disorder_is_repaired_up_to_lateness_and_counted_beyond():
    lines = [hit("/a", "10:00:00"), hit("/c", "10:10:00"), hit("/b", "10:04:00")]
    append("log", lines)
    assert supports(run("log", "--lateness", "6m", *ALL)) == exact(lines)
    done = run("log", *ALL)
    assert supports(done) == exact(lines[:2])
    assert "1 click came too late" in done.stderr


def test_mostly_late_clicks_fail_and_save_nothing():
    append("log", reversed(shop()))
    done = run("log", "--state", "s.nav", code=1)
    assert "navmine paths" in done.stderr
    assert not done.stdout
    assert not Path("s.nav").exists()


@pytest.mark.parametrize(("others_from", "has_hosts"), [(9_000, True), (10_000, False)])
def test_the_first_ten_thousand_views_decide_on_hosts(others_from, has_hosts):
    lines = ["user,time,url\n"] + [
        f"u{n // 3},{1_700_000_000 + 10 * n},https://{'ab'[n >= others_from]}.test/{n % 5}\n"
        for n in range(12_000)
    ]
    expected = exact(lines, keep_host=has_hosts)
    for start in range(0, len(lines), 4000):
        append("log", lines[start : start + 4000])
        run("log", "--state", "s.nav")
    assert supports(run("log", "--state", "s.nav", "--flush", *ALL)) == expected
    assert supports(run("log", *ALL)) == expected


def test_windows_and_constraints():
    append("lines", "a b\n" * 5 + "b c\n" * 2)
    assert supports(run("lines", "--window", "3", "--to", "jsonl")) == {
        ("b", "c"): 2,
        ("a", "b"): 1,
    }
    append("spmf", "1 -1 2 -1 -2\n2 -1 3 -1 -2\n")
    run("spmf", "--start", "2", "--to", "jsonl", "-o", "top")
    assert json.loads(Path("top").read_text()) == {"pages": [2, 3], "support": 1, "error": 0}
    append("log", [hit("/a", "08:00:00"), hit("/b", "10:00:00")])
    assert supports(run("log", "--window", "1h", *ALL)) == {("/b",): 1}


@pytest.mark.parametrize(
    ("text", "flags", "code", "message"),
    [
        ("a b\n", ["--window", "1h"], 1, "has no times"),
        ("session,step,page\n1,2,/a\n", [], 1, "navmine paths"),
        (hit() + "junk\n" * 3, [], 1, "line 2"),
        ("a " * 1000, ["--memory", "4KB"], 1, "--memory"),
        ("a b\n", ["--every", "soon"], 2, "--every"),
        ("a b\n", ["--lateness", "soon"], 2, "--lateness"),
        ("a b\n", ["-o", "input"], 2, "overwrite"),
        ("a b\n", ["missing"], 1, "missing"),
        ("a b\n", ["missing", "--follow"], 1, "missing"),
    ],
    ids=range(9),
)
def test_refusals(text, flags, code, message):
    append("input", text)
    assert message in run("input", *flags, code=code).stderr


def test_clicks_and_sessions_do_not_mix():
    append("log", hit())
    append("lines", "a b\n")
    assert "either clicks or whole sessions" in run("log", "lines", code=1).stderr
