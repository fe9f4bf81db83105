"""The segments of a JPEG file, up to its first scan."""

from typing import NamedTuple

START, END = b"\xff\xd8", b"\xff\xd9"
APP0, APP1, APP2, APP11, APP13, SCAN = 0xE0, 0xE1, 0xE2, 0xEB, 0xED, 0xDA
MAX_SEGMENTS = 20_000  # more than a gigabyte of metadata


class Segment(NamedTuple):
    """A marker and its data, as positions in the file."""

    marker: int
    start: int  # of the marker
    end: int

    @property
    def body(self) -> int:
        """The position of the data, after the marker and the length."""
        return self.start + 4

    def holds(self, data: bytes, marker: int, signature: bytes) -> bool:
        """Whether the segment has this marker, and its data starts with this signature."""
        return self.marker == marker and data.startswith(signature, self.body, self.end)


def segments(data: bytes) -> list[Segment]:
    """Split a JPEG into segments, or raise ValueError. The last is the first scan, and runs to the file's end."""
    if not data.startswith(START):
        raise ValueError("it is not a JPEG")
    found: list[Segment] = []
    position = len(START)
    for _ in range(MAX_SEGMENTS):
        position = data.find(b"\xff", position)  # some cameras leave stray bytes between segments
        if position < 0 or position + 4 > len(data):
            raise ValueError("it ends before its picture data")
        marker = data[position + 1]
        if marker == SCAN:
            return [*found, Segment(marker, position, len(data))]
        if marker in (0x00, 0x01, 0xFF) or 0xD0 <= marker <= 0xD9:  # padding, or a marker with no length
            position += 1
            continue
        length = int.from_bytes(data[position + 2 : position + 4])
        if length < 2:
            raise ValueError("one of its segments has an impossible length")
        found.append(Segment(marker, position, position + 2 + length))
        position += 2 + length
    raise ValueError(f"it has more than {MAX_SEGMENTS:,} segments")


def end_of_picture(data: bytes, found: list[Segment]) -> int:
    """Return the position after the first picture, where trailers and further pictures begin."""
    end = data.find(END, found[-1].start)
    return len(data) if end < 0 else end + len(END)
