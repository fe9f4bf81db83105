"""From a file to what it shows. This runs in a worker process, and writes nothing but its cache of graphs."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import cv2

from facetagd.domain.face import Face
from facetagd.domain.file_tags import EMBEDDED, SIDECAR
from facetagd.domain.geometry import Box
from facetagd.errors import TagError
from facetagd.fs import files
from facetagd.media.image_file import ImageFile, check_size
from facetagd.media.pixels import thumbnail
from facetagd.media.registry import is_raw
from facetagd.pipeline import machine
from facetagd.pipeline.executors.workers import Examined, Setup
from facetagd.store import database, evidence, namespaces
from facetagd.store.photos import Photo
from facetagd.vision.analyser import Analyser
from facetagd.xmp import dates, description, exiv, seed
from facetagd.xmp.packet import Packet
from facetagd.xmp.plan import read_sidecar
from facetagd.xmp.tag_reader import read_file_tags

RECENT = 24  # pictures


class Examiner:
    def __init__(self, setup: Setup) -> None:
        cv2.setNumThreads(1)
        self._namespace = setup.pack.namespace
        self._recent: dict[str, tuple[list[Face], bytes]] = {}
        self._db = database.connect(setup.state_dir)
        self._analyser = Analyser(setup.pack, setup.models_dir, setup.state_dir / "graphs", setup.providers)
        machine.release_memory()  # preparing a graph takes 80 MB

    def examine(self, photo: Photo) -> Examined:
        check_size(photo.stamp.size)
        data = files.read_settled(photo.path, photo.stamp)
        sidecars = list(_sidecars(photo))
        orientation = next(filter(None, (seed.chosen_orientation(packet) for _, packet in sidecars)), None)
        picture = ImageFile(data, orientation, is_raw(photo.path.name))
        fingerprint, frame = picture.fingerprint, picture.frame
        corrections = (dates.corrected(packet, picture.taken) for _, packet in reversed(sidecars))
        corrected = next((taken for taken in corrections if taken is not None), None)

        metadata = exiv.read(data, picture.xmp)
        embedded = description.embedded_packet(metadata)
        described = description.build(metadata, embedded)
        packets = [(EMBEDDED, photo.path, read_file_tags(embedded, fingerprint, frame))] if embedded.names() else []
        packets += [
            (SIDECAR, path, read_file_tags(own, fingerprint, seed.frame_of(own, frame))) for path, own in sidecars
        ]
        faces, small = None, None
        if not evidence.is_analysed(self._db, fingerprint, self._namespace):
            named = [
                label.box for _, _, file_tags in packets for labels in file_tags.lists for label in labels if label.name
            ]
            faces, small = self._analyse(picture, named)
        elif evidence.lacks_thumbnail(self._db, fingerprint):
            small = thumbnail(picture.pixels())
        is_needed = faces != [] or any(file_tags.has_record for _, _, file_tags in packets)
        return Examined(
            fingerprint, frame, picture.taken, corrected, described if is_needed else None, faces, small, packets
        )

    def _analyse(self, picture: ImageFile, named: list[Box]) -> tuple[list[Face], bytes]:
        if picture.fingerprint not in self._recent:  # a copy may come before the first one is stored
            decided, pixels = (
                namespaces.decided_elsewhere(self._db, picture.fingerprint, self._namespace),
                picture.pixels(),
            )
            self._recent[picture.fingerprint] = self._analyser.faces(pixels, named, decided), thumbnail(pixels)
            if len(self._recent) > RECENT:
                del self._recent[next(iter(self._recent))]
        return self._recent[picture.fingerprint]


def describe(photo: Photo) -> bytes | None:
    """The description of a photo that has been examined before."""
    data = files.read_settled(photo.path, photo.stamp)
    metadata = exiv.read(data, ImageFile(data, None, is_raw(photo.path.name)).xmp)
    return description.build(metadata, description.embedded_packet(metadata))


def _sidecars(photo: Photo) -> Iterator[tuple[Path, Packet]]:
    """The oldest first. One that cannot be read is reported if a name is to be written."""
    for name, stamp in sorted(photo.sidecars, key=lambda sidecar: sidecar[1].mtime_ns):
        with suppress(TagError, OSError):
            packet = Packet(read_sidecar(photo.path.with_name(name), stamp))
            if packet.names():
                yield photo.path.with_name(name), packet
