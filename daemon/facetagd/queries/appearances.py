"""Who is in which picture: each person, and each group that has no name."""

from collections.abc import Collection, Container
from typing import NamedTuple

import numpy as np

from facetagd.queries.selection import Who
from facetagd.recognition.index import Ints
from facetagd.store import conclusions, evidence, search
from facetagd.store.database import Database
from facetagd.store.search import Scope


class Appearances(NamedTuple):
    """The faces in a set of pictures, and the person or group of each. The arrays have one row for each face."""

    members: list[Who]
    faces: Ints
    pictures: Ints
    duplicate_of: Ints  # the same number for faces that are near duplicates or a RAW + JPEG pair
    quality: np.ndarray
    who: Ints  # a position in `members`, or -1

    def picture_counts(self) -> Ints:
        """How many different pictures each of `members` is in."""
        known, count = self.who >= 0, max(len(self.members), 1)
        distinct = np.unique(self.pictures[known] * count + self.who[known])
        return np.bincount(distinct % count, minlength=len(self.members))

    def portraits(self) -> Ints:
        """The id of the clearest face of each of `members`."""
        order = np.argsort(self.quality, kind="stable")
        best = np.zeros(len(self.members) + 1, np.int64)
        best[self.who[order]] = self.faces[order]
        return best[:-1]


def read(db: Database, pictures: Collection[int], suggested: bool = False) -> Appearances:
    """The appearances in these pictures. With `suggested`, a suggestion counts as a name.

    A face that is in a person's group without being matched is nobody's, as it is in the files.
    """
    named, positions = conclusions.named_groups(db), dict[tuple[str, bool], int]()
    blocks, rows = [np.empty((0, 5))], search.appearances(db, suggested)
    while block := rows.fetchmany(search.BLOCK):
        lines = []
        for face, picture, original, quality, person, group in block:
            if picture not in pictures:
                continue
            if person:
                position = positions.setdefault((person, False), len(positions))
            elif group and group not in named:
                position = positions.setdefault((group, True), len(positions))
            else:
                position = -1
            lines.append((face, picture, original, quality, position))
        blocks.append(np.array(lines).reshape(-1, 5))
    table = np.concatenate(blocks)
    faces, picture_ids, duplicate_of, _, who = table.T.astype(np.int64)
    return Appearances([Who(*key) for key in positions], faces, picture_ids, duplicate_of, table[:, 3], who)


def in_scope(db: Database, scope: Scope) -> Appearances:
    return read(db, search.analysed(db, scope))


def crops_of(db: Database, appearances: Appearances, names: Container[str]) -> dict[str, bytes]:
    """The clearest face of each of these people and groups, as a JPEG."""
    faces = zip((who.name for who in appearances.members), appearances.portraits().tolist(), strict=True)
    return {name: evidence.crop_of(db, face) for name, face in faces if name in names}
