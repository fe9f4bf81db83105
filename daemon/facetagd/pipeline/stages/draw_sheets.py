"""Keeping the contact sheets in step with the groups."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from facetagd.pipeline.status_file import reporting_failure
from facetagd.queries import overview
from facetagd.recognition.embedding_table import EmbeddingTable
from facetagd.recognition.sampling import for_sheet
from facetagd.render import contact_sheet
from facetagd.store import conclusions, evidence, notes, notices
from facetagd.store.conclusions import Group
from facetagd.store.database import Database
from facetagd.store.notices import Topic
from facetagd.store.review_folder import STATUS, ReviewFolder

MOST = 500  # for unnamed groups, the largest first


class SheetDrawer:
    """Draws and removes contact sheets to match the groups. It is due after each recognition pass."""

    def __init__(self, db: Database, folder: ReviewFolder, embeddings: Callable[[], EmbeddingTable]) -> None:
        self._db, self._folder, self._embeddings = db, folder, embeddings
        self.is_due = False

    def request(self) -> None:
        self.is_due = True

    def run(self) -> None:
        self.is_due = False
        with reporting_failure(self._db, self._folder):
            _refresh(self._db, self._folder, self._embeddings)
            notices.tell(self._db, Topic.REVIEW, [])


def _refresh(db: Database, folder: ReviewFolder, embeddings: Callable[[], EmbeddingTable]) -> None:
    if notes.SHEETS_VERSION.get(db) == overview.version(db, folder):
        return
    groups = [group for group in conclusions.visible_groups(db) if len(group.faces) > 1]
    groups = [group for group in groups if group.person] + [group for group in groups if not group.person][:MOST]
    present = folder.sheets()
    _leave_old_folder(db, folder)
    for stale in present - {group.id for group in groups}:
        folder.remove_sheet(stale)
    for group in groups:
        shown, size = conclusions.shown(db, group.id)
        # The owner may name a sheet days after looking at it, so it changes only when it must.
        if not set(shown) <= set(group.faces) or len(group.faces) >= 2 * size:
            shown, size = _choose(embeddings(), group, shown), len(group.faces)
        elif group.id in present:
            continue
        folder.remove_sheet(group.id)  # it must never show other faces than are recorded, even after a crash
        conclusions.set_shown(db, group.id, shown, size)
        folder.write(
            folder.sheet(group.id),
            contact_sheet.draw(group.id, [evidence.label_time_and_crop(db, face) for face in shown], folder.signature),
        )
    notes.SHEETS_VERSION.set(db, overview.version(db, folder))


def _leave_old_folder(db: Database, folder: ReviewFolder) -> None:
    """Clear the previous review folder, where sheets would go stale and out of the reach of `forget`."""
    if (path := notes.SHEETS_DIR.get(db)) and os.path.realpath(path) != os.path.realpath(folder.path):
        old = ReviewFolder(Path(path), None, db.folder)
        for group in old.sheets():
            old.remove_sheet(group)
        with suppress(OSError):
            (old.path / STATUS).unlink()
    notes.SHEETS_DIR.set(db, str(folder.path))


def _choose(faces: EmbeddingTable, group: Group, shown: list[int]) -> list[int]:
    """The faces for a group's sheet. Up to two thirds of its places go to faces that it already shows."""
    rows, places = faces.rows(group.faces), {face: place for place, face in enumerate(group.faces)}
    kept = [places[face] for face in shown if face in places][: contact_sheet.FACES * 2 // 3]
    chosen = for_sheet(faces.vectors[rows], faces.quality[rows], faces.taken[rows], contact_sheet.FACES, kept)
    return [group.faces[position] for position in chosen]
