"""Warnings that `status` shows for as long as their cause lasts."""

import logging
from enum import StrEnum

from facetagd.logs import IN_STATUS
from facetagd.store import notes
from facetagd.store.database import Database

log = logging.getLogger(__name__)


class Topic(StrEnum):
    """Each part of the program owns one topic, and replaces all of its notices at once."""

    CLUSTERING = "clustering"
    CONFIG = "config"
    DAEMON = "daemon"
    FOLDERS = "folders"
    JOURNAL = "journal"
    PAGE = "page"
    RECLUSTER = "recluster"
    REFERENCES = "references"
    RELOAD = "reload"
    REVIEW = "review"
    SETTINGS = "settings"
    WATCH = "watch"


def on(db: Database, *topics: Topic) -> list[str]:
    """The current notices on these topics."""
    return [text for topic in topics for text in _note(topic).get(db)]


def tell(db: Database, topic: Topic, texts: list[str]) -> None:
    """Replace the notices on a topic, and log the new ones."""
    known = on(db, topic)
    for text in texts:
        if text not in known:
            log.warning("%s", text, extra=IN_STATUS)
    replace(db, topic, texts)


def replace(db: Database, topic: Topic, texts: list[str]) -> None:
    """Replace the notices on a topic, without logging them."""
    _note(topic).set(db, texts)


def clear_daemon_notices(db: Database) -> None:
    """Drop what only held for the daemon that ran last."""
    for topic in (Topic.DAEMON, Topic.RELOAD, Topic.WATCH, Topic.PAGE):
        replace(db, topic, [])
    notes.PAGE_ADDRESS.reset(db)


def _note(topic: Topic) -> notes.Note[list[str]]:
    return notes.Note(f"notices:{topic}", [])
