"""Names as IPTC keywords in a JPEG, for viewers that read nothing else. They are stored in a Photoshop resource."""

import hashlib
from collections.abc import Callable, Sequence

from facetagd.domain import names
from facetagd.errors import CannotEmbedError
from facetagd.media.containers import jpeg
from facetagd.xmp.carriers import in_jpeg

PHOTOSHOP = b"Photoshop 3.0\0"
RECORDS, DIGEST = b"8BIM\x04\x04", b"8BIM\x04\x25"
KEYWORD = b"\x1c\x02\x19"
UTF8 = b"\x1c\x01\x5a\x00\x03\x1b%G"
EMPTY = [UTF8, b"\x1c\x02\x00\x00\x02\x00\x04"]  # the character set and the version


def keywords(photo: bytes) -> list[str]:
    """Return a JPEG's IPTC keywords. Raises CannotEmbedError if its IPTC block cannot be parsed."""
    _, resources = _resources(photo)
    sets = _datasets(next((body for head, body in resources if head.startswith(RECORDS)), b""))
    return [decoded(data[5:]) for data in sets if data.startswith(KEYWORD)]


def with_keywords(photo: bytes, words: Sequence[str]) -> bytes:
    """Return the JPEG with these keywords added. Raises CannotEmbedError unless removing them gives it back."""

    def add(sets: list[bytes]) -> list[bytes]:
        sets = sets or EMPTY
        try:
            encoded = [word.encode("utf-8" if _is_utf8(sets) else "cp1252") for word in words]
        except UnicodeEncodeError:
            encoded = [word.encode() for word in words]
        place = max(
            (n + 1 for n, data in enumerate(sets) if data[:1] == KEYWORD[:1] and data[:3] <= KEYWORD), default=0
        )
        return [*sets[:place], *(KEYWORD + len(text).to_bytes(2) + text for text in encoded), *sets[place:]]

    new = _edited(photo, add) if words else photo
    if without_keywords(new, words) != photo:
        raise CannotEmbedError("its IPTC block could not be shown to stay the same")
    return new


def without_keywords(photo: bytes, words: Sequence[str]) -> bytes:
    """Return the photo without exactly these keywords. A file that is no JPEG comes back unchanged."""

    def remove(sets: list[bytes]) -> list[bytes]:
        rest = [data for data in sets if not (data.startswith(KEYWORD) and decoded(data[5:]) in words)]
        return [] if rest == EMPTY else rest

    return _edited(photo, remove) if words and photo.startswith(jpeg.START) else photo


def without_names(photo: bytes, unwanted: Sequence[str]) -> bytes:
    """Return the photo without the keywords that are these names in any spelling, whoever added them."""
    if not unwanted or not photo.startswith(jpeg.START):
        return photo
    keys = {names.key(name) for name in unwanted}
    return without_keywords(photo, [text for text in keywords(photo) if names.key(text) in keys])


def decoded(text: bytes) -> str:
    """Decode IPTC or EXIF text, which is UTF-8 or a Windows code page and rarely says which."""
    try:
        return text.decode()
    except UnicodeDecodeError:
        return text.decode("cp1252", "replace")


def _is_utf8(sets: list[bytes]) -> bool:
    return UTF8 in sets or any(not data[5:].isascii() and decoded(data[5:]).encode() == data[5:] for data in sets)


def _edited(photo: bytes, edit: Callable[[list[bytes]], list[bytes]]) -> bytes:
    """Return the JPEG with `edit` applied to its list of IPTC datasets."""
    place, resources = _resources(photo)
    if not any(head.startswith(RECORDS) for head, _ in resources):
        resources.append((RECORDS + bytes(2), b""))
    old = next(body for head, body in resources if head.startswith(RECORDS))
    new = b"".join(edit(_datasets(old)))
    # With a stale digest, Adobe's programs would take the IPTC block for newer than the XMP.
    changes = {(RECORDS, old): new, (DIGEST, _digest(old)): _digest(new)}
    resources = [(head, changes.get((head[:6], body), body)) for head, body in resources]
    packed = b"".join(
        head + len(body).to_bytes(4) + body + bytes(len(body) % 2)
        for head, body in resources
        if body or not head.startswith(RECORDS)
    )
    return in_jpeg.splice(photo, place, in_jpeg.segment(jpeg.APP13, PHOTOSHOP + packed) if packed else b"")


def _digest(records: bytes) -> bytes:
    return hashlib.md5(records, usedforsecurity=False).digest()


def _resources(photo: bytes) -> tuple[jpeg.Segment, list[tuple[bytes, bytes]]]:
    """Return the Photoshop segment, or the place for one, and the head and body of each resource in it."""
    try:
        segments = jpeg.segments(photo)
    except ValueError as error:
        raise CannotEmbedError(str(error)) from None
    found = [segment for segment in segments if segment.holds(photo, jpeg.APP13, PHOTOSHOP)]
    if len(found) > 1:
        raise CannotEmbedError("its IPTC block spans several segments")
    if not found:
        return in_jpeg.gap_after(photo, segments, jpeg.APP13), []
    data, resources, position = photo[found[0].body + len(PHOTOSHOP) : found[0].end], [], 0
    while position < len(data):
        name = int.from_bytes(data[position + 6 : position + 7])
        body = position + 6 + (name + 2) // 2 * 2 + 4
        size = int.from_bytes(data[body - 4 : body])
        if body + size > len(data):
            raise CannotEmbedError("its IPTC block is damaged")
        resources.append((data[position : body - 4], data[body : body + size]))
        position = body + size + size % 2
    return found[0], resources


def _datasets(records: bytes) -> list[bytes]:
    """Split an IPTC block into datasets. Padding, or anything that is no ordinary dataset, is one last piece."""
    sets, position = [], 0
    while position < len(records):
        size = int.from_bytes(records[position + 3 : position + 5])
        end = position + 5 + size if records[position] == KEYWORD[0] and size < 0x8000 else len(records)
        sets.append(records[position:end])
        position = end
    return sets
