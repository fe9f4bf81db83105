"""Analysing a photo for a command, in the command's own process. Nothing about it is stored."""

import logging
import os
import tempfile
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from facetagd.config.schema import Config
from facetagd.domain.face import Face
from facetagd.domain.pack import Pack
from facetagd.errors import BadPhotoError
from facetagd.media.image_file import ImageFile, check_size
from facetagd.media.listing import Tree
from facetagd.media.pixels import Pixels
from facetagd.media.registry import is_raw
from facetagd.recognition.embedding_table import as_vectors
from facetagd.recognition.index import Vectors
from facetagd.vision.analyser import Analyser
from facetagd.vision.download import ensure_models

log = logging.getLogger(__name__)


class Comparison(NamedTuple):
    """The closest two faces of two photos, with their similarity and the threshold for a match."""

    score: float
    threshold: float
    one: Face
    other: Face

    @property
    def same(self) -> bool:
        return self.score >= self.threshold


def open_picture(path: Path, orientation: int | None = None) -> ImageFile:
    """Read and open a photo, with a sidecar's `orientation` if there is one. Raises BadPhotoError."""
    try:
        if not path.is_file():
            raise BadPhotoError(
                "it is a folder. Give one photo" if path.is_dir() else "it is not there. Check the path"
            )
        check_size(path.stat().st_size)
        return ImageFile(path.read_bytes(), orientation, is_raw(path.name))
    except OSError as error:
        raise BadPhotoError(f"{error.strerror}. Check its permissions") from None


def photos_under(folder: Path) -> Iterator[Path]:
    """Yield every photo in a folder and below it. Raises OSError at a directory that cannot be read."""
    for directory, listing in Tree(folder, (), []).listings():
        if isinstance(listing, OSError):
            raise listing
        yield from (folder / directory / photo.name for photo in listing.photos)


class UnstoredAnalysis:
    """Finds and compares faces with a pack's models, which are loaded, and downloaded if need be, on first use."""

    def __init__(self, config: Config, pack: Pack) -> None:
        self._config, self.pack = config, pack

    def faces(self, pixels: Pixels) -> list[Face]:
        return self._analyser.faces(pixels)

    def usable_faces(self, path: Path) -> list[Face]:
        """Return the faces in a photo that are good enough to be recognised. Raises BadPhotoError."""
        return [face for face in self.faces(open_picture(path).pixels()) if face.quality]

    def usable_or_none(self, path: Path) -> list[Face]:
        """Like `usable_faces`, but a bad photo is logged and gives an empty list, so that a batch can go on."""
        try:
            return self.usable_faces(path)
        except BadPhotoError as error:
            log.warning("%s is skipped: %s.", path, error)
            return []

    def vectors(self, faces: list[Face]) -> Vectors:
        """Return the faces' embeddings as a matrix, with a row for each."""
        return as_vectors((face.vector for face in faces), self.pack.embedder.dimensions)

    def compare(self, some: list[Face], others: list[Face]) -> Comparison:
        """Return the most similar pair of one face from each list. Neither list may be empty."""
        scores = self.vectors(some) @ self.vectors(others).T
        line, column = divmod(int(np.argmax(scores)), len(others))
        return Comparison(round(scores.item(line, column), 3), self.pack.thresholds.match, some[line], others[column])

    @cached_property
    def _analyser(self) -> Analyser:
        config, graphs = self._config, self._config.state_dir / "graphs"
        cv2.setNumThreads(1)
        ensure_models(self.pack, config.models_dir)
        # The daemon's cache is used only by its owner. A file that root left there would lock the daemon out.
        is_own = os.path.isdir(graphs) and graphs.stat().st_uid == os.geteuid()
        with tempfile.TemporaryDirectory() as scratch:
            return Analyser(self.pack, config.models_dir, graphs if is_own else Path(scratch), config.models.providers)
