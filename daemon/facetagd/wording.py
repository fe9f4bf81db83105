"""Numbers, times and names, fit to be read."""

from datetime import datetime


def plural(count: int, one: str, many: str = "") -> str:
    """A count with its noun, such as "1,200 photos". `many` is for an irregular plural."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def roughly(seconds: float) -> str:
    """A duration in round words, such as "about 3 hours"."""
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= 1.5 * length:
            return f"about {plural(round(seconds / length), unit)}"
    return "about a minute"


def local_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds).astimezone().isoformat(timespec="seconds")


def printable(text: str) -> str:
    """The text, escaped if it has control characters: a file's name must not steer the terminal."""
    return text if text.isprintable() else repr(text)
