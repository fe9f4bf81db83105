"""What the analyse stage needs of whatever runs the analysis, on this machine or another."""

from abc import ABC, abstractmethod
from concurrent.futures import Future
from pathlib import Path
from typing import NamedTuple

from facetagd.domain.pack import Pack
from facetagd.pipeline.analysis_types import AnalysisOutcome
from facetagd.store.photos import Photo


class ModelSetup(NamedTuple):
    """What it takes to load the models: the arguments of `Analyser`."""

    pack: Pack
    models_dir: Path
    graphs_dir: Path  # the cache of prepared graphs, which is all that an executor writes
    providers: tuple[str, ...]


class AnalysisTask(NamedTuple):
    """A batch of photos that an executor is working on."""

    photos: list[Photo]
    outcomes: Future[list[AnalysisOutcome]]


class AnalysisExecutor(ABC):
    """Analyses one batch of photos at a time. The stage starts as many executors as it wants batches in parallel.

    An executor is made from a `ModelSetup` and a `HintLookup`, which it may call from any thread.
    """

    task: AnalysisTask | None = None  # the stage clears it when it takes the outcomes

    def give(self, photos: list[Photo]) -> None:
        """Start on a batch, which becomes the `task`."""
        self.task = AnalysisTask(photos, self.submit(photos))

    @abstractmethod
    def submit(self, photos: list[Photo]) -> Future[list[AnalysisOutcome]]:
        """Start to analyse the photos. The future gives the result or the error of each, in order.

        After a crash or a hang, this call or the future raises BrokenExecutor. The stage then replaces the executor,
        and tries each photo of the batch alone. Any other exception is no photo's fault, and ends the pass.
        """

    def wait_until_ready(self) -> None:  # noqa: B027  (optional, like the two below)
        """Return once the models are loaded, or raise the reason why they cannot be."""

    def kill_if_overdue(self) -> None:  # noqa: B027
        """Make a task that has taken too long fail with BrokenExecutor. The stage calls this at every step."""

    def close(self) -> None:  # noqa: B027
        """Stop at once, and drop any task."""
