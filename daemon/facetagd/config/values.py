"""The kinds of value in the config, each read as people type it."""

import calendar
import ipaddress
import os
import re
from contextlib import suppress
from datetime import date, datetime, time
from pathlib import Path
from typing import Annotated, Any, NamedTuple
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, ValidationInfo

from facetagd.domain import ids, names
from facetagd.domain.pack import SUFFIX, pack_names


def _listed(value: Any) -> Any:
    """Accept a single text where a list is expected."""
    return [value] if isinstance(value, str) else value


def _id_list(value: Any) -> Any:
    """Accept ids as one text, separated by commas or spaces."""
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _path(value: Any, info: ValidationInfo) -> Any:
    """Resolve a path against the config's folder, which is the context of the validation."""
    if not isinstance(value, str | Path):
        raise ValueError("this should be one path")
    if not str(value).strip() or "\0" in str(value):
        raise ValueError("this should be a path, such as /volume1/photo")
    return Path(os.path.realpath(os.path.join(info.context or "", os.path.expanduser(value))))


def _clock(value: Any) -> Any:
    """Parse a time of day, such as 22:30, 22h30 or 10pm."""
    found = re.fullmatch(r"(\d\d?)(?:[:.h](\d\d)(?::00)?)? ?(am|pm)?", str(value).strip().lower())
    if not found or not (found[2] or found[3]) or int(found[1]) > (12 if found[3] else 24) or int(found[2] or 0) > 59:
        raise ValueError(f"{value!r} is not a time of day. Write it like 03:00 or 22:30")
    hour = int(found[1]) % (12 if found[3] else 24)
    if found[3] == "pm":
        hour += 12
    return time(hour, int(found[2] or 0))


def _hours(value: Any) -> Any:
    """Parse a span of hours, such as 22:00-07:00."""
    ends = re.split("[-\u2013\u2014]", str(value))
    if len(ends) != 2:
        raise ValueError(f"{value!r} is not a span of hours. Write it like 22:00-07:00")
    return tuple(map(_clock, ends))


def _day(value: Any) -> date:
    """Parse a whole date in any spelling that has only one reading."""
    from dateutil import parser

    text = str(value).strip()
    year_first = bool(re.match(r"\d{4}", text))
    try:
        # Two defaults show up a missing part, and two orders an ambiguous date.
        readings = {
            parser.parse(text, default=default, dayfirst=day_first and not year_first).date()
            for default, day_first in ((datetime(1904, 1, 1), False), (datetime(1908, 3, 3), True))
        }
    except (ValueError, OverflowError):
        raise ValueError(f"{text!r} is not a date. Write it as year-month-day, like 2014-05-02") from None
    if len(readings) > 1 or not re.search(r"\d{4}", text):
        raise ValueError(f"{text!r} could be several dates. Write it as year-month-day, like 2014-05-02")
    return readings.pop()


def period(text: str) -> tuple[date, date]:
    """Parse a year, a month or a day, and return its first and last day. Raises ValueError."""
    with suppress(ValueError):
        text = f"{datetime.strptime(text.strip(), '%B %Y'):%Y-%m}"
    if found := re.fullmatch(r"([1-9]\d{3})(?:[-/.:](0?[1-9]|1[0-2]))?", text.strip(), re.ASCII):
        year, first, last = int(found[1]), int(found[2] or 1), int(found[2] or 12)
        return date(year, first, 1), date(year, last, calendar.monthrange(year, last)[1])
    day = _day(re.sub(r"^\s*(\d{4}):(\d\d):", r"\1-\2-", text))  # as EXIF spells it
    return day, day


class Address(NamedTuple):
    """An IP address and a port to listen on."""

    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def is_local(self) -> bool:
        return ipaddress.ip_address(self.host).is_loopback


def address(value: Any) -> Address:
    """Parse an address to listen on. A missing part is taken from LOCAL, so that no slip opens it to the network."""
    text = str(value).strip().lower().removeprefix("http://").removesuffix("/")
    found = re.fullmatch(r"(?:\[(.+)\]|([\d.]+\.\d+)|localhost)?(?:(?:^|:)(\d{1,5}))?", text, re.ASCII)
    with suppress(ValueError):
        if text and found and (port := int(found[3] or LOCAL.port)) < 2**16:
            return Address(str(ipaddress.ip_address(found[1] or found[2] or LOCAL.host)), port)
    raise ValueError(f"{value!r} is not an address. Write {LOCAL} for this machine alone, or 0.0.0.0:8765 for the LAN")


def _host(value: str) -> str:
    """The host name in a name or URL, in the ASCII form that browsers send."""
    if not (host := urlsplit(f"//{value.strip().rpartition('://')[2]}").hostname):
        raise ValueError(f"{value!r} is not a host's name. Write it like nas.example.org")
    return host.encode("idna").decode()


def _pack(value: Any, info: ValidationInfo) -> Any:
    """Accept a shipped pack's name, or resolve the path of a manifest."""
    if isinstance(value, str) and value.strip().lower().endswith(SUFFIX):
        return str(_path(value.strip(), info))
    if _lower(value) not in pack_names():
        raise ValueError(f"{value!r} is not known. Choose from {', '.join(pack_names())}, or give a manifest's path")
    return _lower(value)


LOCAL = Address("127.0.0.1", 8765)
Listen = Annotated[Address, BeforeValidator(address)]
Host = Annotated[str, AfterValidator(_host)]
PackSource = Annotated[str, BeforeValidator(_pack)]
Listed = BeforeValidator(_listed)
Lower = BeforeValidator(_lower)
FolderPath = Annotated[Path, BeforeValidator(_path)]
Clock = Annotated[time, BeforeValidator(_clock)]
Hours = Annotated[tuple[time, time], BeforeValidator(_hours)]
Day = Annotated[date, BeforeValidator(_day)]
Name = Annotated[str, AfterValidator(names.checked)]
GroupIds = Annotated[
    tuple[Annotated[str, AfterValidator(lambda text: ids.checked(text, ids.GROUP))], ...], BeforeValidator(_id_list)
]
FaceIds = Annotated[
    tuple[Annotated[str, AfterValidator(lambda text: ids.checked(text, ids.FACE))], ...], BeforeValidator(_id_list)
]
