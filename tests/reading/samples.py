"""Small inputs, and short ways to read them."""

import io
import warnings

import navmine

FIREFOX = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"
GOOGLEBOT = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"


def hit(page="/a", at="10:00:00", *, who="192.0.2.1", method="GET", status=200, agent=FIREFOX):
    """A line of a combined log."""
    time = f"03/Mar/2026:{at}" + ("" if " " in at else " +0000")
    return f'{who} - - [{time}] "{method} {page} HTTP/1.1" {status} 512 "-" "{agent}"\n'


def log(*pages, **options):
    """One visitor's requests, all in the same second."""
    return "".join(hit(page, **options) for page in pages)


def read(content, **options):
    """Read text, bytes or anything that `read` takes, and check that the account adds up."""
    content = content.encode() if isinstance(content, str) else content
    with warnings.catch_warnings(action="ignore"):
        sessions = navmine.read(
            io.BytesIO(content) if isinstance(content, bytes) else content, **options
        )
    report = sessions.report
    assert report.rows == report.kept + sum(report.dropped.values())
    assert report.kept in (sessions.clicks, len(sessions))
    return sessions


def visits(content, **options):
    """Each session as its pages with spaces between."""
    return [" ".join(map(str, session)) for session in read(content, **options)]
