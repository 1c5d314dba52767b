"""Making strangers' text safe to show."""


def printable(text: str) -> str:
    r"""Spell out each character that a terminal would obey or hide.

    >>> print(printable("/a\x1b[2J"))
    /a\x1b[2J
    """
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def counted(number: float, noun: str) -> str:
    """Put a number before a noun that takes an s in the plural.

    >>> counted(1200, "session")
    '1,200 sessions'
    """
    return f"{figure(number)} {noun}{'' if number == 1 else 's'}"


def figure(number: float) -> str:
    """Format a count, or a decayed weight, for people."""
    if isinstance(number, int):
        return f"{number:,}"
    return f"{number:.2g}" if 0 < number < 0.01 else f"{number:,.2f}"
