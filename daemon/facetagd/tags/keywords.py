"""Names as keywords: in flat lists, and in the hierarchies that digiKam and Lightroom prefer."""

from facetagd import names
from facetagd.tags.rdf import Packet
from facetagd.tags.record import Record

SUBJECT, PERSON_IN_IMAGE = "dc:subject", "Iptc4xmpExt:PersonInImage"
TAGS_LIST, HIERARCHICAL_SUBJECT = "digiKam:TagsList", "lr:hierarchicalSubject"
SEPARATORS = {TAGS_LIST: "/", HIERARCHICAL_SUBJECT: "|"}
FIELDS = (SUBJECT, PERSON_IN_IMAGE, *SEPARATORS)


def add(packet: Packet, people: list[str], needed: frozenset[str], record: Record) -> None:
    """Hierarchies are extended where they exist, and made only where `needed`."""
    if not people:
        return
    paths = _paths(packet)
    for field in FIELDS:
        separator = SEPARATORS.get(field)
        if separator and field not in needed and field not in packet:
            continue
        if field not in packet:
            record.made.append(field)
        array = packet.make_array(field, "Seq" if field == TAGS_LIST else "Bag")
        if separator and not array.texts():  # readers take only the first list they find, so it must hold them all
            for text in dict.fromkeys(_joined(path, separator) for path in paths):
                array.add_text(text)
                record.copies.append((field, text))
        present = {names.key(text.split(separator)[-1] if separator else text) for text in array.texts()}
        for name in people:
            if names.key(_joined([name], separator) if separator else name) not in present:
                text = _joined(_path_of(name, paths), separator) if separator else name
                array.add_text(text)
                record.keywords.append((field, text))


def strip(packet: Packet, record: Record) -> None:
    for field in FIELDS:
        if not (array := packet.array(field)):
            continue
        for text in (text for where, text in record.keywords if where == field):
            array.remove_text(text)
        # Once another program has added to a hierarchy, it relies on the copies too.
        copies = [text for where, text in record.copies if where == field]
        if sorted(array.texts()) == sorted(copies):
            for text in copies:
                array.remove_text(text)
            if field in record.made:
                packet.remove(field)


def _paths(packet: Packet) -> list[list[str]]:
    """Every keyword that the packet has, as a path."""
    paths = [text.split(separator) for field, separator in SEPARATORS.items() for text in packet.texts(field)]
    covered = {part for path in paths for part in path}
    return paths + [[text] for text in packet.texts(SUBJECT) if text not in covered]


def _path_of(name: str, paths: list[list[str]]) -> list[str]:
    return next((path for path in paths if len(path) > 1 and names.key(path[-1]) == names.key(name)), ["People", name])


def _joined(path: list[str], separator: str) -> str:
    return separator.join(part.replace(separator, "-") for part in path)
