"""What we did to a packet, kept in our own namespace, because viewers rebuild the regions themselves."""

import re
from dataclasses import astuple, dataclass, field
from typing import Any

from facetagd.geometry import Box
from facetagd.tags.rdf import NAMESPACES, Packet, Struct
from facetagd.tags.regions import format_box, parse_box

WRITTEN = ("confirmed", "matched")
OURS = f"{{{NAMESPACES['facetagd']}}}"
PROPERTY = re.compile(r"\{[^{}]+\}[A-Za-z_][\w.-]*")


@dataclass
class Entry:
    person: str  # a name, or its veil once it is withdrawn or rejected
    box: Box  # in the stored frame
    state: str
    added: list[str] = field(default_factory=list)  # the schemas in which we added a region
    named: list[str] = field(default_factory=list)  # those in which we named another program's region
    theirs: list[str] = field(default_factory=list)  # those in which another program had this name before


@dataclass
class Record:
    picture: str = ""  # the fingerprint of the picture that the entries are about
    entries: list[Entry] = field(default_factory=list)
    made: list[str] = field(default_factory=list)  # the lists and structs that we made
    keywords: list[tuple[str, str]] = field(default_factory=list)  # property and value, for our names
    copies: list[tuple[str, str]] = field(default_factory=list)  # others' keywords, in a hierarchy that we made
    seeded: dict[str, str] = field(default_factory=dict)  # the digest of each property copied from the photo

    @classmethod
    def read(cls, packet: Packet) -> "Record":
        faces = packet.array("facetagd:Faces")
        return cls(
            packet.text("facetagd:Picture") or "",
            [entry for struct in (faces.structs() if faces else []) if (entry := _read_entry(struct))],
            packet.texts("facetagd:Made"),
            _read_pairs(packet, "facetagd:Keywords"),
            _read_pairs(packet, "facetagd:Copies"),
            {name: digest for name, digest in _read_pairs(packet, "facetagd:Seeded") if PROPERTY.fullmatch(name)},
        )

    @property
    def names(self) -> list[str]:
        return [entry.person for entry in self.entries if entry.state in WRITTEN]

    def write(self, packet: Packet) -> None:
        packet.set_text("facetagd:Picture", self.picture)
        for entry in self.entries:
            struct = packet.make_array("facetagd:Faces").add_struct()
            fields = {"Person": entry.person, "Box": format_box(entry.box), "State": entry.state}
            schemas = {"Added": entry.added, "Named": entry.named, "Theirs": entry.theirs}
            for name, text in (fields | {name: " ".join(keys) for name, keys in schemas.items()}).items():
                if text:
                    struct.set_text(f"facetagd:{name}", text)
        for text in self.made:
            packet.make_array("facetagd:Made").add_text(text)
        for name, pairs in (("Keywords", self.keywords), ("Copies", self.copies), ("Seeded", self.seeded.items())):
            for pair in pairs:
                packet.make_array(f"facetagd:{name}").add_text(" ".join(pair))

    def as_json(self) -> dict[str, Any]:
        """For the ledger. The seed is left out, since it cannot be told from an edit without its file."""
        return {
            "picture": self.picture,
            "entries": [astuple(entry) for entry in self.entries],
            "made": [m for m in self.made if ":" in m],
            "keywords": self.keywords,
            "copies": self.copies,
        }

    @classmethod
    def from_json(cls, fields: dict[str, Any] | None) -> "Record | None":
        if not fields:
            return None
        entries = [Entry(person, Box(*box), *rest) for person, box, *rest in fields["entries"]]
        return cls(fields["picture"], entries, fields["made"], fields["keywords"], fields["copies"])

    @staticmethod
    def remove(packet: Packet) -> None:
        for name in packet.names():
            if name.startswith(OURS):
                packet.remove(name)


def _read_entry(struct: Struct) -> Entry | None:
    person, box, state, *schemas = (
        struct.text(f"facetagd:{name}") or "" for name in ("Person", "Box", "State", "Added", "Named", "Theirs")
    )
    parsed = parse_box(box)
    return Entry(person, parsed, state, *(keys.split() for keys in schemas)) if parsed and person else None


def _read_pairs(packet: Packet, name: str) -> list[tuple[str, str]]:
    return [(field, value) for field, _, value in (text.partition(" ") for text in packet.texts(name))]
