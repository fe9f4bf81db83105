"""The resident process. It watches and schedules, imports nothing heavy, and leaves the work to a child."""

import logging
import queue
import signal
import sqlite3
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from datetime import time as TimeOfDay
from functools import partial

from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger
from filelock import Timeout

from facetagd.config.schema import Config
from facetagd.errors import DamagedStateError, FacetagdError, ModelsError, UsageError
from facetagd.fs import mounts
from facetagd.fs.availability import availability
from facetagd.media.library_trees import trees
from facetagd.media.watch import Hint, Watcher
from facetagd.pipeline.order import Order
from facetagd.queries import status
from facetagd.queries.activity import Runner
from facetagd.render.status_text import as_text
from facetagd.runtime import control, signals, systemd
from facetagd.runtime.child import Child, Report
from facetagd.store import notes, notices, photos, recovery
from facetagd.store.notices import Topic
from facetagd.store.review_folder import ReviewFolder

log = logging.getLogger(__name__)

# Seconds
GATHER = 0.5  # events into one order, and an editor's writes into one reload
LINGER = 20  # before an idle engine ends
FIRST_RETRY, LAST_RETRY = 2, 900  # after the engine failed
UNWATCHED_RESCAN = 900
OFFLINE_CHECK = 30

Action = Callable[[], None]


class Daily(BaseTrigger):  # type: ignore[misc]
    """Fires once a day by the local clock, also on days when that skips or repeats the time.

    The C library does the conversion. It takes any value of TZ, whereas APScheduler refuses all but zone names.
    """

    def __init__(self, at: TimeOfDay) -> None:
        self.at = at

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime:
        after = (previous_fire_time or now).timestamp()
        local = datetime.combine(datetime.fromtimestamp(after), self.at)
        while local.timestamp() <= after:
            local += timedelta(days=1)
        return datetime.fromtimestamp(local.timestamp(), UTC)


class Daemon:
    """Turns file events, timers and signals into orders for the engine's child process.

    Other threads only post actions, which the main thread runs.
    """

    def __init__(
        self, config: Config, reload: Callable[[], Config], on_config: Callable[[Config], None] = lambda _: None
    ) -> None:
        """`on_config` is called at the start, and at each reload."""
        self._config, self._reload_config, self._on_config = config, reload, on_config
        self._db = control.open_for_work(config.state_dir)
        self._actions: queue.SimpleQueue[Action] = queue.SimpleQueue()
        self._timers: dict[Action, float] = {}
        self._scheduler = BackgroundScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None, "coalesce": True})
        self._watcher: Watcher | None = None
        self._child: Child | None = None
        self._hints: set[Hint] = set()
        self._mounts: list[bytes] = []
        self._offline: list[str | None] = []
        self._retry = FIRST_RETRY
        self._has_worked = False

    def run(self) -> None:
        for number in (signal.SIGTERM, signal.SIGINT):  # at once, even while a large tree is being walked
            signal.signal(number, lambda *_: sys.exit())
        signal.signal(signal.SIGHUP, lambda *_: self._post(self._reload))
        signals.wake_main_thread()
        try:
            held = control.daemon_lock(self._config.state_dir).acquire(timeout=1)
        except Timeout:
            raise FacetagdError(
                f"A daemon is already running on {self._config.state_dir}. Stop it, or give this one another state_dir."
            ) from None
        with held:
            try:
                self._start()
                while True:
                    try:
                        self._run_next()
                    except sqlite3.OperationalError as error:  # a full disk, which may not last
                        self._failed(FacetagdError(f"The state cannot be saved: {error}. Free some space."))
            finally:
                systemd.notify("STOPPING=1")
                self._end_child()
                self._publish_status(None)

    def _start(self) -> None:
        notices.clear_daemon_notices(self._db)
        self._on_config(self._config)
        threading.Thread(target=mounts.follow, args=[partial(self._post, self._mounts_changed)], daemon=True).start()
        self._scheduler.start()
        self._schedule()
        systemd.notify("READY=1")  # setting the watches of a large library takes a while
        self._heartbeat()
        self._watch(recluster=True)  # the machine may have been off at the scheduled time
        self._config_touched()  # or it may have been, before its watch was set
        log.info("Watching %s", ", ".join(map(str, self._config.roots)))

    def _post(self, action: Action) -> None:
        self._actions.put(action)

    def _soon(self, action: Action, delay: float) -> None:
        """Run an action after `delay` seconds, unless it already has a timer."""
        self._timers.setdefault(action, time.monotonic() + delay)

    def _run_next(self) -> None:
        """Run a timer that is due, or else wait for a posted action until the next one is."""
        action, due = min(self._timers.items(), key=lambda timer: timer[1], default=(None, 0))
        if action and due <= time.monotonic():
            del self._timers[action]
            action()
            return
        try:
            posted = self._actions.get(timeout=max(due - time.monotonic(), 0) if action else None)
        except queue.Empty:
            return
        posted()

    def _heartbeat(self) -> None:
        if interval := systemd.heartbeat_interval():
            systemd.notify("WATCHDOG=1")
            self._soon(self._heartbeat, interval)

    def _schedule(self) -> None:
        schedule = self._config.schedule
        jobs = [(schedule.recluster, partial(self._order, recluster=True)), (schedule.rescan, self._watch)]
        if schedule.work_hours:
            jobs.append((schedule.work_hours[0], partial(self._order)))
        self._scheduler.remove_all_jobs()
        for at, action in jobs:
            self._scheduler.add_job(self._post, Daily(at), [action])

    def _watch(self, recluster: bool = False) -> None:
        """Set every watch anew, and rescan for what happened unseen."""
        config, library_trees = self._config, trees(self._config)
        if self._watcher:
            self._watcher.stop()
        self._mounts = mounts.around(library_trees)
        self._watcher = watcher = Watcher(library_trees.values(), lambda hint: self._post(partial(self._hinted, hint)))
        watcher.watch_path(control.wake_file(config.state_dir), partial(self._post, self._woken), content=True)
        for file in {config.file, config.file.resolve()} if config.file else ():
            watcher.watch_path(file, partial(self._post, self._config_touched), content=True)
        for root in library_trees:
            watcher.watch_path(root, partial(self._post, partial(self._soon, self._watch, GATHER)), content=False)
        watcher.watch_trees()
        notices.tell(self._db, Topic.WATCH, list(dict.fromkeys(watcher.problems)))
        if watcher.problems:
            self._soon(self._watch, UNWATCHED_RESCAN)
        self._order(rescan=True, recluster=recluster)

    def _mounts_changed(self) -> None:
        if mounts.around(trees(self._config)) != self._mounts:
            self._soon(self._watch, GATHER)

    def _hinted(self, hint: Hint) -> None:
        self._hints.add(hint)
        self._soon(self._order, GATHER)

    def _config_touched(self) -> None:
        self._timers.pop(self._reload, None)  # half a file could read as names taken back
        self._soon(self._reload, GATHER)

    def _woken(self) -> None:
        if recovery.is_marked(self._config.state_dir):  # a command met the damage first
            raise DamagedStateError.of(self._config.state_dir)
        self._timers.pop(self._restart, None)
        self._reload()

    def _reload(self) -> None:
        old = self._config
        try:
            new = self._reload_config()
            if new.state_dir != old.state_dir:
                raise UsageError(f"{new.file}: state_dir changes only with a restart. Restart facetagd.")
        except UsageError as error:
            notices.tell(self._db, Topic.RELOAD, [f"{error}\nThe last good config stays in force."])
            new = old
        else:
            notices.tell(self._db, Topic.RELOAD, [])
        self._config = new
        self._on_config(new)
        if new != old:
            log.info("Reloaded %s", new.file)
            self._schedule()
        if new.where != old.where:
            self._watch()
        self._order(reconsider=True)

    def _order(self, rescan: bool = False, recluster: bool = False, reconsider: bool = False) -> None:
        """Send the gathered hints to the engine, starting it if need be. Does nothing while a restart is pending."""
        if self._restart in self._timers:
            return
        self._timers.pop(self._end_child, None)
        if self._child is None:
            self._child = Child(lambda child, report: self._post(partial(self._reported, child, report)))
        rescan |= self._retry > FIRST_RETRY  # hints were lost with the engine that failed
        self._child.send(Order(self._config, frozenset(self._hints), rescan, recluster, reconsider))
        self._hints = set()

    def _restart(self) -> None:
        self._order(rescan=True)

    def _reported(self, child: Child, report: Report) -> None:
        if child is not self._child:
            return
        if report.error:
            self._failed(report.error)
        elif report.orders == child.orders:
            self._retry, self._has_worked = FIRST_RETRY, True
            self._soon(self._end_child, LINGER)
            if notices.on(self._db, Topic.DAEMON):
                notices.tell(self._db, Topic.DAEMON, [])
                self._order()
            if any(folder.offline for folder in photos.folders(self._db)):
                self._soon(self._check_offline, OFFLINE_CHECK)

    def _check_offline(self) -> None:
        """Poll the offline folders, since a network mount can come back with no event of any kind."""
        offline = [folder.path for folder in photos.folders(self._db) if folder.offline]
        state = [availability(path) for path in offline]
        if state != self._offline:
            self._offline = state
            self._watch()
        elif offline:
            self._soon(self._check_offline, OFFLINE_CHECK)

    def _failed(self, error: FacetagdError) -> None:
        """Report the engine's error, and restart it after a growing delay. A fatal error is raised."""
        self._end_child()
        if isinstance(error, DamagedStateError):
            raise error
        fatal = isinstance(error, ModelsError) and not self._has_worked
        if not fatal:
            log.error("%s", error)
        with suppress(OSError, sqlite3.OperationalError):  # the disk may be full
            notices.replace(self._db, Topic.DAEMON, [str(error)])
            notes.ENGINE_FAILURES.increment(self._db)
        self._publish_status("daemon")
        if fatal:
            raise error
        self._soon(self._restart, self._retry)
        self._retry = min(2 * self._retry, LAST_RETRY)

    def _publish_status(self, runner: Runner) -> None:
        with suppress(OSError, sqlite3.Error):
            text = as_text(status.read(self._db, self._config, runner), in_file=True)
            ReviewFolder.of(self._config).write_status(text)

    def _end_child(self) -> None:
        if self._child:
            self._child.stop()
            self._child = None
