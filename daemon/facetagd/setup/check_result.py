"""The outcome of one of `doctor`'s checks."""

from typing import Literal, NamedTuple

MB = 10**6  # bytes, in the sizes that results give


class CheckResult(NamedTuple):
    """What a check found, and what the owner can do if it is not ok."""

    topic: str
    level: Literal["ok", "warning", "problem"]
    text: str
    remedy: str | None = None
