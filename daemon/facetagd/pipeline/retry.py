"""Reading photos again that failed."""

from collections.abc import Sequence
from pathlib import Path

from facetagd.errors import UsageError
from facetagd.store import photo_queue
from facetagd.store.database import Database


def queue_failed(db: Database, paths: Sequence[Path] = ()) -> int:
    """Queue the failed photos at or below these paths, or else all of them. Returns how many."""
    failed, places = photo_queue.failed(db), [path.expanduser().resolve() for path in paths]
    for typed, place in zip(paths, places, strict=True):
        if not any(photo.path.is_relative_to(place) for photo in failed):
            raise UsageError(f"No photo at {typed} has failed. `facetagd status` lists those that have.")
    chosen = [photo for photo in failed if not places or any(map(photo.path.is_relative_to, places))]
    photo_queue.read_again(db, chosen)
    return len(chosen)
