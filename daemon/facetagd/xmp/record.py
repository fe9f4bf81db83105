"""Our record: what we did to a packet. It is kept in our own namespace, because viewers rebuild the regions.

exiftool looks a property up by its bare name, in any namespace. So none of ours may be called like a common tag.
"""

import math
import re
from dataclasses import astuple, dataclass, field
from enum import StrEnum
from typing import Any

from facetagd.domain.geometry import Box
from facetagd.xmp.packet import NAMESPACES, Packet, Struct
from facetagd.xmp.regions import format_box, parse_box

VERSION = "2"  # a record with no version is from facetagd 0.2.0 or earlier
OURS = f"{{{NAMESPACES['facetagd']}}}"
PROPERTY = re.compile(r"\{[^{}]+\}[A-Za-z_][\w.-]*")


class EntryState(StrEnum):
    """Why a name is on a face, or why it no longer is. These words stand in the files."""

    CONFIRMED = "confirmed"
    MATCHED = "matched"
    # The rest say why a name was taken back.
    WITHDRAWN = "withdrawn"
    REJECTED = "rejected"
    IGNORED = "ignored"
    DOUBTED = "doubted"
    FORGOTTEN = "forgotten"


WRITTEN = (EntryState.CONFIRMED, EntryState.MATCHED)


@dataclass
class RecordEntry:
    """One name on one face, and what we did to the regions for it."""

    person: str  # the name. Once it is taken back, its hash; once the person is forgotten, nothing.
    box: Box  # in the stored frame
    state: str
    added: list[str] = field(default_factory=list)  # the schemas in which we added a region
    named: list[str] = field(default_factory=list)  # those in which we named another program's nameless region
    theirs: list[str] = field(default_factory=list)  # those in which another program had this name before
    # Another program's names and keywords that the owner overruled: the schema or property, and the text's hash.
    # The text itself is in the ledger.
    overruled: list[tuple[str, str]] = field(default_factory=list)
    introduced: bool = False  # the name was nowhere in the file before, so a keyword with it is a viewer's copy
    decided: float = 0  # when the owner last decided anything about the face
    renamed: float = 0  # when the person last changed their name
    former: list[str] = field(default_factory=list)  # the hashes of the names that they had
    claimed: bool = False  # only the config or a reference photo confirms it, and may stop doing so

    @property
    def is_written(self) -> bool:
        """Whether the name stands in the file, as opposed to having been taken back."""
        return self.state in WRITTEN


@dataclass
class Record:
    """All that we added to one packet or changed in it, which is enough to undo it exactly."""

    picture: str = ""  # the fingerprint of the picture that the entries are about
    entries: list[RecordEntry] = field(default_factory=list)
    made: list[str] = field(default_factory=list)  # the lists and structs that we made
    keywords: list[tuple[str, str]] = field(default_factory=list)  # property and value, for our names
    copies: list[tuple[str, str]] = field(default_factory=list)  # others' keywords, in a list that we made
    seeded: dict[str, str] = field(default_factory=dict)  # the digest of each property copied from the photo
    from_older: list[str] = field(default_factory=list)  # those of them that the photo has only in IPTC or EXIF
    version: str = VERSION

    @classmethod
    def read(cls, packet: Packet) -> "Record":
        """The record in a packet. If there is none, the result has no `picture`."""
        faces = packet.array("facetagd:Faces")
        return cls(
            packet.text("facetagd:Picture") or "",
            [entry for struct in (faces.structs() if faces else []) if (entry := _read_entry(struct))],
            packet.texts("facetagd:Made"),
            _pairs(packet.texts("facetagd:AddedTerms") + packet.texts("facetagd:Keywords")),
            _pairs(packet.texts("facetagd:Copies")),
            {name: digest for name, digest in _pairs(packet.texts("facetagd:Seeded")) if PROPERTY.fullmatch(name)},
            packet.texts("facetagd:SeededFromOlder"),
            packet.text("facetagd:RecordVersion") or "",
        )

    @property
    def names(self) -> list[str]:
        """The names that we have in the file now."""
        return [entry.person for entry in self.entries if entry.is_written]

    def write(self, packet: Packet) -> None:
        """Add the record to a packet that has none."""
        if self.version:
            packet.set_text("facetagd:RecordVersion", self.version)
        packet.set_text("facetagd:Picture", self.picture)
        for entry in self.entries:
            _write_entry(packet.make_array("facetagd:Faces").add_struct(), entry)
        lists = {
            "Made": self.made,
            "AddedTerms": [" ".join(pair) for pair in self.keywords],
            "Copies": [" ".join(pair) for pair in self.copies],
            "SeededFromOlder": self.from_older,
            "Seeded": [" ".join(pair) for pair in self.seeded.items()],
        }
        for name, texts in lists.items():
            for text in texts:
                packet.make_array(f"facetagd:{name}").add_text(text)

    def as_json(self) -> dict[str, Any]:
        """The record as the ledger keeps it. The seed is left out: without its file it cannot be told from an edit."""
        return {
            "picture": self.picture,
            "entries": [astuple(entry) for entry in self.entries],
            "made": [name for name in self.made if ":" in name],
            "keywords": self.keywords,
            "copies": self.copies,
            "version": self.version,
        }

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Record":
        entries = [RecordEntry(person, Box(*box), *rest) for person, box, *rest in fields["entries"]]
        version = fields.get("version", "")
        return cls(fields["picture"], entries, fields["made"], fields["keywords"], fields["copies"], version=version)

    @staticmethod
    def remove(packet: Packet) -> None:
        """Remove the record from a packet, and leave the regions and keywords that it lists."""
        for name in packet.names():
            if name.startswith(OURS):
                packet.remove(name)


def _write_entry(struct: Struct, entry: RecordEntry) -> None:
    fields = {
        "Person": entry.person,
        "Box": format_box(entry.box),
        "State": entry.state,
        "Added": " ".join(entry.added),
        "Named": " ".join(entry.named),
        "Theirs": " ".join(entry.theirs),
        "Overruled": ", ".join(" ".join(pair) for pair in entry.overruled),
        "Introduced": "True" if entry.introduced else "",
        "Decided": f"{entry.decided:.3f}" if entry.decided else "",
        "Renamed": f"{entry.renamed:.3f}" if entry.renamed else "",
        "Former": " ".join(entry.former),
        "Claimed": "True" if entry.claimed else "",
    }
    for name, text in fields.items():
        if text:
            struct.set_text(f"facetagd:{name}", text)


def _read_entry(struct: Struct) -> RecordEntry | None:
    def text(name: str) -> str:
        return struct.text(f"facetagd:{name}") or ""

    if not (box := parse_box(text("Box"))) or (text("State") in WRITTEN and not text("Person")):
        return None
    return RecordEntry(
        text("Person"),
        box,
        text("State"),
        added=text("Added").split(),
        named=text("Named").split(),
        theirs=text("Theirs").split(),
        overruled=_pairs([pair for pair in text("Overruled").split(", ") if pair]),
        introduced=text("Introduced") == "True",
        decided=_seconds(text("Decided")),
        renamed=_seconds(text("Renamed")),
        former=text("Former").split(),
        claimed=text("Claimed") == "True",
    )


def _seconds(text: str) -> float:
    try:
        return float(text) if math.isfinite(float(text)) else 0
    except ValueError:
        return 0


def _pairs(texts: list[str]) -> list[tuple[str, str]]:
    """Split each text at its first space."""
    return [(name, value) for name, _, value in (text.partition(" ") for text in texts)]
