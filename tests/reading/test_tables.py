import csv
import io
import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from navmine import DataError
from reading.samples import read, visits

CLEAN = "user_id,time,page\nann,60,/café\nbob,5,/b\nann,0,/a\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", "\n,,\n\n"),
        CLEAN.replace("user_id,time,page", '"User ID","TIME","Page"'),
        CLEAN.rstrip(),
        "sep=,\n" + CLEAN,
        'Clicks by page, March\n"# Exported: 3 March"\n\n' + CLEAN + "Total,,\n",
        CLEAN.replace("bob", "user_id,time,page\nbob"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
    ],
)
def test_tables_as_people_save_them(text):
    assert visits(text) == ["/a /café", "/b"]


@pytest.mark.parametrize("rows", [b"1,/a\n2,/a?q=\xe9\n", b"1,/a?q=\xe9\n2,/a\n"])
def test_a_stray_byte_in_a_query_matters_only_if_queries_are_kept(rows):
    assert visits(b"session,page\n" + rows) == ["/a", "/a"]
    with pytest.raises(DataError, match="not UTF-8"):
        read(b"session,page\n" + rows, keep_query=True)


def test_another_encoding_has_to_be_named():
    with pytest.raises(DataError, match=r"line 2: .*encoding="):
        read(CLEAN.encode("cp1252"))
    assert visits(CLEAN.encode("cp1252"), encoding="cp1252") == ["/a /café", "/b"]


@given(st.lists(st.text('ab,"\n é', min_size=1).map(lambda name: f"p{name}q"), min_size=1))
def test_quoting_agrees_with_the_csv_module(pages):
    file = io.StringIO()
    csv.writer(file).writerows([("session", "page"), *((1, page) for page in pages)])
    assert list(read(file.getvalue(), keep_reloads=True)) == [tuple(pages)]


def test_quoted_newlines_and_stray_quotes_across_blocks():
    rows = [f'1,5" disk,"p{n}\n,""x""\n,y"\n' for n in range(60_000)]
    (session,) = read("session,note,page\n" + "".join(rows))
    assert session == tuple(f'p{n}\n,"x"\n,y' for n in range(60_000))


def test_an_open_quote_is_an_error():
    with pytest.raises(DataError, match="line 3: a quote is never closed"):
        read('session,page\n1,a\n1,"b\n1,c\n')


def test_rows_with_gaps_are_counted():
    text = CLEAN + ",1,/x\nNULL,1,/x\nann,,/x\nann,1\nann,soon,/x\nann,1,/x,y\n1.23457E+18,1,/x\n"
    dropped = read(text).report.dropped
    assert dropped == {"no_visitor": 2, "no_time": 1, "no_page": 1, "unreadable": 3}


@pytest.mark.parametrize(
    "time",
    [
        "2026-03-13T14:05:00Z",
        "2026-03-13T15:05:00+01:00",
        "2026-03-13 08:35:00.000-0530",
        "2026-03-13 14:05:00+00",
        "2026-03-13 14:05:00.000000 UTC",
        "2026/03/13 14:05",
        "20260313T140500Z",
        "20260313140500",
        "13/03/2026 14:05",
        "3/13/26 2:05:00\u202fPM",
        "13.03.2026, 14:05:00",
        "13-Mar-26 14:05",
        "March 13th, 2026 at 2:05 p.m.",
        "Fri, 13 Mar 2026 14:05:00 GMT",
        "Fri Mar 13 2026 15:05:00 GMT+0100 (Central European Standard Time)",
        "1773410700",
        "1773410700.0",
        "1.7734107e9",
        "1773410700000",
        "1773410700000000",
        "1773410700000000000",
        "46094.5868055556",
    ],
)
def test_spellings_of_a_time(time):
    period = read(f'user;time;page\nann;"{time}";a\n').report.period
    assert period[0] == datetime(2026, 3, 13, 14, 5, tzinfo=UTC)


def test_twelve_o_clock():
    text = "user,time,page\n1,2026-03-13 12:10 PM,noon\n1,2026-03-13 12:10 AM,night\n"
    assert [moment.hour for moment in read(text).report.period] == [0, 12]


def test_date_and_time_in_two_columns():
    assert visits("user,Date,Time,page\n1,2026-03-14,0:01,b\n1,2026-03-13,23:59,a\n") == ["a b"]


def test_the_whole_column_tells_day_from_month():
    text = "user,time,page\n1,03/04/2026 23:59,a\n1,03/05/2026 00:01,b\n"
    filler = "2,01/01/2026 00:00,c\n" * 50_000
    assert visits(text + filler + "2,01/13/2026 00:00,\n") == ["c", "a b"]
    assert visits(text + filler + "2,13/01/2026 00:00,\n") == ["c", "a", "b"]
    assert visits(text, time_format="%m/%d/%Y %H:%M") == ["a b"]
    for undecided in (text, text + "2,13/01/2026,c\n2,01/13/2026,c\n"):
        with pytest.raises(DataError, match="time_format="):
            read(undecided)


@pytest.mark.parametrize("time", ["soon", "1.77341E+12", "2026-02-30", "2026-03-13 25:00"])
def test_times_that_cannot_be_read(time):
    with pytest.raises(DataError, match=r"line 2: .*time_format="):
        read(f"user,time,page\n1,{time},a\n")


def test_an_epoch_s_unit_may_be_named():
    text = "user,time,page\n1,0,a\n1,60000,b\n"
    assert (visits(text), visits(text, time_format="ms")) == (["a", "b"], ["a b"])


def test_a_session_column_goes_with_the_visitor_and_knows_no_timeout():
    text = (
        "user,session,time,page\n1,s,0,a\n2,s,1,x\n1,s,9000,b\n1,t,9001,c\n,u,9002,y\n3,,9003,z\n"
    )
    assert visits(text) == ["a b", "x", "c", "y", "z"]
    assert read(text).report.visitors == 3
    assert visits(text, timeout="1h")[:3] == ["a", "x", "b"]


def test_order():
    assert visits("session,page\n1,b\n2,x\n1,a\n") == ["b a", "x"]
    assert visits("session,order,page\n1,10,c\n1,9.5,b\n1,-1,a\n") == ["a b c"]
    assert visits("user,time,n,page\n1,0,2,b\n1,1,1,a\n1,9000,3,c\n", order="n") == ["a b", "c"]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        (
            "event_date,event_timestamp,event_name,user_id,user_pseudo_id,ga_session_id,"
            "page_location",
            "20260303,177253200{0}000000,page_view,,17.9,5,https://shop.example/{1}?utm=1",
        ),
        (
            "event,collector_tstamp,derived_tstamp,user_id,domain_userid,user_ipaddress,"
            "domain_sessionid,page_url,page_urlpath,page_title",
            "page_view,2026-03-03 11:00:00,2026-03-03 10:00:0{0},,d,192.0.2.{0},s,"
            "https://shop.example/{1},/{1},Shop",
        ),
        (
            "id,anonymous_id,user_id,name,path,url,received_at,sent_at,timestamp",
            "{0},anon,,Home,/{1},https://shop.example/{1},2026-03-04,2026-03-04,"
            "2026-03-03 10:00:0{0}",
        ),
    ],
    ids=["GA4", "Snowplow", "Segment"],
)
def test_exports_of_analytics_tools(header, row):
    assert visits("\n".join([header, row.format(2, "b"), row.format(1, "a")])) == ["/a /b"]


def test_a_payment_s_method_and_an_order_s_status_are_not_http():
    assert visits("user,page,method,status\n1,/feed,card,paid\n") == ["/feed"]
    assert visits("user,page,method,status\n1,/feed,GET,200\n1,/a,GET,200\n1,/b,GET,404\n") == [
        "/a"
    ]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("who,when,what\nann,2026-03-03,a\n", {}, 'page=. The columns: "who", "when", "what"'),
        ("time,page\n1,a\n", {}, 'visitor= or session=. The columns: "time", "page"'),
        (
            "user_id,client_id,page\n1,2,a\n",
            {},
            "fit equally as the visitor; name one with visitor=",
        ),
        ("sid\tpage\n1\t/a\n", {}, "visitor= or session="),
        (CLEAN, {"format": "parquet"}, "no Parquet"),
        (CLEAN, {"page": "url"}, 'no column is called "url"'),
        ("session,page\n1,a\n", {"timeout": "5m"}, "time="),
    ],
)
def test_doubt_about_columns_lists_them_and_names_the_option(text, options, message):
    with pytest.raises(DataError) as caught:
        read(text, **options)
    assert message in str(caught.value)


def test_columns_may_be_named():
    text = "who,shop,when,what\nann,1,2,b\nann,2,1,x\nann,1,1,a\n"
    sessions = read(text, visitor=["who", "shop"], time="When", page="what")
    assert list(sessions) == [("x",), ("a", "b")]
    assert sessions.report.columns == {"visitor": "who + shop", "time": "when", "page": "what"}


@given(st.lists(st.text(min_size=1).map(lambda name: f"p{name}"), min_size=1), st.booleans())
def test_json_escapes_agree_with_the_json_module(pages, ensure_ascii):
    rows = [{"extra": [{"page": page}], "session": 1, "page": page} for page in pages]
    text = "".join(json.dumps(row, ensure_ascii=ensure_ascii) + "\n" for row in rows)
    assert list(read(text, keep_reloads=True)) == [tuple(pages)]


def test_json_numbers_are_text():
    text = '{"user":1.70000000000000001,"page":7}\n{"user":1.70000000000000002,"page":8}\n'
    assert list(read(text)) == [("7",), ("8",)]


def test_lists_in_json_are_sessions():
    assert list(read('["a","a",1]\n[]\n')) == [("a", "a", "1"), ()]
    file = io.BytesIO()
    read(CLEAN).write(file, "jsonl")
    assert visits(file.getvalue()) == ["/a /café", "/b"]


@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_document_is_refused(indent):
    with pytest.raises(DataError, match="one object on each line"):
        read(json.dumps([{"user": 1, "page": "a"}] * 2, indent=indent))
