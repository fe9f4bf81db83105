"""The counts behind `status` and `people`. In a large library they take seconds, so the engine keeps them ready."""

from typing import Any

import xxhash

from facetagd.config.schema import Config
from facetagd.queries import lists
from facetagd.store import counts, notes, photo_queue
from facetagd.store.counts import Problem
from facetagd.store.database import Database
from facetagd.store.review_folder import ReviewFolder

Overview = dict[str, Any]
LISTED = 10  # of each kind, in text
LARGE = 10_000  # faces or photos


def read(db: Database, config: Config) -> Overview:
    """The cached counts if there are any, or else fresh ones."""
    cached: Overview | None = notes.OVERVIEW.get(db)
    return cached or _count(db, config)


def people(db: Database) -> list[lists.Line]:
    """The lines of `people`, from the cache if there is one."""
    cached: Overview | None = notes.OVERVIEW.get(db)
    return cached["people"] if cached else lists.people(db)


def refresh(db: Database, config: Config) -> None:
    """Count a large library again if anything has changed. A small one is counted whenever it is asked for."""
    if counts.rough_size(db) <= LARGE:
        notes.OVERVIEW.reset(db)
        notes.OVERVIEW_VERSION.reset(db)
    elif notes.OVERVIEW_VERSION.get(db) != (current := version(db, ReviewFolder.of(config))):
        notes.OVERVIEW.set(db, _count(db, config))
        notes.OVERVIEW_VERSION.set(db, current)


def version(db: Database, folder: ReviewFolder) -> str:
    """A hash that changes with anything that the counts or the contact sheets follow from."""
    work = [note.get(db) for note in (notes.PHOTOS_EXAMINED, notes.TAGGING_BATCHES, notes.WRITE_SETTINGS)]
    state = counts.version(db), work, photo_queue.count_pending(db), folder.path, sorted(folder.sheets())
    return xxhash.xxh3_64_hexdigest(repr(state).encode())


def _count(db: Database, config: Config) -> Overview:
    states = counts.faces_by_state(db)
    doubts, groups = list(lists.faces(db, only_doubtful=True)), lists.groups(db, ReviewFolder.of(config))
    return {
        **counts.of_photos(db),
        "faces": sum(states.values()),
        **{state.value: count for state, count in states.items()},
        "people": lists.people(db),
        "learned": [] if notes.IS_UNTAGGED.get(db) else counts.people_only_learned(db),
        "groups": len(groups),
        "groups_to_name": sum(not group["person"] and group["faces"] > 1 for group in groups),
        "unnamed_groups": [group for group in groups if group["sheet"] and not group["person"]][:LISTED],
        "failures": _photos_with(db, Problem.NOT_READ),
        "write_failures": _photos_with(db, Problem.NOT_WRITTEN),
        "sidecar_instead": _photos_with(db, Problem.NOT_EMBEDDED, LISTED),
        "doubtful": len(doubts),
        "doubts": [{key: face[key] for key in ("id", "path", "person", "doubt")} for face in doubts[:LISTED]],
        "places": counts.photos_by_places(db),
    }


def _photos_with(db: Database, problem: Problem, limit: int | None = None) -> list[dict[str, str]]:
    return [{"path": path, "reason": reason} for path, reason in counts.photos_with(db, problem, limit)]
