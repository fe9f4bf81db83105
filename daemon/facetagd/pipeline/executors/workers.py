"""The local executor: a worker process that reads photos from disk, and asks the engine's process for the hints.

Each worker is a pool of its own, so a crash or a hang points to one batch. The time limit is kept by hand: loky has
none for a task, and Pebble's pool wakes ten times a second while idle and stops a worker with SIGTERM, which ours
ignore so that a signal to the whole process group does not look like a bad photo.
"""

import time
from concurrent.futures import Future
from typing import TYPE_CHECKING

from facetagd.pipeline import machine
from facetagd.pipeline.analysis_types import AnalysisOutcome, HintLookup
from facetagd.pipeline.executors.interface import AnalysisExecutor, ModelSetup
from facetagd.pipeline.executors.process import Process, ask_parent
from facetagd.store.photos import Photo

if TYPE_CHECKING:
    from facetagd.pipeline.examine import Examiner

TIME_LIMIT = 300  # seconds for one batch, or for loading the models

_examiner: "Examiner"  # set in a worker process


class Worker(AnalysisExecutor):
    """The engine's handle on one worker process."""

    def __init__(self, setup: ModelSetup, look_up: HintLookup) -> None:
        self._process = Process(answer=look_up)
        self._started = self._process.submit(_load_models, setup)
        self._deadline = 0.0

    def wait_until_ready(self) -> None:
        self._started.result(TIME_LIMIT)

    def submit(self, photos: list[Photo]) -> Future[list[AnalysisOutcome]]:
        self._deadline = time.monotonic() + TIME_LIMIT
        return self._process.submit(_examine, photos)

    def kill_if_overdue(self) -> None:
        if self.task and not self.task.outcomes.done() and time.monotonic() > self._deadline:
            self._process.kill()

    def close(self) -> None:
        self._process.close()


def _load_models(setup: ModelSetup) -> None:
    """Runs in the worker process, which alone needs these heavy imports."""
    global _examiner
    import cv2

    from facetagd.pipeline.examine import Examiner
    from facetagd.vision.analyser import Analyser

    cv2.setNumThreads(1)
    _examiner = Examiner(Analyser(*setup), look_up=ask_parent)
    machine.release_memory()  # preparing a graph takes 80 MB


def _examine(photos: list[Photo]) -> list[AnalysisOutcome]:
    return _examiner.examine(photos)
