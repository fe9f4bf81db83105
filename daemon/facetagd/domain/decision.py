"""The kinds of decision, and where decisions come from. These words stand in the journal."""

from enum import StrEnum
from typing import NamedTuple


class Source(StrEnum):
    """Where a decision came from."""

    COMMAND = "command"
    PAGE = "page"
    CONFIG = "config"
    PEOPLE_DIR = "people_dir"
    VIEWER = "viewer"  # another program's tags
    RECORD = "record"  # our own record in a file, where the state folder is older or was lost


BY_HAND = (Source.COMMAND, Source.PAGE)
CLAIMING = (Source.CONFIG, Source.PEOPLE_DIR)  # their decisions last for as long as the source states them


class Kind(StrEnum):
    """What a decision says."""

    # About faces
    CONFIRM = "confirm"
    REJECT = "reject"
    IGNORE = "ignore"
    STRANGER = "stranger"  # ignored as a person, and so in new photos too
    SPLIT = "split"  # these faces are someone else than those of the next decision, which is a REMAIN
    REMAIN = "remain"
    INHERIT = "inherit"  # a match that stood in a file
    WITHDRAW = "withdraw"  # a file's record says that what was decided of this face and person was taken back
    RECLAIM = "reclaim"  # a file's record says that what had overridden a claim about this face was taken back
    # These four send a face to review.
    VANISH = "vanish"  # its region has gone from the file
    UNCLEAR = "unclear"  # a region may mean another face or name
    RETURN = "return"  # another program wrote a name again that was taken back
    DISPUTE = "dispute"  # it was rejected as someone who has since been merged with its person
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
    """What a decision in force says of one face. With no face it is an `untag`, which is about all files."""

    decision: int
    kind: Kind  # from the database it is a plain string, as is `source`, so compare with ==
    source: Source
    person: str | None  # an id
    face: int | None


class NameChange(NamedTuple):
    """A step in the history of people: someone's first name, a rename, a merge or a forgetting."""

    decision: int
    time: float
    kind: Kind | None  # None for a first name
    person: str  # an id
    name: str | None
    target: str | None = None  # the id of the person who is kept in a merge
    is_alias: bool = False  # the config claims it, and the old spelling stays valid
    in_force: bool = True
