"""The kinds of decision, and where decisions come from. These words stand in the journal."""

from enum import StrEnum
from typing import NamedTuple


class Source(StrEnum):
    COMMAND = "command"
    PAGE = "page"
    CONFIG = "config"
    PEOPLE_DIR = "people_dir"
    VIEWER = "viewer"  # another program's tags
    RECORD = "record"  # our own record in a file, where the state folder is older or was lost


BY_HAND = (Source.COMMAND, Source.PAGE)
CLAIMING = (Source.CONFIG, Source.PEOPLE_DIR)  # their decisions last for as long as the source states them


class Kind(StrEnum):
    # About faces
    CONFIRM = "confirm"
    REJECT = "reject"
    IGNORE = "ignore"
    STRANGER = "stranger"  # ignored as a person, and so in new photos too
    SPLIT = "split"  # these faces are someone else than those of the next decision, which is a REMAIN
    REMAIN = "remain"
    INHERIT = "inherit"  # a match that stood in a file
    WITHDRAW = "withdraw"  # a file's record says that what was decided of this face and person was taken back
    # These four send a face to review.
    VANISH = "vanish"
    UNCLEAR = "unclear"
    RETURN = "return"
    DISPUTE = "dispute"
    # About people
    RENAME = "rename"
    MERGE = "merge"
    FORGET = "forget"
    # About all files
    UNTAG = "untag"
    # About another decision
    UNDO = "undo"
    REDO = "redo"
    SUSPEND = "suspend"  # its claim has gone from its source
    RESUME = "resume"


ABOUT_DECISIONS = (Kind.UNDO, Kind.REDO, Kind.SUSPEND, Kind.RESUME)


class Ruling(NamedTuple):
    """What a decision in force says of one face, or with no face, of all files."""

    decision: int
    kind: str
    source: str
    person: str | None  # an id
    face: int | None


class NameChange(NamedTuple):
    """A step in the history of people: someone's first name, a rename, a merge or a forgetting."""

    decision: int
    time: float
    kind: str | None  # None for a first name
    person: str  # an id
    name: str | None
    target: str | None = None  # the id of the person who is kept in a merge
    is_alias: bool = False  # the config claims it, and the old spelling stays valid
    in_force: bool = True
