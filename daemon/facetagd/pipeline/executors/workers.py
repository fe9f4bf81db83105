"""Worker processes. Each has an executor of its own, so a crash or a hang points to one task."""

import sqlite3
import time
from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from facetagd.domain.face import Face
from facetagd.domain.file_tags import TagsInFile
from facetagd.domain.geometry import Frame
from facetagd.domain.pack import Pack
from facetagd.errors import BadPhotoError, FacetagdError
from facetagd.pipeline.executors.process import Process
from facetagd.store.photos import Photo

if TYPE_CHECKING:
    from facetagd.pipeline.examine import Examiner

TIME_LIMIT = 300  # seconds for one task

_examiner: "Examiner"  # in a worker process


class Setup(NamedTuple):
    pack: Pack
    models_dir: Path
    state_dir: Path
    providers: tuple[str, ...]


class Examined(NamedTuple):
    fingerprint: str
    frame: Frame
    taken: float | None
    corrected_taken: float | None  # by a sidecar
    description: bytes | None
    faces: list[Face] | None  # None if the picture was analysed before
    thumbnail: bytes | None
    packets: list[TagsInFile]


Result = Examined | BaseException


class Worker:
    def __init__(self, setup: Setup) -> None:
        self._process = Process()
        self.started = self._process.submit(_start, setup)
        self.task: tuple[list[Photo], Future[list[Result]]] | None = None
        self._deadline = 0.0

    def give(self, photos: list[Photo]) -> None:
        self.task = photos, self._process.submit(_examine, photos)
        self._deadline = time.monotonic() + TIME_LIMIT

    def kill_if_overdue(self) -> None:
        if self.task and not self.task[1].done() and time.monotonic() > self._deadline:
            self._process.kill()

    def close(self) -> None:
        self._process.close()


def _start(setup: Setup) -> None:
    global _examiner
    from facetagd.pipeline.examine import Examiner

    _examiner = Examiner(setup)


def _examine(photos: list[Photo]) -> list[Result]:
    results: list[Result] = []
    for photo in photos:
        try:
            results.append(_examiner.examine(photo))
        except (FacetagdError, OSError, sqlite3.Error) as error:
            results.append(error.with_traceback(None))
        except Exception as error:  # not every kind can be sent
            results.append(BadPhotoError(f"analysing it failed ({error!r}). Please report this"))
    return results
