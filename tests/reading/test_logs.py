import pytest
from navmine import DataError
from reading.samples import FIREFOX, hit, log, read, visits

CLICKS = [("192.0.2.1", 0, "/a"), ("2001:db8::7", 1, "/x"), ("192.0.2.1", 2, "/b%20c?q=1")]
TAIL = '"GET {url} HTTP/1.1" 200 512'
COMMON = "{ip} - - [03/Mar/2026:10:00:0{s} +0000] " + TAIL
COMBINED = COMMON + ' "-" "{agent}"'
BALANCER = (
    "2026-03-03T10:00:0{s}.000001Z shop {ip}:80{s} 10.0.0.1:80 0.001 0.002 0.000 200 200 9 512 "
    '"GET https://shop.example:443{url} HTTP/1.1" "{agent}" - TLSv1.3'
)


def written(line, header=""):
    def fill(ip, second, url):
        return line.format(
            ip=ip,
            s=second,
            url=url,
            stem=url.partition("?")[0],
            twice=url.partition("?")[0].replace("%", "%25"),
            agent=FIREFOX,
            plus=FIREFOX.replace(" ", "+"),
            percent=FIREFOX.replace(" ", "%2520"),
            ported=f"[{ip}]:50{second}" if ":" in ip else f"{ip}:50{second}",
        )

    return header + "".join(fill(*click) + "\n" for click in CLICKS)


FORMATS = {
    "common": written(COMMON),
    "combined": written(COMBINED),
    "vhost common": written("shop.example " + COMMON),
    "vhost combined": written("shop.example:443 " + COMBINED),
    "traefik": written(COMBINED + ' 26{s} "shop@docker" "http://10.0.0.{s}:80" 2ms'),
    "upstream after agent": written(COMBINED + ' "10.0.0.{s}:8080"'),
    "forwarded after agent": written(COMBINED.replace("{ip}", "10.0.0.{s}") + ' "{ip}, 10.1.1.1"'),
    "forwarded list": written(COMBINED.replace("{ip}", "{ip}, 10.0.0.{s}")),
    "quoted forwarded list": written(COMBINED.replace("{ip}", '"{ip}, 10.1.1.1" 10.0.0.{s}')),
    "ports": written(COMBINED.replace("{ip}", "{ported}")),
    "user with spaces": written(COMBINED.replace("- -", "- Ann Lee {s}")),
    "syslog": written("Mar  3 10:00:0{s} web nginx: " + COMBINED),
    "elb": written(BALANCER),
    "alb": written("h2 " + BALANCER + ' - "Root=1"'),
    "iis": written(
        "2026-03-03 10:00:0{s} GET {stem} - {ip} {plus} 200",
        "#Software: IIS\n"
        "#Fields: date time cs-method cs-uri-stem cs-uri-query c-ip cs(User-Agent) sc-status\n",
    ),
    "cloudfront": written(
        "2026-03-03\t10:00:0{s}\tFRA2\t{ip}\tGET\t{twice}\t200\t{percent}",
        "#Version: 1.0\n"
        "#Fields: date time x-edge-location c-ip cs-method cs-uri-stem sc-status cs(User-Agent)\n",
    ),
    "caddy": written(
        '{{"level":"info","ts":177253200{s}.5,"logger":"http.log.access","msg":"handled request",'
        '"request":{{"remote_ip":"{ip}","method":"GET","uri":"{url}",'
        '"headers":{{"Accept":["]}}"],"User-Agent":["{agent}"]}}}},"user_id":"","status":200}}'
    ),
    "traefik json": written(
        '{{"ClientAddr":"{ported}","DownstreamStatus":200,"RequestMethod":"GET",'
        '"RequestPath":"{url}","StartUTC":"2026-03-03T10:00:0{s}Z","time":"2026-03-03T12:00:00"}}'
    ),
    "nginx json": written(
        '{{"time_local":"03/Mar/2026:10:00:0{s} +0000","remote_addr":"{ip}","remote_user":"",'
        '"request":"GET {url} HTTP/1.1","status":"200","http_user_agent":"{agent} \\x22"}}'
    ),
}


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_is_told_and_read(name):
    sessions = read(FORMATS[name])
    assert list(sessions) == [("/a", "/b%20c"), ("/x",)]
    assert sessions.report.period[0].isoformat().startswith("2026-03-03T10:00:00")


@pytest.mark.parametrize(
    ("log_format", "line"),
    [
        (r"%h %l %u %t \"%r\" %>s %b \"%{Referer}i\" \"%{User-agent}i\"", COMBINED),
        (r'LogFormat "%v:%p %h %l %u %t \"%r\" %>s %O" vhost', "shop.example:80 " + COMMON),
        (r'"%h %l %u %t \"%r\" %>s %b"', COMBINED),
        (
            "%{%d/%m/%Y %T}t.%{msec_frac}t %a %m %U%q %s",
            "03/03/2026 10:00:0{s}.250 {ip} GET {url} 200",
        ),
        (
            r"%{X-Forwarded-For}i %h\t%{msec}t\t%r",
            "{ip}, 10.0.0.{s} 10.0.0.9\t177253200{s}000\tGET {url} HTTP/2",
        ),
        (
            """log_format main '$remote_addr - $remote_user [$time_local] "$request" '
                               '$status $body_bytes_sent "$http_referer" "$http_user_agent"';""",
            COMBINED,
        ),
        (
            "$time_local $request $remote_addr:$remote_port $http_user_agent",
            "03/Mar/2026:10:00:0{s} +0000 GET {url} HTTP/1.1 {ip}:80{s} {agent}",
        ),
        (
            "${time_iso8601}|$remote_addr|$scheme://$host$request_uri|$status",
            "2026-03-03T11:00:0{s}+01:00|{ip}|https://shop.example{url}|200",
        ),
    ],
)
def test_pasted_format_strings(log_format, line):
    sessions = read(written(line), log_format=log_format)
    assert list(sessions) == [("/a", "/b%20c"), ("/x",)]
    assert sessions.report.period[0].isoformat().startswith("2026-03-03T10:00:00")


@pytest.mark.parametrize("log_format", ["no fields", "%h %{Referer", "$remote_addr $status", "%"])
def test_a_useless_format_string_is_a_wrong_call(log_format):
    with pytest.raises(ValueError, match="log_format="):
        read(hit(), log_format=log_format)


def test_one_visitor_is_the_same_in_every_format(tmp_path):
    for name in ("combined", "iis", "cloudfront", "alb", "caddy"):
        (tmp_path / name).write_text(FORMATS[name])
    assert read(tmp_path).report.visitors == 2


def test_other_entries_may_fill_the_start_of_a_caddy_log():
    other = '{"level":"info","ts":1772532000.1,"logger":"tls.cache","msg":"started"}\n'
    sessions = read(other * 20_000 + FORMATS["caddy"])
    assert list(sessions) == [("/a", "/b%20c"), ("/x",)]
    assert sessions.report.dropped == {"no_page": 20_000}


def test_a_w3c_log_may_change_its_fields_in_any_block():
    first = "#Fields: date time c-ip cs-uri-stem\n" + "2026-03-03 10:00:00 192.0.2.1 /a\n" * 20_000
    second = "#Fields: cs-uri-stem c-ip time date\n" + "/b 192.0.2.1 10:00:00 2026-03-03\n" * 20_000
    assert visits((first + second) * 2) == ["/a /b /a /b"]


def test_stray_bytes_stay_in_the_page():
    raw = log("/caf\xe9", "/caf\\xE8", "/caf\\xc3\\xa9").encode("latin-1")
    assert visits(raw) == ["/caf\\xe9 /caf\\xe8 /café"]


def test_unreadable_lines_are_counted_and_the_first_is_placed():
    lines = [hit()] * 9000
    lines[7000] = "oops\n"
    lines[8000] = hit()[:-20] + "\n"
    report = read("".join(lines)).report
    assert report.dropped["unreadable"] == 2
    assert 'line 7001: "oops"' in report.first_unreadable
    assert report.first_unreadable in report.notes[0]


def test_a_mostly_unreadable_file_is_an_error():
    with pytest.raises(DataError, match=r"line 2: .*log_format=.* 2 of 3"):
        read(hit() + "bad\nworse\n")


def test_an_unknown_log_is_not_taken_for_sessions():
    text = "2026/03/03 10:00:00 [error] 7#7: open() failed\n" * 3
    with pytest.raises(DataError, match="log_format="):
        read(text)
    assert len(read(text, format="lines")) == 3


def test_a_log_s_user_is_the_visitor_only_when_asked_for():
    text = hit("/a").replace("- -", "- ann") + hit("/b", who="192.0.2.2").replace("- -", "- ann")
    assert visits(text + hit("/c")) == ["/a /c", "/b"]
    by_user = read(text + hit("/c"), visitor="user")
    assert (list(by_user), by_user.report.dropped) == ([("/a", "/b")], {"no_visitor": 1})


def test_the_agent_tells_visitors_apart_unless_only_the_address_is_asked_for():
    text = hit("/a") + hit("/b", agent="Mozilla/5.0 (iPhone)")
    assert visits(text) == ["/a", "/b"]
    assert visits(text, visitor="address") == ["/a /b"]


@pytest.mark.parametrize("between", ['0.003 "-"', '"shop.example" "-"', ""])
def test_the_agent_is_found_among_other_fields(between):
    text = hit("/a") + hit("/b").replace(' "-"', f" {between}".rstrip())
    assert visits(text) == ["/a /b"]


def test_a_port_after_an_ipv6_address_in_a_format_string():
    text = "2001:db8::1:80 /a\n2001:db8::2:80 /x\n2001:db8::1:81 /b\n"
    assert visits(text, log_format="$remote_addr:$remote_port $uri") == ["/a /b", "/x"]


def test_one_proxy_is_noted():
    text = "".join(hit(who="10.0.0.1", agent=f"{FIREFOX} {n}") for n in range(5))
    (note,) = read(text).report.notes
    assert "proxy" in note
    assert "visitor=" in note
    assert read(text + hit(who="10.0.0.2")).report.notes == ()
