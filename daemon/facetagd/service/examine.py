"""From a file to what it shows. This runs in a worker process, and writes nothing but its cache of graphs."""

from contextlib import suppress
from pathlib import Path

import cv2

from facetagd import files
from facetagd.errors import BadPhotoError, TagError
from facetagd.faces.analyse import Analyser
from facetagd.faces.pack import Pack
from facetagd.photos.picture import Picture
from facetagd.service.workers import Examined
from facetagd.store import database, evidence
from facetagd.store.photos import Photo
from facetagd.tags import exiv, seed
from facetagd.tags.merge import strip
from facetagd.tags.plan import read_sidecar
from facetagd.tags.rdf import Packet

MAX_BYTES = 2**30


class Examiner:
    def __init__(self, pack: Pack, models_dir: Path, state_dir: Path) -> None:
        cv2.setNumThreads(1)
        self._namespace = pack.namespace
        self._db = database.connect(state_dir)
        self._analyser = Analyser(pack, models_dir, state_dir / "graphs")

    def examine(self, photo: Photo) -> Examined:
        if photo.stamp.size > MAX_BYTES:
            raise BadPhotoError(f"it is over the limit of {MAX_BYTES // 2**30} GB. Put a smaller copy beside it")
        data = files.read_settled(photo.path, photo.stamp)
        picture = Picture(data, _chosen_orientation(photo))
        known = evidence.is_analysed(self._db, picture.fingerprint, self._namespace)
        faces = None if known else self._analyser.faces(picture.pixels())
        description = None if faces == [] else _description(data)
        return Examined(picture.fingerprint, picture.frame, picture.taken, description, faces)


def _chosen_orientation(photo: Photo) -> int | None:
    for name, stamp in photo.sidecars:
        with suppress(TagError, OSError):  # reported if a name is to be written
            if orientation := seed.chosen_orientation(Packet(read_sidecar(photo.path.with_name(name), stamp))):
                return orientation
    return None


def _description(data: bytes) -> bytes | None:
    metadata = exiv.read(data)
    embedded = seed.embedded_packet(metadata)
    strip(embedded)
    return seed.build(embedded, metadata)
