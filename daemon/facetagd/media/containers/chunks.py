"""Splitting PNG, WebP and HEIF files into chunks or boxes. One that runs past the end raises ValueError."""

from collections.abc import Iterator

Chunk = tuple[bytes, memoryview]  # type and content


def png(data: bytes) -> Iterator[Chunk]:
    """Yield the chunks of a PNG file, up to and including IEND."""
    position, kind = 8, b""
    while kind != b"IEND":
        size, kind = int.from_bytes(cut(data, position, 4)), bytes(cut(data, position + 4, 4))
        yield kind, cut(data, position + 8, size)
        position += size + 12


def riff(data: bytes) -> Iterator[Chunk]:
    """Yield the chunks of a RIFF file, such as a WebP."""
    position, end = 12, 8 + int.from_bytes(cut(data, 4, 4), "little")
    while position < end:
        kind, size = bytes(cut(data, position, 4)), int.from_bytes(cut(data, position + 4, 4), "little")
        yield kind, cut(data, position + 8, size)
        position += 8 + size + size % 2


def bmff(data: bytes | memoryview) -> Iterator[Chunk]:
    """Yield the boxes of an ISO base media file, such as a HEIF, or the boxes inside another box."""
    position = 0
    while position + 8 <= len(data):
        size, kind, header = int.from_bytes(data[position : position + 4]), bytes(data[position + 4 : position + 8]), 8
        if not kind.replace(b" ", b"").isalnum():  # a trailer, which is no box
            return
        if size == 1:
            size, header = int.from_bytes(cut(data, position + 8, 8)), 16
        size = size or len(data) - position
        yield kind, cut(data, position + header, size - header)
        position += size


def cut(data: bytes | memoryview, start: int, size: int) -> memoryview:
    """Return `size` bytes from `start` without a copy, or raise ValueError if they are not all there."""
    if size < 0 or start + size > len(data):
        raise ValueError("it is cut short")
    return memoryview(data)[start : start + size]
