"""One pass of every stage, here or in the daemon."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from filelock import Timeout

from facetagd.config.schema import Config
from facetagd.errors import FacetagdError, UsageError
from facetagd.pipeline.order import Order
from facetagd.runtime import control
from facetagd.store import notes, notices, photos, scan_requests
from facetagd.store.database import Database
from facetagd.store.notices import Topic

if TYPE_CHECKING:
    from facetagd.pipeline.engine import Engine

log = logging.getLogger(__name__)

POLL = 0.2


def scan(db: Database, config: Config, tick: Callable[[], None]) -> None:
    """Do all that is due, here or in the process that holds the work lock. `tick` is called often meanwhile."""
    request = scan_requests.add(db)
    if control.is_daemon_running(config.state_dir):
        log.info("A daemon is running, and does the work.")
    while not scan_requests.is_served(db, request):
        with _engine_if_free(db, config) as engine:
            if engine:
                notices.clear_daemon_notices(db)
                engine.take(Order(config))
                while engine.step():
                    tick()
                return
        _wait_for_other(db, config, request, tick)
    if missing := set(config.roots) - {folder.path for folder in photos.folders(db)}:
        raise UsageError(f"The running daemon does not watch {min(missing)}. Add it to the daemon's folders.")


@contextmanager
def deciding(db: Database, config: Config) -> Iterator[bool]:
    """Wrap a command's decision so that it takes effect. Yields whether another process carries it to the files."""
    with _engine_if_free(db, config) as engine:
        if engine:  # edits of the config that came first must count first
            engine.reconsider()
        yield engine is None
        if engine:
            engine.reconsider()
    control.wake(config.state_dir)


@contextmanager
def _engine_if_free(db: Database, config: Config) -> "Iterator[Engine | None]":
    """Yield an engine under the work lock, or None if a daemon or another command does the work."""
    lock = control.work_lock(config.state_dir)
    try:
        held = not control.is_daemon_running(config.state_dir) and lock.acquire(blocking=False)
    except Timeout:
        held = False
    if not held:
        yield None
        return
    from facetagd.pipeline.engine import Engine

    with held, closing(Engine(db, config)) as engine:
        yield engine


def _wait_for_other(db: Database, config: Config, request: int, tick: Callable[[], None]) -> None:
    failures = notes.ENGINE_FAILURES.get(db)
    control.wake(config.state_dir)
    time.sleep(POLL)
    while not scan_requests.is_served(db, request) and control.is_daemon_running(config.state_dir):
        if notes.ENGINE_FAILURES.get(db) > failures:
            raise FacetagdError("\n".join(notices.on(db, Topic.DAEMON)))
        tick()
        time.sleep(POLL)
