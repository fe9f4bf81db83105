"""Watching folders with inotify. Events are only hints of where to scan, so nothing depends on getting them all."""

import errno
import logging
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from watchdog import events
from watchdog.observers.api import BaseObserver
from watchdog.observers.inotify import InotifyEmitter, InotifyWatchGroup

from facetagd.fs.files import TEMPORARY
from facetagd.media.listing import Tree
from facetagd.media.registry import SUFFIXES

log = logging.getLogger(__name__)

# Opening and reading are left out, or our own reads would wake us.
KINDS: list[type[events.FileSystemEvent]] = [
    *(events.FileCreatedEvent, events.FileModifiedEvent, events.FileAttribEvent, events.FileClosedEvent),
    *(events.FileMovedEvent, events.FileDeletedEvent, events.EventsLostEvent),
    *(events.DirCreatedEvent, events.DirAttribEvent, events.DirMovedEvent, events.DirDeletedEvent),
]


class Hint(NamedTuple):
    """A directory in which something has changed, and which should be scanned."""

    directory: str  # absolute
    deep: bool  # its subdirectories too


class Watcher:
    """Watches trees for photos, and single paths for any change. The callbacks run in another thread."""

    def __init__(self, trees: Iterable[Tree], on_hint: Callable[[Hint], None]) -> None:
        self._trees = {str(tree.root): tree for tree in trees}
        self._on_hint = on_hint
        self._observer = BaseObserver(_emitter_for(self._trees))
        self._observer.start()
        self.problems: list[str] = []

    def watch_trees(self) -> None:
        """Start watching every tree. A limit of inotify that is reached is reported in `problems`."""
        for root in self._trees:
            self._schedule(root, self._photo_event, recursive=True)

    def watch_path(self, path: Path, on_change: Callable[[], None], content: bool) -> None:
        """Call `on_change` when a path is created, deleted or moved, and with `content` on any other change too.

        The watch is on the nearest existing folder above it, so the path may be replaced, moved away or not exist yet.
        """
        path_and_parents = {str(part) for part in (path, *path.parents)}

        def on_event(event: events.FileSystemEvent) -> None:
            moves = event.event_type in ("created", "deleted", "moved")
            if path_and_parents & {event.src_path, event.dest_path} and (moves or content):
                on_change()

        if parent := next((parent for parent in path.parents if os.path.isdir(parent)), None):
            self._schedule(str(parent), on_event, recursive=False)

    def stop(self) -> None:
        self._observer.stop()
        self._observer.join()

    def _schedule(self, path: str, on_event: Callable[[events.FileSystemEvent], None], recursive: bool) -> None:
        try:
            self._observer.schedule(_EventHandler(on_event), path, recursive=recursive, event_filter=KINDS)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EMFILE):  # other errors mean offline, which the scan reports
                limit = "watches=524288" if error.errno == errno.ENOSPC else "instances=1024"
                self.problems.append(
                    f"{path} cannot be watched, because a limit of inotify is reached, so changes are noticed late. "
                    f"Raise it with: sysctl fs.inotify.max_user_{limit}"
                )

    def _photo_event(self, event: events.FileSystemEvent) -> None:
        source, destination = os.fsdecode(event.src_path), os.fsdecode(event.dest_path)
        if os.path.basename(source).startswith(TEMPORARY):  # our own write
            return
        for path in filter(None, (source, destination)):
            if event.is_directory or isinstance(event, events.EventsLostEvent):
                hint = Hint(path, deep=True)
            elif (suffix := path.rpartition(".")[2].lower()) in SUFFIXES or suffix == "xmp":
                hint = Hint(os.path.dirname(path), deep=False)
            else:
                continue
            if any(tree.directory_of(hint.directory) is not None for tree in self._trees.values()):
                self._on_hint(hint)


class _EventHandler(events.FileSystemEventHandler):
    def __init__(self, on_event: Callable[[events.FileSystemEvent], None]) -> None:
        self._on_event = on_event

    def dispatch(self, event: events.FileSystemEvent) -> None:
        try:
            self._on_event(event)
        except Exception:  # it would end the observer's thread
            log.exception("An event for %s was lost", event.src_path)


def _emitter_for(trees: dict[str, Tree]) -> type[InotifyEmitter]:
    """Return a watchdog emitter class that watches only the directories that belong to the trees.

    watchdog's own would also watch what is excluded. Synology's @eaDir has a folder for each photo, and a watch on each
    would pass the system's limit.
    """

    class PrunedGroup(InotifyWatchGroup):
        def _add_all_callbacks(self, path: bytes) -> None:
            if not self.is_recursive:
                self._add_callback(path)
                return
            tree = trees[os.fsdecode(self.path)]
            if path == self.path:
                self._add_callback(path)  # raises if it is missing
            start = tree.directory_of(os.fsdecode(path))
            if start is None:
                return
            for directory, error in tree.read_each(lambda _: None, start):
                if error is None:
                    self._add_callback(os.fsencode(tree.root / directory))

    class PrunedEmitter(InotifyEmitter):
        def on_thread_start(self) -> None:
            mask = self.get_event_mask_from_filter()
            self._inotify = PrunedGroup(self._inotify_fd, os.fsencode(self.watch.path), mask, self.watch.is_recursive)

    return PrunedEmitter
