"""What facetagd is doing, how long that will take, and whether all is well."""

from datetime import datetime
from typing import Any, Literal

from facetagd.config.schema import Config
from facetagd.store import notes, notices, photo_queue, scan_requests
from facetagd.store.database import Database
from facetagd.store.notices import Topic
from facetagd.wording import plural, roughly

Runner = Literal["daemon", "scan"] | None  # what runs the stages


def describe(db: Database, config: Config, runner: Runner, status: dict[str, Any]) -> dict[str, Any]:
    """The part of `status` that says what is being done, how many seconds remain, and what is wrong."""
    pending, rate = photo_queue.count_pending(db), notes.PHOTOS_A_SECOND.get(db)
    seconds_left = round(pending / rate) if pending and rate else None
    unhealthy = [f"{folder['path']} is offline: {folder['reason']}." for folder in status["offline"]]
    if runner == "daemon":
        unhealthy += notices.on(db, Topic.DAEMON, Topic.RELOAD, Topic.PAGE)
    else:
        unhealthy.append("The daemon is not running. Start it with `facetagd run`.")
    if pending and runner and not notices.on(db, Topic.DAEMON):
        doing = _analysing(db, config, pending, seconds_left)
    else:
        doing = _otherwise(db, runner, status)
    return {"doing": doing, "seconds_left": seconds_left, "unhealthy": unhealthy}


def _analysing(db: Database, config: Config, pending: int, left: int | None) -> str:
    hours, asked = config.schedule.work_hours, scan_requests.latest_open(db)
    rest = f"{plural(pending, 'photo')} to go" + (f", which is {roughly(left)} of work" if left is not None else "")
    if hours and not asked and not config.schedule.is_work_time(datetime.now().time()):
        return f"Waiting for the work hours, which begin at {hours[0]:%H:%M}: {rest}."
    return f"Looking for faces: {rest}."


def _otherwise(db: Database, runner: Runner, status: dict[str, Any]) -> str:
    if not runner:
        return "Not running. `facetagd run` watches for new photos, and `facetagd scan` makes one pass."
    if notices.on(db, Topic.DAEMON):
        return "Held up by an error. It will try again."
    if notes.IS_RECLUSTERING.get(db):
        return "Sorting the faces into groups."
    if status["to_tag"] and status["people"] and not status["offline"]:
        return "Writing names into the files."
    return "Watching for new photos." if runner == "daemon" else "Scanning."
