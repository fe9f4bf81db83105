"""Changing a name that another program wrote, because the owner has corrected, rejected or renamed it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from facetagd.domain import names
from facetagd.domain.geometry import SAME_FACE, Box
from facetagd.domain.viewers import IPTC
from facetagd.xmp import keywords
from facetagd.xmp.packet import Packet
from facetagd.xmp.record import EntryState
from facetagd.xmp.regions import SCHEMAS, on_face
from facetagd.xmp.wanted import Tag


@dataclass
class Overruled:
    """The names and keywords of another program that were removed from one face because of a tag."""

    tag: Tag
    texts: list[tuple[str, str]] = field(default_factory=list)  # each with its schema or property
    parents: list[str] | None = None  # of the old name, in a hierarchy of keywords

    @property
    def hashes(self) -> list[tuple[str, str]]:
        """The `texts` as our record keeps them: each schema or property, with the hash of its text."""
        return [(where, names.exact_hash(text)) for where, text in self.texts]


def clear_names(packet: Packet, tags: list[Tag], older: Sequence[str]) -> list[Overruled]:
    """Remove other programs' names that the tags overrule, with their keywords, and return what was removed.

    The regions stay, with no name. The tags' boxes are in the stored frame, and `older` are the photo's IPTC and EXIF
    keywords.
    """
    found: list[Overruled] = []
    for tag in sorted(tags, key=lambda tag: not tag.is_written):  # a face's new name goes before its rejections
        overruled = Overruled(tag)
        for schema in SCHEMAS:
            region = on_face(schema.regions(packet), tag.box)
            if region and region.name and gives_way(region.name, tag) and _is_nearest(region.overlap, tag, tags):
                overruled.texts.append((schema.key, region.struct.text(schema.name_field) or ""))
                region.set_name(None)
        if overruled.texts:
            found.append(overruled)
    in_use = {names.key(region.name or "") for schema in SCHEMAS for region in schema.regions(packet)}
    for overruled in found:
        for name in dict.fromkeys(names.tidy(text) for _, text in list(overruled.texts)):
            if names.key(name) not in in_use:
                removed = keywords.remove_name(packet, name, lasting=(*keywords.FIELDS, *keywords.REPEATED_IN))
                overruled.texts += removed + [(IPTC, text) for text in older if names.key(text) == names.key(name)]
                overruled.parents = overruled.parents or keywords.parents_of(removed)
    return found


def gives_way(name: str, tag: Tag) -> bool:
    """Whether another program's name on a face must give way to this tag."""
    digest = names.name_hash(name)
    is_same_person = names.key(name) == names.key(tag.name) or digest in tag.aliases
    if tag.is_written:
        return name != tag.name and (digest in tag.replaces or (tag.overrules and not is_same_person))
    return tag.state == EntryState.REJECTED and tag.overrules and (is_same_person or digest in tag.former)


def _is_nearest(overlap: Callable[[Box], float], tag: Tag, tags: list[Tag]) -> bool:
    """Whether a region overlaps this tag's face, and no other face more. That matters where faces are close."""
    return overlap(tag.box) >= max(SAME_FACE, *(overlap(other.box) for other in tags))
