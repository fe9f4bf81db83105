"""The faces that each view of the page shows. All of it comes from the database, so no photo's disk is woken."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from facetagd.domain.face import FaceState
from facetagd.store import conclusions, decisions, face_pages, notes
from facetagd.store.database import Database
from facetagd.store.face_pages import Tile, Window

OF_A_GROUP, OF_A_PAIR, TO_COMPARE = 30, 12, 4  # faces
CANDIDATES = 600  # of a large group, among which its faces are chosen


class MergeQuestion(NamedTuple):
    """Faces of two groups, shown side by side to ask whether they are one person."""

    name: str | None  # of the first group
    first: list[Tile]
    second: list[Tile]


class TileSource:
    """Chooses the faces for the page's views.

    Leaves out what was decided after the last conclusions, so that nobody is asked the same thing twice.
    """

    def __init__(self, db: Database, last_concluded_decision: int) -> None:
        rulings = decisions.rulings(db, notes.NAMESPACE.get(db), after=last_concluded_decision)
        self._db = db
        self._answered_faces = {ruling.face for ruling in rulings if ruling.face}
        self.answered_groups = conclusions.groups_of(db, self._answered_faces)

    def of_open_group(self, group: str, ignored: bool) -> list[Tile]:
        """A sample of a group's faces, or none if the group has been answered or has a name."""
        return self._of_group(group, OF_A_GROUP, ignored) if self._is_open(group) else []

    def of_person(self, person: str, size: int, skip: int) -> list[Tile]:
        return face_pages.of_person(self._db, person, Window(size, skip, self._answered_faces))

    def suggested_as(self, person: str, size: int, skip: int) -> list[Tile]:
        return face_pages.suggested_as(self._db, person, Window(size, skip, self._answered_faces))

    def in_no_group(self, state: FaceState, size: int, skip: int) -> list[Tile]:
        return face_pages.in_no_group(self._db, state, Window(size, skip, self._answered_faces))

    def to_compare_with(self, person: str, count: int = TO_COMPARE) -> list[Tile]:
        return face_pages.clearest_confirmed(self._db, person, count)

    def merge_questions(self, proposals: Sequence[tuple[str, str]]) -> Iterator[MergeQuestion]:
        """Those of the proposed pairs of groups that are still to be answered."""
        for one, other in proposals:
            name = conclusions.person_of_group(self._db, one)
            if self._is_open(other) and (name or self._is_open(one)):
                first = self.to_compare_with(name, OF_A_PAIR) if name else self._of_group(one, OF_A_PAIR)
                if first and (second := self._of_group(other, OF_A_PAIR)):
                    yield MergeQuestion(name, first, second)

    def _is_open(self, group: str) -> bool:
        return group not in self.answered_groups and not conclusions.person_of_group(self._db, group)

    def _of_group(self, group: str, count: int, ignored: bool = False) -> list[Tile]:
        """Faces that span the group's years and looks, so that someone else who is in it shows."""
        # The page runs in the resident process, which is spared numpy until somebody looks at a group.
        import numpy as np

        from facetagd.recognition.embedding_table import as_vectors
        from facetagd.recognition.sampling import for_sheet

        if not (rows := face_pages.sample_of_group(self._db, group, ignored, CANDIDATES)):
            return []
        ids, quality, taken, blobs = zip(*rows, strict=True)
        vectors = as_vectors(blobs, len(blobs[0]) // 4)
        chosen = for_sheet(vectors, np.array(quality), np.array(taken, float), count, ())
        return face_pages.tiles(self._db, [ids[position] for position in chosen])
