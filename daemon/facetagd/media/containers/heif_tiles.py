"""Finding the HEVC tiles of a HEIF file's main picture, so that FFmpeg can decode them."""

from collections import defaultdict
from typing import NamedTuple

from facetagd.media.containers import chunks

# Properties that change no pixel, or that the caller applies
HARMLESS = {b"hvcC", b"ispe", b"pixi", b"colr", b"irot", b"imir", b"pasp", b"clli", b"mdcv", b"amve"}


class Tiles(NamedTuple):
    """The coded tiles of a picture, and what is needed to decode and arrange them."""

    parts: list[bytes]  # row by row
    columns: int
    configuration: bytes  # of the HEVC decoder
    size: tuple[int, int]  # of the whole, before it is turned


class _Fields:
    """Reads big-endian numbers in turn from a full box, which is one that starts with a version and flags."""

    def __init__(self, body: memoryview) -> None:
        self.rest = body
        self.version, self.flags = self.number(1), self.number(3)

    def number(self, size: int) -> int:
        if size > len(self.rest):
            raise ValueError("a box is cut short")
        value, self.rest = int.from_bytes(self.rest[:size]), self.rest[size:]
        return value

    def id_or_count(self, wide_from_version: int) -> int:
        """Read a field that has 16 bits in early versions of the box, and 32 from this version on."""
        return self.number(2 if self.version < wide_from_version else 4)


def read(data: bytes) -> Tiles:
    """Return the tiles of the main picture. Raises ValueError for a damaged file, or any unusual layout."""
    try:
        return _read(data)
    except (KeyError, IndexError) as error:
        raise ValueError(f"it lacks {error}") from error


def _read(data: bytes) -> Tiles:
    boxes = dict(chunks.bmff(_Fields(dict(chunks.bmff(data))[b"meta"]).rest))
    main, properties = _Fields(boxes[b"pitm"]).id_or_count(1), _properties(boxes[b"iprp"])
    items, columns = [main], 1
    locations = _extents(_Fields(boxes[b"iloc"]), [memoryview(data), boxes.get(b"idat", memoryview(b""))])
    if b"hvcC" not in properties[main]:
        items, grid = _derived_from(_Fields(boxes[b"iref"]), main), b"".join(locations[main])
        columns = grid[3] + 1
        if len(items) != (grid[2] + 1) * columns:
            raise ValueError("it is no grid")
    configurations = {bytes(properties[item][b"hvcC"]) for item in items}
    if len(configurations) > 1 or any(properties[item].keys() - HARMLESS for item in (main, *items)):
        raise ValueError("its tiles differ, or are cropped")
    if sum(len(extent) for item in items for extent in locations[item]) > len(data):
        raise ValueError("its tiles overlap")
    size = _Fields(properties[main][b"ispe"])
    parts = [b"".join(locations[item]) for item in items]
    return Tiles(parts, columns, configurations.pop(), (size.number(4), size.number(4)))


def _properties(box: memoryview) -> dict[int, dict[bytes, memoryview]]:
    """Parse the `iprp` box into each item's property boxes, by item id and box type."""
    boxes = dict(chunks.bmff(box))
    listed, fields = list(chunks.bmff(boxes[b"ipco"])), _Fields(boxes[b"ipma"])
    found: dict[int, dict[bytes, memoryview]] = defaultdict(dict)
    width = 1 + fields.flags % 2
    for _ in range(fields.number(4)):
        item = fields.id_or_count(1)
        numbers = [fields.number(width) % 2 ** (8 * width - 1) for _ in range(fields.number(1))]  # less a flag bit
        found[item].update(listed[number - 1] for number in numbers if number)
    return found


def _extents(fields: _Fields, sources: list[memoryview]) -> dict[int, list[memoryview]]:
    """Parse the `iloc` box into the pieces of each item's data. `sources` are the file and its `idat` box."""
    (offset_size, length_size), (base_size, index_size) = (divmod(fields.number(1), 16) for _ in range(2))
    if not length_size:
        raise ValueError("its items have no lengths")
    locations: dict[int, list[memoryview]] = {}
    for _ in range(fields.id_or_count(2)):
        extents = locations[fields.id_or_count(2)] = []
        source = sources[fields.number(2) if fields.version else 0]
        fields.number(2)  # skip the data reference, which is taken to be this file
        base = fields.number(base_size)
        for _ in range(fields.number(2)):
            fields.number(index_size if fields.version else 0)
            extents.append(chunks.cut(source, base + fields.number(offset_size), fields.number(length_size)))
    return locations


def _derived_from(references: _Fields, main: int) -> list[int]:
    """Return the ids of the tiles that the `iref` box lists for the main picture."""
    for kind, body in chunks.bmff(references.rest):
        references.rest = body
        if kind == b"dimg" and references.id_or_count(1) == main:
            return [references.id_or_count(1) for _ in range(references.number(2))]
    raise ValueError("it is not HEVC")
