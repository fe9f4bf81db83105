"""Reading the time of capture that a viewer has put into a sidecar. It overrides the camera's."""

import re
from contextlib import suppress
from datetime import UTC, datetime

from facetagd.xmp.packet import Packet

PROPERTIES = ("exif:DateTimeOriginal", "photoshop:DateCreated")
# As XMP spells it, to any precision, or as EXIF does. The zone is left out, as it is of the camera's clock.
DATE = re.compile(r"\s*(\d{4})(?:[-:](\d\d)(?:[-:](\d\d)(?:[T ](\d\d):(\d\d)(?::(\d\d))?)?)?)?(?!\d)", re.ASCII)
FIRST_YEAR = 1826  # of photography. Programs write an earlier one for "unknown".


def corrected(sidecar: Packet, camera: float | None) -> float | None:
    """The sidecar's time of capture, in seconds since the epoch and read as UTC.

    None if the sidecar has no date, or only repeats the `camera`'s time, perhaps less precisely.
    """
    for name in PROPERTIES:
        if not (found := DATE.match(sidecar.text(name) or "")):
            continue
        parts = [int(part) for part in found.groups() if part]
        if camera is not None and list(datetime.fromtimestamp(camera, UTC).timetuple()[: len(parts)]) == parts:
            return None
        year, month, day, hour, minute, second = parts + [1, 1, 0, 0, 0][len(parts) - 1 :]
        with suppress(ValueError):
            if year >= FIRST_YEAR:
                return datetime(year, month, day, hour, minute, second, tzinfo=UTC).timestamp()
    return None
