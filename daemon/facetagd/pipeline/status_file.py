"""Keeping the overview and STATUS.txt up to date while the engine works."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from facetagd.config.schema import Config
from facetagd.queries import overview, status
from facetagd.queries.activity import Runner
from facetagd.render.status_text import as_text
from facetagd.store import notices
from facetagd.store.database import Database
from facetagd.store.notices import Topic
from facetagd.store.review_folder import ReviewFolder

INTERVAL = 15  # seconds between two updates
IDLE_FACTOR = 30  # and at least this many times as long as an update takes


class StatusFile:
    """Rewrites STATUS.txt at intervals, and less often in a library where counting is slow."""

    def __init__(self, db: Database, config: Config, folder: ReviewFolder) -> None:
        self._db, self._config, self._folder = db, config, folder
        self._due_at = 0.0

    @property
    def is_due(self) -> bool:
        return time.monotonic() > self._due_at

    def request(self) -> None:
        self._due_at = 0

    def write(self, runner: Runner) -> None:
        started = time.monotonic()
        overview.refresh(self._db, self._config)
        self._due_at = time.monotonic() + max(INTERVAL, IDLE_FACTOR * (time.monotonic() - started))
        with reporting_failure(self._db, self._folder):
            self._folder.write_status(as_text(status.read(self._db, self._config, runner), in_file=True))


@contextmanager
def reporting_failure(db: Database, folder: ReviewFolder) -> Iterator[None]:
    """A review folder that cannot be written gives a notice, and stops no other work."""
    try:
        yield
    except OSError as error:
        remedy = "Set review.sheets_dir to a folder that facetagd may write."
        notices.tell(
            db, Topic.REVIEW, [f"Contact sheets cannot be written to {folder.path}: {error.strerror}. {remedy}"]
        )
