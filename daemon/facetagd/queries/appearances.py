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
    """The arrays have one line for each face."""

    members: list[Who]
    faces: Ints
    pictures: Ints
    shots: Ints
    quality: np.ndarray
    who: Ints  # a position in `members`, or -1

    def picture_counts(self) -> Ints:
        """By member."""
        known, count = self.who >= 0, max(len(self.members), 1)
        distinct = np.unique(self.pictures[known] * count + self.who[known])
        return np.bincount(distinct % count, minlength=len(self.members))

    def portraits(self) -> Ints:
        """By member, the id of their clearest face."""
        order = np.argsort(self.quality, kind="stable")
        best = np.zeros(len(self.members) + 1, np.int64)
        best[self.who[order]] = self.faces[order]
        return best[:-1]


def read(db: Database, pictures: Collection[int], suggested: bool = False) -> Appearances:
    """A face that is in a person's group without being matched is nobody's, as it is in the files."""
    named, numbers = conclusions.named_groups(db), dict[tuple[str, bool], int]()
    blocks, rows = [np.empty((0, 5))], search.appearances(db, suggested)
    while block := rows.fetchmany(search.BLOCK):
        lines = []
        for face, picture, shot, quality, person, group in block:
            if picture in pictures:
                key = (person, False) if person else (group, True) if group and group not in named else None
                lines.append((face, picture, shot, quality, numbers.setdefault(key, len(numbers)) if key else -1))
        blocks.append(np.array(lines).reshape(-1, 5))
    table = np.concatenate(blocks)
    faces, owners, shots, _, who = table.T.astype(np.int64)
    return Appearances([Who(*key) for key in numbers], faces, owners, shots, table[:, 3], who)


def in_scope(db: Database, scope: Scope) -> Appearances:
    return read(db, search.analysed(db, scope))


def crops_of(db: Database, appearances: Appearances, names: Container[str]) -> dict[str, bytes]:
    """The clearest face of each of these people and groups, as a JPEG."""
    faces = zip((who.name for who in appearances.members), appearances.portraits().tolist(), strict=True)
    return {name: evidence.crop_of(db, face) for name, face in faces if name in names}
