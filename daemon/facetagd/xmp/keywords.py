"""Writing and removing names as keywords: in flat lists, and in the hierarchies that digiKam and Lightroom prefer."""

import re
from collections.abc import Collection, Iterator, Sequence
from xml.sax.saxutils import escape

from facetagd.domain import names
from facetagd.xmp.packet import Packet
from facetagd.xmp.record import Record, RecordEntry

SUBJECT, PERSON_IN_IMAGE = "dc:subject", "Iptc4xmpExt:PersonInImage"
TAGS_LIST, HIERARCHICAL_SUBJECT = "digiKam:TagsList", "lr:hierarchicalSubject"
FIELDS = (SUBJECT, PERSON_IN_IMAGE, TAGS_LIST, HIERARCHICAL_SUBJECT)  # those that we write
# digiKam repeats every keyword in these, and in ACDSee's categories, which are XML within one text.
REPEATED_IN = ("MicrosoftPhoto:LastKeywordXMP", "mediapro:CatalogSets")
CATEGORIES = "acdsee:categories"
SEPARATORS = {TAGS_LIST: "/", HIERARCHICAL_SUBJECT: "|", REPEATED_IN[0]: "/", REPEATED_IN[1]: "|"}

Keyword = tuple[str, str]  # a property, and an item of it


def add(
    packet: Packet,
    people: list[str],
    needed: frozenset[str],
    record: Record,
    older: Sequence[str] = (),
    parents: dict[str, list[str]] | None = None,
) -> None:
    """Add the names to each keyword list, and to the record. A missing hierarchy is made only if it is `needed`.

    Readers take only the first list that they find, so a new one also gets all the keywords of the others, and
    the `older` ones from IPTC and EXIF. `parents` says where in a hierarchy a name belongs, if it is not there yet.
    """
    if not people:
        return
    paths = _paths(packet, older)
    for field in FIELDS:
        separator = SEPARATORS.get(field)
        if separator and field not in needed and field not in packet:
            continue
        if field not in packet:
            record.made.append(field)
        array = packet.make_array(field, "Seq" if field == TAGS_LIST else "Bag")
        if not array.texts():
            for text in dict.fromkeys(_hidden_by(field, paths, older)):
                array.add_text(text)
                record.copies.append((field, text))
        present = array.texts()
        for name in people:
            if not any(_ends_in(field, text, name) for text in present):
                text = _joined(_path_of(name, paths, parents or {}), separator) if separator else name
                array.add_text(text)
                record.keywords.append((field, text))


def strip(packet: Packet, record: Record, older: Sequence[str] = ()) -> None:
    """Remove the keywords that the record says we added.

    Other programs' keywords that we copied into a new list go too, unless one of them has since left the list that it
    was copied from.
    """
    for field, text in record.keywords:
        if field in FIELDS and (array := packet.array(field)):
            array.remove_text(text)
    for field in reversed(FIELDS):  # a hierarchy may have copied from dc:subject, and that from IPTC
        copies = [text for where, text in record.copies if where == field]
        array = packet.array(field)
        # Once another program has added to a list, it relies on the copies too.
        if not array or sorted(array.texts()) != sorted(copies):
            continue
        elsewhere = {names.key(text) for text in older}
        elsewhere |= {_leaf(other, text) for other in FIELDS if other != field for text in packet.texts(other)}
        if all(_leaf(field, text) in elsewhere or _leaf(field, text) in _dashed(elsewhere) for text in copies):
            for text in copies:
                array.remove_text(text)
            if field in record.made:
                packet.remove(field)


def named(packet: Packet, name: str) -> Iterator[Keyword]:
    """Every keyword that is this name, or is a path in a hierarchy that ends in it."""
    for field in (*FIELDS, *REPEATED_IN):
        yield from ((field, text) for text in packet.texts(field) if _ends_in(field, text, name))


def remove_name(packet: Packet, name: str, lasting: Collection[str]) -> list[Keyword]:
    """Take a name out of every list of keywords, whoever put it there. Returns what `put_back` needs.

    A list that is left empty goes, unless it is among the `lasting` ones.
    """
    removed = list(named(packet, name))
    for field, text in removed:
        if array := packet.array(field):
            array.remove_text(text)
        if not array or not (array.texts() or field in lasting):
            packet.remove(field)
    before = packet.text(CATEGORIES) or ""
    category = rf'<Category Assigned="1">{re.escape(escape(name))}</Category>'
    if (after := re.sub(category, "", before, flags=re.IGNORECASE)) != before:
        packet.set_text(CATEGORIES, after)
        removed.append((CATEGORIES, before))
    return removed


def put_back(packet: Packet, field: str, text: str) -> None:
    """Restore one keyword that `remove_name` took out."""
    if field == CATEGORIES:
        # The whole text was kept, so it goes back only if nobody has added a category since.
        if set(re.findall(">([^<]+)", packet.text(field) or "")) <= set(re.findall(">([^<]+)", text)):
            packet.set_text(field, text)
    elif field in (*FIELDS, *REPEATED_IN) and text not in packet.texts(field):
        packet.make_array(field, "Seq" if field == TAGS_LIST else "Bag").add_text(text)


def parents_of(found: Collection[Keyword]) -> list[str] | None:
    """The path above the first of these keywords that is in a hierarchy, such as ["People", "Family"]."""
    paths = (text.split(SEPARATORS[field]) for field, text in found if field in SEPARATORS)
    return next((path[:-1] for path in paths if len(path) > 1), None)


def was_introduced(packet: Packet, record: Record, entry: RecordEntry) -> bool:
    """Whether the name was new to the file when we wrote it. For a record of 0.2.0, that is inferred."""
    if record.version or entry.introduced or not entry.is_written or entry.theirs:
        return entry.introduced
    ours = {tuple(keyword) for keyword in record.keywords}
    if not {(SUBJECT, entry.person), (PERSON_IN_IMAGE, entry.person)} <= ours:
        return False
    # digiKam fills all of its lists at once. Had it had the name before, it would have been in dc:subject too.
    others = [field for field, text in named(packet, entry.person) if (field, text) not in ours]
    return not others or any(field in REPEATED_IN for field in others)


def _paths(packet: Packet, older: Sequence[str]) -> list[list[str]]:
    """Every keyword of the packet, as a path in a hierarchy. A flat keyword is a path of one part."""
    paths = [
        text.split(SEPARATORS[field]) for field in (TAGS_LIST, HIERARCHICAL_SUBJECT) for text in packet.texts(field)
    ]
    covered = {part for path in paths for part in path}
    return paths + [[text] for text in packet.texts(SUBJECT) or older if text not in covered]


def _hidden_by(field: str, paths: list[list[str]], older: Sequence[str]) -> Sequence[str]:
    """The keywords that readers would no longer see once this list exists, as they are spelled in it."""
    if separator := SEPARATORS.get(field):
        return [_joined(path, separator) for path in paths]
    return older if field == SUBJECT else []


def _path_of(name: str, paths: list[list[str]], parents: dict[str, list[str]]) -> list[str]:
    """Where a name goes in a hierarchy: where it already is, or under its `parents`, or under People."""
    existing = (path for path in paths if len(path) > 1 and names.key(path[-1]) == names.key(name))
    return next(existing, [*parents.get(name, ["People"]), name])


def _joined(path: list[str], separator: str) -> str:
    return separator.join(part.replace(separator, "-") for part in path)


def _dashed(keys: Collection[str]) -> set[str]:
    """The keys as they are spelled in a hierarchy, where a dash replaces the separator."""
    return {key.replace(separator, "-") for key in keys for separator in "/|"}


def _leaf(field: str, text: str) -> str:
    """The last part of a keyword's path, as a key for comparing names."""
    return names.key(text.split(SEPARATORS[field])[-1] if field in SEPARATORS else text)


def _ends_in(field: str, text: str, name: str) -> bool:
    return _leaf(field, text) == names.key(_joined([name], SEPARATORS[field]) if field in SEPARATORS else name)
