"""How far the analysis is, read from the database, so that it is the same whichever process does the work."""

import logging
import time
from datetime import timedelta
from typing import Protocol

from facetagd.store import notes, photo_queue
from facetagd.store.database import Database

log = logging.getLogger(__name__)

ENOUGH = 10  # photos, to tell the time that is left from


def time_left(pending: int, rate: float) -> str:
    return f", {timedelta(seconds=round(pending / rate))} left" if pending else ""


class Display(Protocol):
    """Somewhere to show progress, at most once in `every` seconds."""

    every: float  # seconds

    def show(self, done: int, total: int, rate: float) -> None: ...


class Lines:
    """Shows progress as log lines."""

    every = 10.0

    def show(self, done: int, total: int, rate: float) -> None:
        log.info("%s of %s photos, %.1f a second%s", f"{done:,}", f"{total:,}", rate, time_left(total - done, rate))


class Progress:
    """Measures the rate of analysis, shows it, and stores it for the estimates of `status`."""

    def __init__(self, db: Database, display: Display) -> None:
        self._db, self._display = db, display
        self._reset()

    def tick(self) -> None:
        if self._started is None or time.monotonic() >= self._due:
            self._update()

    def finish(self) -> None:
        if self._started is not None:
            self._update()
        self._reset()

    def _reset(self) -> None:
        self._started: float | None = None
        self._first = notes.PHOTOS_EXAMINED.get(self._db)
        self._due = 0.0

    def _update(self) -> None:
        now = time.monotonic()
        done, pending = notes.PHOTOS_EXAMINED.get(self._db) - self._first, photo_queue.count_pending(self._db)
        if self._started is None:
            self._started = now if pending else None
        elif done:
            self._display.show(done, done + pending, rate := done / (now - self._started))
            if done >= ENOUGH:
                notes.PHOTOS_A_SECOND.set(self._db, float(f"{rate:.2g}"))
        self._due = now + self._display.every
