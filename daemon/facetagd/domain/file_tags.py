"""What a photo's files say of it, and matching their regions to its faces. Importing this loads no heavy library."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from facetagd.domain import names
from facetagd.domain.geometry import SAME_FACE, Box, Frame

CLEARLY_BETTER = 0.15  # the lead in summed overlap that decides in which frame a list of regions was written


class RegionVerb(StrEnum):
    """What a file says of a face region. These words stand in the database."""

    # Of other programs' regions:
    NAMED = "named"
    RETURNED = "returned"  # it has a name that we took back
    BLANK = "blank"  # it has no name
    UNCLEAR = "unclear"  # it may be about another face, or the face has several names
    # From our own record:
    OURS = "ours"
    TAKEN_BACK = "taken back"
    OVERRULED = "overruled"  # another program's name gave way
    CLEARED = "cleared"  # someone removed the name from our region
    VANISHED = "vanished"  # someone removed our region


THEIRS = (RegionVerb.NAMED, RegionVerb.RETURNED)  # another program has put a name on the region


class Label(NamedTuple):
    """What a file says of one box."""

    verb: str  # a RegionVerb
    name: str
    box: Box  # upright
    literal: Box | None = None  # another program's box as written, which for older programs is upright already


class Recorded(NamedTuple):
    """An entry of our record whose regions nobody has edited. xmp/record.py explains the fields."""

    person: str
    box: Box  # upright
    stored_box: Box
    state: str
    decided: float
    renamed: float
    former: list[str]
    claimed: bool


class FileTags(NamedTuple):
    """What one XMP packet says about who is in the photo."""

    lists: list[list[Label]]  # our record's, and then one for each schema of regions, the more trusted first
    has_record: bool  # whether it holds our record
    has_own_regions: bool  # whether it has other programs' regions, which in a sidecar hide those of the photo
    picture: str  # the fingerprint that our record is about, or empty
    recorded: list[Recorded]
    frame: Frame  # in which its regions were read


EMBEDDED, SIDECAR = "embedded", "sidecar"  # what carries a packet
TagsInFile = tuple[str, Path, FileTags]  # the carrier, the file, and what its packet says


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
    """A label that has been matched to a detected face, which is given by its id."""

    face: int
    verb: str  # a RegionVerb
    name: str


def place(lists: Iterable[Sequence[Label]], faces: Mapping[int, Box]) -> list[RegionStatement]:
    """Match lists of labels to the faces, which are upright boxes by id.

    The earlier lists are the more trusted: a later one renames no face, and moves no name to another face.
    """
    statements: list[RegionStatement] = []
    for labels in lists:
        found = _place_list(labels, faces)
        named = [s for s in statements if s.verb in THEIRS]
        faces_taken, names_taken = {s.face for s in named}, {names.key(s.name) for s in named}
        for statement in found:
            is_taken = statement.face in faces_taken or names.key(statement.name) in names_taken
            if not is_taken or statement.verb not in (*THEIRS, RegionVerb.UNCLEAR):
                statements.append(statement)
    return list(dict.fromkeys(statements))


def _place_list(labels: Sequence[Label], faces: Mapping[int, Box]) -> list[RegionStatement]:
    """Match one list. A label is unclear if its face depends on the frame, or if the face gets several names."""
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
            found.append(RegionStatement(face, RegionVerb.UNCLEAR if torn else label.verb, label.name))
    claimants = Counter(face for face, _ in {(s.face, names.key(s.name)) for s in found})
    found = [s._replace(verb=RegionVerb.UNCLEAR) if claimants[s.face] > 1 else s for s in found]
    rest = [(best_face(label.box, faces)[1], label) for label in labels if not label.literal]
    return found + [RegionStatement(face, label.verb, label.name) for face, label in rest if face]


def best_face(box: Box, faces: Mapping[int, Box]) -> tuple[float, int | None]:
    """The overlap and the id of the face that a box overlaps most, or (0, None) if it is on no face."""
    overlap, face = max(((own.overlap(box), face) for face, own in faces.items()), default=(0, 0))
    return (overlap, face) if overlap >= SAME_FACE else (0, None)
