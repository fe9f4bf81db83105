"""The input of a merge: what a photo's XMP should say, and what the ledger knows of earlier writes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from facetagd.domain import names
from facetagd.domain.geometry import Box, Frame
from facetagd.xmp.record import WRITTEN, Record


class Tag(NamedTuple):
    """A name that belongs on a face, or the reason why it does not."""

    name: str
    box: Box  # upright
    state: str  # an EntryState
    decided: float = 0  # when the owner last decided anything about the face
    renamed: float = 0  # when the person last changed their name
    former: frozenset[str] = frozenset()  # the hashes of the person's earlier names
    aliases: frozenset[str] = frozenset()  # the hashes of other spellings, which another program may go on using
    # Which of other programs' names on this face give way:
    overrules: bool = False  # for a name, any other; for a rejection, this one
    replaces: frozenset[str] = frozenset()  # the hashes of the names that a rename or a merge replaced
    only_to_overrule: bool = False  # written only in place of an overruled name, as the person was merely imported
    claimed: bool = False  # only the config or a reference photo confirms it

    @property
    def is_written(self) -> bool:
        """Whether the name is to stand in the file, as opposed to being kept out of it."""
        return self.state in WRITTEN

    @property
    def digest(self) -> str:
        """The hash of the name. Someone whom we know only by a hash has no name, and that hash as their one alias."""
        return names.name_hash(self.name) if self.name else min(self.aliases, default="")


@dataclass(frozen=True)
class History:
    """What the ledger knows of one file."""

    last_record: Record | None = None  # what we last wrote to it
    other_records: tuple[Record, ...] = ()  # all that we wrote for its picture, to any file. The latest is first.
    originals: Mapping[str, str] = field(default_factory=dict)  # other programs' texts that we overruled, by hash


@dataclass(frozen=True)
class Wanted:
    """All that one photo's files should say, with what is needed to merge it in."""

    picture: str  # its fingerprint
    frame: Frame
    tags: tuple[Tag, ...]
    description: bytes | None = None  # to copy into its sidecars: see seed.py
    needed: frozenset[str] = frozenset()  # the optional properties that a chosen viewer needs
    history: History = field(default_factory=History)
    edited_from: frozenset[str] = frozenset()  # the pictures of which this one is an edit
    allowed_hashes: frozenset[str] | None = None  # once someone is forgotten, no other hash may stay in a record

    @property
    def has_names(self) -> bool:
        """Whether there is a name to write, apart from those that only replace another program's."""
        return any(tag.is_written and not tag.only_to_overrule for tag in self.tags)

    @property
    def may_overrule(self) -> bool:
        """Whether any tag could make another program's name give way."""
        return any(tag.overrules or tag.replaces for tag in self.tags)

    def finds_fault_with(self, record: Record, untagging: bool) -> bool:
        """Whether a file with this record holds something that was taken back. When `untagging`, any record does."""
        if untagging:
            return bool(record.picture)
        hashes = {entry.person for entry in record.entries if entry.person and not entry.is_written}
        has_stray_hash = self.allowed_hashes is not None and not hashes <= self.allowed_hashes
        return has_stray_hash or not set(record.names) <= {tag.name for tag in self.tags if tag.is_written}
