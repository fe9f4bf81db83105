"""Reading all that a photo and its sidecars say, from their bytes, into one value. Each packet is parsed once."""

from collections.abc import Mapping
from contextlib import suppress

from facetagd.domain.file_tags import PhotoMetadata
from facetagd.errors import TagError
from facetagd.media.image_file import ImageFile
from facetagd.xmp import dates, description, exiv, seed
from facetagd.xmp.carriers import embed
from facetagd.xmp.packet import Packet
from facetagd.xmp.tag_reader import read_file_tags


def open_photo(data: bytes, sidecars: Mapping[str, bytes], is_raw: bool) -> tuple[ImageFile, PhotoMetadata]:
    """The photo's image, not yet decoded, and its metadata. `sidecars` are by file name, the oldest first.

    The two are read together because a sidecar may turn the image, and regions are read in the image's frame.
    """
    packets = {name: packet for name, xmp in sidecars.items() if (packet := _parse(xmp)).names()}
    orientation = next(filter(None, map(seed.chosen_orientation, packets.values())), None)
    image = ImageFile(data, orientation, is_raw)
    fingerprint, frame = image.fingerprint, image.frame
    corrections = (dates.corrected(packet, image.taken) for packet in reversed(packets.values()))
    corrected_taken = next((taken for taken in corrections if taken is not None), None)
    embedded, described = _read_embedded(data, image)

    # This comes last, because reading a packet's tags strips ours out of it.
    embedded_tags = read_file_tags(embedded, fingerprint, frame) if embedded.names() else None
    sidecar_tags = {
        name: read_file_tags(packet, fingerprint, seed.frame_of(packet, frame)) for name, packet in packets.items()
    }
    metadata = PhotoMetadata(fingerprint, frame, image.taken, corrected_taken, described, embedded_tags, sidecar_tags)
    return image, metadata


def read_description(data: bytes, is_raw: bool) -> bytes | None:
    """Only the `description` of a photo's metadata, which does not depend on its sidecars."""
    _, described = _read_embedded(data, ImageFile(data, None, is_raw))
    return described


def _read_embedded(data: bytes, image: ImageFile) -> tuple[Packet, bytes | None]:
    """The photo's own XMP packet, and its description."""
    found = exiv.read(data)
    if image.xmp is None:
        # Exiv2 writes the packet anew, giving each prefix the namespace that it had in an earlier photo of this
        # process. So the stored bytes are used wherever we can find them ourselves.
        with suppress(TagError):
            found.xmp = found.xmp and (embed.read_packet(data) or found.xmp).rstrip(b"\0")
        packet = _parse(found.xmp)
    else:  # of a HEIF's packets Exiv2 returns the last, which may be a depth map's
        found.xmp = image.xmp.rstrip(b"\0")
        packet = _parse(found.xmp)
        found.is_valid = bool(packet.names()) and exiv.can_read(packet.serialise_copy())
    return packet, description.build(found, packet)


def _parse(xmp: bytes) -> Packet:
    """Parse a packet. XMP that does not parse is hidden from viewers already, and counts as empty."""
    with suppress(TagError):
        return Packet(xmp)
    return Packet()
