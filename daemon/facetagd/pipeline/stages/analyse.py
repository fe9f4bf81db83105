"""The analyse stage: pending photos go to the workers, and what they find goes into the database."""

import itertools
import logging
import sqlite3
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, wait

from facetagd.config.schema import Config
from facetagd.domain.pack import Pack
from facetagd.errors import ChangedError, FacetagdError
from facetagd.logs import IN_STATUS
from facetagd.pipeline import machine
from facetagd.pipeline.executors.workers import TIME_LIMIT, Result, Setup, Worker
from facetagd.pipeline.storing import store
from facetagd.store import notes, photos
from facetagd.store.database import Database
from facetagd.store.photos import Photo
from facetagd.vision.download import ensure_models

log = logging.getLogger(__name__)

BATCH, BATCH_BYTES = 12, 6_000_000  # the most photos in one task, and the size past which it is closed


class Analysis:
    def __init__(self, db: Database, config: Config, pack: Pack, on_changed: Callable[[Photo], None]) -> None:
        self._db, self._config, self._pack, self._on_changed = db, config, pack, on_changed
        self._count = config.workers or machine.default_workers()
        self._workers: list[Worker] = []
        self._crashed: set[int] = set()

    @property
    def busy(self) -> bool:
        return any(worker.task for worker in self._workers)

    def advance(self, least_priority: int, timeout: float) -> list[Photo]:
        """Keep the workers fed, wait a little, and return the photos that were finished."""
        self._feed(least_priority, set())
        wait([worker.task[1] for worker in self._workers if worker.task], timeout, FIRST_COMPLETED)
        done = [pair for worker in list(self._workers) for pair in self._take_results(worker)]
        if not done:
            return []
        self._feed(least_priority, {photo.id for photo, _ in done})  # so that they work while this is stored
        with self._db.transaction():
            return [photo for photo, result in done if self._record(photo, result)]

    def get_ready(self) -> None:
        if not self._workers:
            self._hire()

    def close(self) -> None:
        while self._workers:
            self._workers.pop().close()

    def _feed(self, least_priority: int, unstored: set[int]) -> None:
        tasks = [worker.task[0] for worker in self._workers if worker.task]
        if not (free := self._count - len(tasks)):
            return
        taken = unstored | {photo.id for task in tasks for photo in task}
        due = photos.next_pending(self._db, time.time(), least_priority, free * BATCH, taken)
        for batch in itertools.islice(self._batches(due, -(-len(due) // free)), free):
            worker = next((worker for worker in self._workers if not worker.task), None) or self._hire()
            try:
                worker.give(batch)
            except BrokenExecutor:  # it was killed while it had nothing to do
                self._dismiss(worker)

    def _batches(self, due: list[Photo], most: int) -> Iterator[list[Photo]]:
        """Handing over a small photo costs a good part of analysing it. One that was in a crash goes alone."""
        batch: list[Photo] = []
        for photo in due:
            full = len(batch) == most or sum(other.stamp.size for other in batch) > BATCH_BYTES
            if batch and (full or photo.id in self._crashed or batch[0].id in self._crashed):
                yield batch
                batch = []
            batch.append(photo)
        if batch:
            yield batch

    def _hire(self) -> Worker:
        """A worker that cannot start says nothing about any photo, so that ends the pass."""
        ensure_models(self._pack, self._config.models_dir)
        worker = Worker(
            Setup(self._pack, self._config.models_dir, self._config.state_dir, self._config.models.providers)
        )
        self._workers.append(worker)
        try:
            worker.started.result(TIME_LIMIT)
        except (FacetagdError, sqlite3.Error):
            raise
        except Exception as error:  # onnxruntime has kinds of its own
            raise FacetagdError(
                f"A worker could not load the models ({error or 'it took too long'}). "
                f"It needs about 300 MB of memory, and 50 MB free in {self._config.state_dir}."
            ) from error
        return worker

    def _dismiss(self, worker: Worker) -> None:
        self._workers.remove(worker)
        worker.close()

    def _take_results(self, worker: Worker) -> list[tuple[Photo, Result]]:
        worker.kill_if_overdue()
        if not worker.task or not worker.task[1].done():
            return []
        (batch, future), worker.task = worker.task, None
        if not isinstance(error := future.exception(), BrokenExecutor):
            return list(zip(batch, future.result(), strict=True))
        self._dismiss(worker)
        again = [photo for photo in batch if photo.id in self._crashed]  # something else may have killed it once
        self._crashed |= {photo.id for photo in batch}
        return [(photo, error) for photo in again]

    def _record(self, photo: Photo, result: Result) -> bool:
        """Returns whether the photo is finished."""
        if not photos.is_current(self._db, photo):
            return False
        if isinstance(result, sqlite3.Error):  # no fault of the photo's
            raise result
        if isinstance(result, ChangedError):
            self._on_changed(photo)
            return False
        if isinstance(result, BaseException):
            reason = _reason(result)
            log.warning("Cannot read %s: %s.", photo.path, reason, extra=IN_STATUS)
            photos.set_failed(self._db, photo, "unreadable" if isinstance(result, OSError) else "failed", reason)
        else:
            store(self._db, self._pack, photo, result)
        notes.PHOTOS_EXAMINED.increment(self._db)
        return True


def _reason(error: BaseException) -> str:
    if isinstance(error, BrokenExecutor):
        return f"it crashed the decoder, or took over {TIME_LIMIT} s, twice. Run `facetagd retry`, or save it anew"
    if isinstance(error, OSError):
        return f"{error.strerror}. Check its permissions and the disk"
    return str(error)
