"""How things stand, as `status --json` prints it."""

from typing import Any

from facetagd.config.schema import Config
from facetagd.domain.viewers import VIEWERS
from facetagd.queries import activity, overview
from facetagd.queries.activity import Runner
from facetagd.store import conclusions, counts, leftovers, notes, notices, page_link, photos, retagging
from facetagd.store.database import Database
from facetagd.store.notices import Topic

Status = dict[str, Any]


def read(db: Database, config: Config, runner: Runner = None) -> Status:
    """The library's counts, problems and activity. `runner` says which process runs the stages, if any."""
    totals, passed_over = overview.read(db, config), counts.passed_over_by_suffix(db)
    places, pending = totals.pop("places"), counts.pending_photos(db)
    status = {
        **totals,
        "photos": max(totals["photos"], pending),
        "pending": pending,
        "people": len(totals["people"]),
        "analysed": notes.PICTURES_ANALYSED.get(db),
        "written": notes.FILES_WRITTEN.get(db),
        "offline": [{"path": str(f.path), "reason": f.offline} for f in photos.folders(db) if f.offline],
        "outdated": outdated_files(db),
        "notices": notices.on(db, *Topic),
        "passed_over": sum(passed_over.values()),
        "passed_over_by_suffix": passed_over,
        # For each viewer, the photos whose names stand only where it does not look
        "not_shown": {
            viewer: sum(count for where, count in places.items() if not set(where.split()) & set(VIEWERS[viewer].reads))
            for viewer in config.viewers
        },
        "untagged": notes.IS_UNTAGGED.get(db),
        "scanned": bool(photos.folders(db)),
        "dry_run": config.write.dry_run,
        "config": config.file and str(config.file),
        "state_dir": str(config.state_dir),
        "sheets_dir": str(config.sheets_dir),
        "running": runner == "daemon",
        "page": page_link.current(db, config) if runner == "daemon" else None,
        "page_on_lan": bool(config.review.listen and not config.review.listen.is_local),
    }
    return status | activity.describe(db, config, runner, status)


def outdated_files(db: Database) -> list[dict[str, str]]:
    """The files that may still say what was taken back, since they could not be reached."""
    outdated = retagging.outdated(db)
    outdated += [(path, f"{path}: {reason}") for path, reason in leftovers.outdated(db)]
    return [{"path": path, "reason": reason} for path, reason in outdated]


def read_to_show(db: Database, config: Config, runner: Runner) -> Status:
    """As `read`. The owner then counts as having seen whom the doubtful faces in it are taken for."""
    status = read(db, config, runner)
    conclusions.note_listed(db, [face["id"] for face in status["doubts"]])
    return status


def work_done(db: Database) -> tuple[int, int]:
    """How many pictures were ever analysed, and how many files written."""
    return notes.PICTURES_ANALYSED.get(db), notes.FILES_WRITTEN.get(db)
