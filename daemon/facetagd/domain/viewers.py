"""What each viewer needs beyond MWG regions and keywords, and where it looks for them."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

# Where a photo's names can be: in itself, in IMG.jpg.xmp, in IMG.xmp, in the IMG.xmp of a RAW file,
# or in a JPEG's IPTC keywords. Our record in a file calls those by the same word.
EMBEDDED, LONG, SHORT, RAW_SHORT, IPTC = "embedded", "long", "short", "raw-short", "iptc"
ANYWHERE = (EMBEDDED, LONG, SHORT, RAW_SHORT)


class Viewer(NamedTuple):
    reads: tuple[str, ...]
    needs: tuple[str, ...] = ()  # XMP properties, or IPTC keywords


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
    return frozenset(field for viewer in viewers for field in VIEWERS[viewer].needs)


def raw_sidecars(viewers: Collection[str]) -> list[str]:
    """The kinds of sidecar that a RAW file gets if it has none."""
    reading = [VIEWERS[viewer].reads for viewer in viewers]
    short = any(RAW_SHORT in reads and LONG not in reads for reads in reading)
    long = not short or any(LONG in reads and RAW_SHORT not in reads for reads in reading)
    return [LONG] * long + [RAW_SHORT] * short


def blind_to_sidecars(viewers: Iterable[str]) -> list[str]:
    """Those that show no name from a JPEG's sidecar."""
    return [viewer for viewer in viewers if LONG not in VIEWERS[viewer].reads]
