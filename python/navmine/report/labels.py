"""Page names and numbers as the pictures and the report show them."""

from navmine.query import Page
from navmine.text import printable

LONGEST_NAME = 300


def name(page: Page, longest: int = LONGEST_NAME) -> str:
    """Return a page's name, without its middle if it is too long: URLs differ at either end.

    >>> name("/shuttle/missions/sts-69.html", 20)
    '/shuttl…/sts-69.html'
    """
    text = printable(str(page)) or '""'
    if len(text) <= longest:
        return text
    head = (longest - 1) * 2 // 5
    return f"{text[:head]}…{text[head + 1 - longest :]}"


def short_name(page: Page, longest: int) -> str:
    """Return as many of a URL's last parts as fit, or else the beginning of the very last.

    >>> short_name("/shuttle/missions/sts-69.html", 24), short_name("/2015/a-guide-to-tents", 12)
    ('…/missions/sts-69.html', '…/a-guide-t…')
    """
    text = name(page)
    if len(text) <= longest:
        return text
    if (cut := text.find("/", 1 - longest, -1)) > 0:
        return "…" + text[cut:]
    cut = text.rfind("/", 0, -1)
    return ("…" + text[cut:] if cut > 0 else text)[: longest - 1] + "…"


def share(part: float, whole: float) -> str:
    """Return a percentage that reads as none or all only if it is.

    >>> share(1, 3), share(1, 5000), share(4999, 5000), share(3, 3)
    ('33.3%', '<0.1%', '>99.9%', '100%')
    """
    if not part or part >= whole:
        return "100%" if part else "0%"
    fraction = part / whole
    return "<0.1%" if fraction < 0.001 else ">99.9%" if fraction > 0.999 else f"{fraction:.1%}"
