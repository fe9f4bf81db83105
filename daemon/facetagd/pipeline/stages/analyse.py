"""The analyse stage: pending photos go to the executors, and what they find goes into the database."""

import itertools
import logging
import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, wait

from facetagd.config.schema import Config
from facetagd.domain.pack import Pack
from facetagd.errors import ChangedError, FacetagdError
from facetagd.logs import IN_STATUS
from facetagd.pipeline import machine
from facetagd.pipeline.analysis_types import AnalysisOutcome, HintLookup
from facetagd.pipeline.executors.interface import AnalysisExecutor, ModelSetup
from facetagd.pipeline.executors.workers import TIME_LIMIT, Worker
from facetagd.pipeline.hint_reader import HintReader
from facetagd.pipeline.storing import store
from facetagd.store import notes, photo_queue, photos
from facetagd.store.database import Database
from facetagd.store.photos import Photo
from facetagd.vision.download import ensure_models

log = logging.getLogger(__name__)

BATCH, BATCH_BYTES = 12, 6_000_000  # the most photos in one task, and the size past which no more are added

new_executor: Callable[[ModelSetup, HintLookup], AnalysisExecutor] = Worker


class Analysis:
    """Starts executors as they are needed, keeps them busy, and records their results.

    `on_changed` is called with a photo whose file or sidecar changed after it was listed.
    """

    def __init__(self, db: Database, config: Config, pack: Pack, on_changed: Callable[[Photo], None]) -> None:
        self._db, self._config, self._pack, self._on_changed = db, config, pack, on_changed
        self._most_executors = config.workers or machine.default_workers()
        self._executors: list[AnalysisExecutor] = []
        self._hint_reader: HintReader | None = None
        self._crashed: set[int] = set()  # the ids of photos whose batch crashed or hung

    @property
    def busy(self) -> bool:
        return any(executor.task for executor in self._executors)

    def advance(self, least_priority: int, timeout: float) -> list[Photo]:
        """Hand out pending photos, wait up to `timeout` seconds for results, and return the photos now finished."""
        self._hand_out(least_priority, set())
        wait([executor.task.outcomes for executor in self._executors if executor.task], timeout, FIRST_COMPLETED)
        done = [pair for executor in list(self._executors) for pair in self._take_outcomes(executor)]
        if not done:
            return []
        self._hand_out(least_priority, {photo.id for photo, _ in done})  # so that they work while this is stored
        with self._db.transaction():
            return [photo for photo, outcome in done if self._record(photo, outcome)]

    def get_ready(self) -> None:
        """Load the models now, because a photo is about to be due."""
        if not self._executors:
            self._start_executor()

    def close(self) -> None:
        """Stop the executors. The next `advance` that has work starts new ones."""
        while self._executors:
            self._executors.pop().close()
        if self._hint_reader:
            self._hint_reader.close()
            self._hint_reader = None

    def _hand_out(self, least_priority: int, unstored: set[int]) -> None:
        """Give each free executor a batch. The `unstored` photos are analysed, though still listed as pending."""
        tasks = [executor.task for executor in self._executors if executor.task]
        if not (free := self._most_executors - len(tasks)):
            return
        taken = unstored | {photo.id for task in tasks for photo in task.photos}
        due = photo_queue.next_pending(self._db, time.time(), least_priority, free * BATCH, taken)
        for batch in itertools.islice(self._batches(due, math.ceil(len(due) / free)), free):
            executor = next((idle for idle in self._executors if not idle.task), None) or self._start_executor()
            try:
                executor.give(batch)
            except BrokenExecutor:  # it was killed while it had nothing to do
                self._stop_executor(executor)

    def _batches(self, due: list[Photo], most: int) -> Iterator[list[Photo]]:
        """Group the photos, since handing over a small one costs a good part of analysing it.

        A photo that was in a crash goes alone, so that a second crash shows that it is the cause.
        """
        batch: list[Photo] = []
        for photo in due:
            full = len(batch) == most or sum(other.stamp.size for other in batch) > BATCH_BYTES
            if batch and (full or photo.id in self._crashed or batch[0].id in self._crashed):
                yield batch
                batch = []
            batch.append(photo)
        if batch:
            yield batch

    def _start_executor(self) -> AnalysisExecutor:
        """Start one and wait for its models. A failure here is no photo's fault, so it ends the pass."""
        config = self._config
        ensure_models(self._pack, config.models_dir)
        self._hint_reader = self._hint_reader or HintReader(self._db, self._pack.namespace)
        setup = ModelSetup(self._pack, config.models_dir, config.state_dir / "graphs", config.models.providers)
        executor = new_executor(setup, self._hint_reader.look_up)
        self._executors.append(executor)
        try:
            executor.wait_until_ready()
        except FacetagdError:
            raise
        except Exception as error:  # onnxruntime has exception types of its own
            raise FacetagdError(
                f"A worker could not load the models ({error or 'it took too long'}). "
                f"It needs about 300 MB of memory, and 50 MB free in {config.state_dir}."
            ) from error
        return executor

    def _stop_executor(self, executor: AnalysisExecutor) -> None:
        self._executors.remove(executor)
        executor.close()

    def _take_outcomes(self, executor: AnalysisExecutor) -> list[tuple[Photo, AnalysisOutcome]]:
        """The outcomes of an executor's task, if it has ended. After a first crash the photos stay pending."""
        executor.kill_if_overdue()
        if not executor.task or not executor.task.outcomes.done():
            return []
        batch, future = executor.task
        executor.task = None
        if not isinstance(error := future.exception(), BrokenExecutor):
            return list(zip(batch, future.result(), strict=True))
        self._stop_executor(executor)
        again = [photo for photo in batch if photo.id in self._crashed]  # something else may have killed it once
        self._crashed |= {photo.id for photo in batch}
        return [(photo, error) for photo in again]

    def _record(self, photo: Photo, outcome: AnalysisOutcome) -> bool:
        """Store a photo's result or its failure. Returns False if the photo has changed meanwhile."""
        if not photos.is_current(self._db, photo):
            return False
        if isinstance(outcome, ChangedError):
            self._on_changed(photo)
            return False
        if isinstance(outcome, BaseException):
            reason = _reason(outcome)
            log.warning("Cannot read %s: %s.", photo.path, reason, extra=IN_STATUS)
            photo_queue.set_failed(self._db, photo, "unreadable" if isinstance(outcome, OSError) else "failed", reason)
        else:
            store(self._db, self._pack, photo, outcome)
        notes.PHOTOS_EXAMINED.increment(self._db)
        return True


def _reason(error: BaseException) -> str:
    if isinstance(error, BrokenExecutor):
        return f"it crashed the decoder, or took over {TIME_LIMIT} s, twice. Run `facetagd retry`, or save it anew"
    if isinstance(error, OSError):
        return f"{error.strerror}. Check its permissions and the disk"
    return str(error)
