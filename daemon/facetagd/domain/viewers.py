"""The photo viewers that the config can name: where each looks for names, and what it needs to show them.

Every viewer gets MWG regions and keywords. To support another one, add it to VIEWERS.
"""

from collections.abc import Collection, Iterable
from typing import NamedTuple

# The places where a photo's names can be.
EMBEDDED = "embedded"  # the XMP in the photo itself
LONG = "long"  # IMG.jpg.xmp
SHORT = "short"  # IMG.xmp
RAW_SHORT = "raw-short"  # the IMG.xmp of a RAW file
IPTC = "iptc"  # a JPEG's IPTC keywords. Our record in a file calls them by the same word.
ANYWHERE = (EMBEDDED, LONG, SHORT, RAW_SHORT)


class Viewer(NamedTuple):
    """What one viewer reads, and which optional fields must be written for it."""

    reads: tuple[str, ...]  # places, from those above
    needs: tuple[str, ...] = ()  # XMP properties, or IPTC for a JPEG's IPTC keywords


VIEWERS = {
    "digikam": Viewer((EMBEDDED, LONG), ("digiKam:TagsList",)),
    "immich": Viewer(ANYWHERE),
    "photoprism": Viewer(ANYWHERE),
    "pigallery2": Viewer(ANYWHERE),
    "librephotos": Viewer(ANYWHERE),
    "darktable": Viewer((EMBEDDED, LONG), ("lr:hierarchicalSubject",)),
    "lightroom": Viewer((EMBEDDED, RAW_SHORT), ("lr:hierarchicalSubject",)),
    "synology": Viewer((EMBEDDED,)),
    "windows": Viewer((EMBEDDED,), ("MP:RegionInfo",)),
    "piwigo": Viewer((IPTC,), (IPTC,)),
}


def needed_by(viewers: Iterable[str]) -> frozenset[str]:
    """The optional fields that at least one of these viewers needs."""
    return frozenset(field for viewer in viewers for field in VIEWERS[viewer].needs)


def raw_sidecars(viewers: Collection[str]) -> list[str]:
    """The kinds of sidecar to create for a RAW file that has none, so that all these viewers find one."""
    reading = [VIEWERS[viewer].reads for viewer in viewers]
    short = any(RAW_SHORT in reads and LONG not in reads for reads in reading)
    long = not short or any(LONG in reads and RAW_SHORT not in reads for reads in reading)
    kinds = []
    if long:
        kinds.append(LONG)
    if short:
        kinds.append(RAW_SHORT)
    return kinds


def blind_to_sidecars(viewers: Iterable[str]) -> list[str]:
    """The viewers among these that show no name from a JPEG's sidecar."""
    return [viewer for viewer in viewers if LONG not in VIEWERS[viewer].reads]
