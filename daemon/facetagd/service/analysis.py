"""The analyse stage: pending photos go to the workers, and what they find goes into the database."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, wait

from facetagd.config.schema import Config
from facetagd.errors import BadPhotoError, ChangedError, FacetagdError
from facetagd.faces.fetch import ensure_models
from facetagd.faces.pack import Pack
from facetagd.logs import IN_STATUS
from facetagd.people.population import as_vectors
from facetagd.service.workers import TIME_LIMIT, Examined, Worker
from facetagd.store import decisions, evidence, photos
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
        except (BrokenExecutor, TimeoutError, ImportError, OSError) as error:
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
        if isinstance(error, ChangedError):
            self._on_changed(photo)
            return None
        if error:
            reason = _reason(error)
            log.warning("Cannot read %s: %s.", photo.path, reason, extra=IN_STATUS)
            photos.set_failed(self._db, photo, "unreadable" if isinstance(error, OSError) else "failed", reason)
        else:
            self._store(photo, future.result())
        self._db.count_up("examined")
        return photo

    def _store(self, photo: Photo, found: Examined) -> None:
        db = self._db
        previous = evidence.picture_of(db, photo.id)
        with db.transaction():
            picture = evidence.add_picture(db, found.fingerprint, found.frame, found.taken)
            if found.faces is not None:
                evidence.add_faces(db, picture, found.fingerprint, self._pack.namespace, found.faces)
            if previous and previous.id != picture:
                self._pass_on_decisions(previous, picture, found.fingerprint)
            photos.set_done(db, photo, picture, found.description)

    def _pass_on_decisions(self, previous: evidence.Picture, picture: int, fingerprint: str) -> None:
        """The photo was cropped, turned or retouched in place. Its faces are recognised by their vectors."""
        db, namespace, dimensions = self._db, self._pack.namespace, self._pack.embedder.dimensions
        old, new = (evidence.vectors_in(db, number, namespace) for number in (previous.id, picture))
        has = {(ruling.decision, ruling.face) for ruling in decisions.rulings(db, namespace, fingerprint)}
        for ruling in decisions.rulings(db, namespace, previous.fingerprint) if new else ():
            similarity = as_vectors(new.values(), dimensions) @ as_vectors([old[ruling.face]], dimensions)[0]
            heir = list(new)[similarity.argmax()]
            if similarity.max() >= self._pack.thresholds.same_shot and (ruling.decision, heir) not in has:
                decisions.pass_on(db, ruling.decision, heir)


def _reason(error: BaseException) -> str:
    if isinstance(error, BadPhotoError):
        return str(error)
    if isinstance(error, BrokenExecutor):
        return f"it crashed the decoder, or took over {TIME_LIMIT} s, twice. Save it again with another program"
    if isinstance(error, OSError):
        return f"{error.strerror}. Check its permissions and the disk"
    return f"analysing it failed ({error!r}). Please report this"
