"""The analyse stage: pending photos go to the workers, and what they find goes into the database."""

import logging
import sqlite3
import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, wait

from facetagd.config.schema import Config
from facetagd.errors import BadPhotoError, ChangedError, FacetagdError
from facetagd.faces.fetch import ensure_models
from facetagd.faces.pack import Pack
from facetagd.logs import IN_STATUS
from facetagd.service.storing import store
from facetagd.service.workers import TIME_LIMIT, Worker
from facetagd.store import photos
from facetagd.store.database import Database
from facetagd.store.photos import Photo

log = logging.getLogger(__name__)


class Analysis:
    def __init__(self, db: Database, config: Config, pack: Pack, on_changed: Callable[[Photo], None]) -> None:
        self._db, self._config, self._pack, self._on_changed = db, config, pack, on_changed
        self._workers: list[Worker] = []
        self._crashed: set[int] = set()

    @property
    def busy(self) -> bool:
        return any(worker.task for worker in self._workers)

    def advance(self, least_priority: int, timeout: float) -> list[Photo]:
        """Keep the workers fed, wait a little, and return the photos that were finished."""
        self._feed(least_priority)
        wait([worker.task[1] for worker in self._workers if worker.task], timeout, FIRST_COMPLETED)
        finished = [photo for worker in list(self._workers) if (photo := self._collect(worker))]
        self._feed(least_priority)
        return finished

    def close(self) -> None:
        while self._workers:
            self._workers.pop().close()

    def _feed(self, least_priority: int) -> None:
        taken = {worker.task[0].id for worker in self._workers if worker.task}
        if len(taken) == self._config.workers:
            return
        due = photos.next_pending(self._db, time.time(), least_priority, self._config.workers)
        for photo in [photo for photo in due if photo.id not in taken][: self._config.workers - len(taken)]:
            worker = next((worker for worker in self._workers if not worker.task), None) or self._hire()
            try:
                worker.give(photo)
            except BrokenExecutor:  # it was killed while it had nothing to do
                self._dismiss(worker)

    def _hire(self) -> Worker:
        """A worker that cannot start says nothing about any photo, so that ends the pass."""
        ensure_models(self._pack, self._config.models_dir)
        worker = Worker(self._pack, self._config.models_dir, self._config.state_dir)
        self._workers.append(worker)
        try:
            worker.started.result(TIME_LIMIT)
        except (FacetagdError, sqlite3.Error):
            raise
        except Exception as error:  # onnxruntime has kinds of its own
            raise FacetagdError(
                f"A worker could not load the models ({error or 'it took too long'}). "
                f"It needs about 400 MB of memory, and 50 MB free in {self._config.state_dir}."
            ) from error
        return worker

    def _dismiss(self, worker: Worker) -> None:
        self._workers.remove(worker)
        worker.close()

    def _collect(self, worker: Worker) -> Photo | None:
        worker.kill_if_overdue()
        if not worker.task or not worker.task[1].done():
            return None
        (photo, future), worker.task = worker.task, None
        error = future.exception()
        if isinstance(error, BrokenExecutor):
            self._dismiss(worker)
            if photo.id not in self._crashed:  # something else may have killed it, so once is no proof
                self._crashed.add(photo.id)
                return None
        if not photos.is_current(self._db, photo):
            return None
        if isinstance(error, sqlite3.Error):  # no fault of the photo's
            raise error
        if isinstance(error, ChangedError):
            self._on_changed(photo)
            return None
        if error:
            reason = _reason(error)
            log.warning("Cannot read %s: %s.", photo.path, reason, extra=IN_STATUS)
            photos.set_failed(self._db, photo, "unreadable" if isinstance(error, OSError) else "failed", reason)
        else:
            store(self._db, self._config, self._pack, photo, future.result())
        self._db.count_up("examined")
        return photo


def _reason(error: BaseException) -> str:
    if isinstance(error, BadPhotoError):
        return str(error)
    if isinstance(error, BrokenExecutor):
        return f"it crashed the decoder, or took over {TIME_LIMIT} s, twice. Save it again with another program"
    if isinstance(error, OSError):
        return f"{error.strerror}. Check its permissions and the disk"
    return f"analysing it failed ({error!r}). Please report this"
