"""Finding the faces that a file's regions are about. Importing this loads no heavy library."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from facetagd.domain import names
from facetagd.domain.geometry import SAME_FACE, Box, Frame

CLEARLY_BETTER = 0.15  # in overlap
THEIRS = ("named", "returned")


class Label(NamedTuple):
    """What a file says of a box.

    From other programs: `named`, `returned` (a name that we took back) and `blank`. From our own record:
    `ours`, `taken back` and `overruled` (another program's name gave way), or `cleared` and `vanished` if that befell
    our region.
    """

    verb: str
    name: str
    box: Box  # upright
    literal: Box | None = None  # as written, which for older programs is upright already


class Recorded(NamedTuple):
    """An entry of our record whose regions nobody has edited. tags/record.py explains the fields."""

    person: str
    box: Box  # upright
    stored_box: Box
    state: str
    decided: float
    renamed: float
    former: list[str]


class FileTags(NamedTuple):
    """All that one packet says."""

    lists: list[list[Label]]  # the more trusted first
    has_record: bool
    has_own_regions: bool  # other programs', which in a sidecar hide those of the photo
    picture: str  # that our record is about
    recorded: list[Recorded]
    frame: Frame  # in which its regions were read


EMBEDDED, SIDECAR = "embedded", "sidecar"  # what carries a packet
TagsInFile = tuple[str, Path, FileTags]  # with its carrier and its file


class PhotoMetadata(NamedTuple):
    """All that is read from a photo and its sidecars without decoding its pixels."""

    fingerprint: str
    frame: Frame
    taken: float | None  # by the camera's clock
    corrected_taken: float | None  # by the newest sidecar that corrects it
    description: bytes | None  # its caption, keywords and the like, as one XMP packet
    embedded_tags: FileTags | None  # None if the photo has no readable XMP
    sidecar_tags: dict[str, FileTags]  # by file name, the oldest first, without those that are empty or do not parse

    @property
    def all_tags(self) -> list[FileTags]:
        """The tags of every packet, the photo's own first."""
        own = [self.embedded_tags] if self.embedded_tags else []
        return [*own, *self.sidecar_tags.values()]

    @property
    def named_boxes(self) -> list[Box]:
        """The upright boxes of the regions that have a name."""
        return [label.box for tags in self.all_tags for labels in tags.lists for label in labels if label.name]


class RegionStatement(NamedTuple):
    face: int
    verb: str  # a label's, or `unclear`
    name: str


def place(lists: Iterable[Sequence[Label]], faces: Mapping[int, Box]) -> list[RegionStatement]:
    """The earlier lists are the more trusted: a later one renames no face, and moves no name."""
    statements: list[RegionStatement] = []
    for labels in lists:
        found = _place_list(labels, faces)
        named = [s for s in statements if s.verb in THEIRS]
        faces_taken, names_taken = {s.face for s in named}, {names.key(s.name) for s in named}
        for statement in found:
            is_taken = statement.face in faces_taken or names.key(statement.name) in names_taken
            if not is_taken or statement.verb not in (*THEIRS, "unclear"):
                statements.append(statement)
    return list(dict.fromkeys(statements))


def _place_list(labels: Sequence[Label], faces: Mapping[int, Box]) -> list[RegionStatement]:
    theirs = [label for label in labels if label.literal]
    stored = [best_face(label.box, faces) for label in theirs]
    upright = [best_face(label.literal, faces) for label in labels if label.literal]
    # One program wrote the whole list in one frame: the stored one, unless the upright one fits clearly better.
    lead = sum(overlap for overlap, _ in stored) - sum(overlap for overlap, _ in upright)
    found = []
    for label, first, second in zip(theirs, stored, upright, strict=True):
        face = (second if lead <= -CLEARLY_BETTER else first)[1]
        torn = abs(lead) < CLEARLY_BETTER and second[1] not in (None, first[1])
        if face := face or (second[1] if torn else None):
            found.append(RegionStatement(face, "unclear" if torn else label.verb, label.name))
    claimants = Counter(face for face, _ in {(s.face, names.key(s.name)) for s in found})
    found = [s._replace(verb="unclear") if claimants[s.face] > 1 else s for s in found]
    rest = [(best_face(label.box, faces)[1], label) for label in labels if not label.literal]
    return found + [RegionStatement(face, label.verb, label.name) for face, label in rest if face]


def best_face(box: Box, faces: Mapping[int, Box]) -> tuple[float, int | None]:
    overlap, face = max(((own.overlap(box), face) for face, own in faces.items()), default=(0, 0))
    return (overlap, face) if overlap >= SAME_FACE else (0, None)
