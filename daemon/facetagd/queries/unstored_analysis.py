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
    """The closest two faces of two photos."""

    score: float
    threshold: float
    one: Face
    other: Face

    @property
    def same(self) -> bool:
        return self.score >= self.threshold


def open_picture(path: Path, orientation: int | None = None) -> ImageFile:
    """Raises BadPhotoError."""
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
    for directory, listing in Tree(folder, (), []).listings():
        if isinstance(listing, OSError):
            raise listing
        yield from (folder / directory / photo.name for photo in listing.photos)


class UnstoredAnalysis:
    def __init__(self, config: Config, pack: Pack) -> None:
        self._config, self.pack = config, pack

    def faces(self, pixels: Pixels) -> list[Face]:
        return self._analyser.faces(pixels)

    def usable_faces(self, path: Path) -> list[Face]:
        """Raises BadPhotoError."""
        return [face for face in self.faces(open_picture(path).pixels()) if face.quality]

    def usable_or_none(self, path: Path) -> list[Face]:
        """For one of many photos."""
        try:
            return self.usable_faces(path)
        except BadPhotoError as error:
            log.warning("%s is skipped: %s.", path, error)
            return []

    def vectors(self, faces: list[Face]) -> Vectors:
        return as_vectors((face.vector for face in faces), self.pack.embedder.dimensions)

    def compare(self, some: list[Face], others: list[Face]) -> Comparison:
        scores = self.vectors(some) @ self.vectors(others).T
        line, column = divmod(int(np.argmax(scores)), len(others))
        return Comparison(round(scores.item(line, column), 3), self.pack.thresholds.match, some[line], others[column])

    @cached_property
    def _analyser(self) -> Analyser:
        config, graphs = self._config, self._config.state_dir / "graphs"
        cv2.setNumThreads(1)
        ensure_models(self.pack, config.models_dir)
        is_own = os.path.isdir(graphs) and graphs.stat().st_uid == os.geteuid()  # a file of root's would lock them out
        with tempfile.TemporaryDirectory() as scratch:
            return Analyser(self.pack, config.models_dir, graphs if is_own else Path(scratch), config.models.providers)
