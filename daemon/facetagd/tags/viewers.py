"""What each viewer needs beyond MWG regions and keywords in a sidecar."""

from collections.abc import Iterable
from typing import NamedTuple


class Viewer(NamedTuple):
    needs: tuple[str, ...] = ()  # XMP properties
    reads_sidecars: bool = True  # those of JPEGs


VIEWERS = {
    "digikam": Viewer(("digiKam:TagsList",)),
    "immich": Viewer(),
    "photoprism": Viewer(),
    "pigallery2": Viewer(),
    "librephotos": Viewer(),
    "darktable": Viewer(("lr:hierarchicalSubject",)),
    "lightroom": Viewer(("lr:hierarchicalSubject",), reads_sidecars=False),
    "synology": Viewer(reads_sidecars=False),
    "windows": Viewer(("MP:RegionInfo",), reads_sidecars=False),
    "piwigo": Viewer(reads_sidecars=False),
}


def needed_by(viewers: Iterable[str]) -> frozenset[str]:
    return frozenset(field for viewer in viewers for field in VIEWERS[viewer].needs)
