"""Face regions in the schemas of MWG, Microsoft and ACDSee. Boxes are in the stored frame."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from facetagd.domain import names
from facetagd.domain.geometry import SAME_FACE, Box, Frame
from facetagd.xmp.packet import Array, Packet, Struct, full

DIMENSIONS = "mwg-rs:AppliedToDimensions"


def format_box(box: Box) -> str:
    """A box as the text "x, y, w, h"."""
    return ", ".join(map(_number, box))


def parse_box(text: str | None) -> Box | None:
    """The box in a text "x, y, w, h", or None if that is no usable box."""
    return _box((text or "").split(","))


def _number(value: float) -> str:
    return f"{value:.6f}".rstrip("0").rstrip(".")


def _box(fields: Iterable[str | None]) -> Box | None:
    try:
        box = Box(*(float(field or "") for field in fields))
    except (TypeError, ValueError):
        return None
    return box if all(map(math.isfinite, box)) and box.w > 0 and box.h > 0 else None


@dataclass
class Region:
    """One region in a packet, in any schema. Changing it changes the packet."""

    schema: "Schema"
    struct: Struct

    @property
    def name(self) -> str | None:
        """The person's name, tidied. None if there is none, or only a placeholder such as "Unknown"."""
        text = self.struct.text(self.schema.name_field) or ""
        return names.tidy(text) if names.is_name(text) else None

    @property
    def box(self) -> Box | None:
        """None for a region that is not a face, or has no usable box."""
        return self.schema.read_box(self.struct)

    @property
    def is_plain(self) -> bool:
        """Whether it holds only fields that we write, so that removing it loses nothing of another program's."""
        return set(self.struct.names()) <= {full(field) for field in self.schema.fields}

    def overlap(self, box: Box) -> float:
        own = self.box
        return own.overlap(box) if own else 0.0

    def is_called(self, name: str) -> bool:
        return self.name is not None and names.key(self.name) == names.key(name)

    def set_name(self, name: str | None) -> None:
        """Set or remove the name. A named region moves ahead of the nearest nameless one before it."""
        if name is None:
            self.struct.remove(self.schema.name_field)
            return
        self.struct.set_text(self.schema.name_field, name)
        # digiKam stops reading at the first nameless region.
        for earlier in reversed(list(self.struct.element.itersiblings("*", preceding=True))):
            if Region(self.schema, Struct(earlier)).name is None:
                earlier.addprevious(self.struct.element)
                return

    def remove(self) -> None:
        parent = self.struct.element.getparent()
        assert parent is not None
        parent.remove(self.struct.element)


class Schema:
    """One way to store face regions in XMP: the names of its properties, and how it spells a box."""

    key: str  # its name in our record
    holder: str  # the property that holds everything
    listing: str  # the holder's array of regions
    name_field: str  # a region's field for the person's name
    fields: tuple[str, ...]  # those of a region that we write

    def regions(self, packet: Packet) -> list[Region]:
        holder = packet.struct(self.holder)
        array = holder and holder.array(self.listing)
        return [Region(self, struct) for struct in array.structs()] if array else []

    def make_list(self, packet: Packet) -> Array:
        return packet.make_struct(self.holder).make_array(self.listing)

    def add(self, packet: Packet, box: Box) -> Region:
        """Append a region with this box and no name."""
        struct = self.make_list(packet).add_struct()
        self.write_box(struct, box)
        return Region(self, struct)

    def aspect(self, packet: Packet) -> float | None:
        """Width over height of the picture that the regions were made for, if that is recorded."""
        return None

    def read_box(self, region: Struct) -> Box | None:
        raise NotImplementedError

    def write_box(self, region: Struct, box: Box) -> None:
        raise NotImplementedError


class Mwg(Schema):
    """The regions of the Metadata Working Group, which most viewers read. A box is given by its centre."""

    key, holder, listing, name_field = "mwg", "mwg-rs:Regions", "mwg-rs:RegionList", "mwg-rs:Name"
    fields = (name_field, "mwg-rs:Type", "mwg-rs:Area")

    def aspect(self, packet: Packet) -> float | None:
        return _aspect(packet.struct(self.holder), DIMENSIONS, "stDim")

    def size(self, packet: Packet) -> tuple[int, int] | None:
        """The width and height in pixels of the picture that the regions were made for, if they are recorded."""
        box = _size(packet.struct(self.holder), DIMENSIONS, "stDim")
        return (math.ceil(box.w), math.ceil(box.h)) if box else None

    def read_box(self, region: Struct) -> Box | None:
        return _face_box(region.text("mwg-rs:Type"), region.struct("mwg-rs:Area"), "stArea")

    def write_box(self, region: Struct, box: Box) -> None:
        region.set_text("mwg-rs:Type", "Face")
        area = region.make_struct("mwg-rs:Area")
        for field, value in zip("xywh", (*box.centre, box.w, box.h), strict=True):
            area.set_text(f"stArea:{field}", _number(value))
        area.set_text("stArea:unit", "normalized")

    def write_dimensions(self, packet: Packet, frame: Frame) -> None:
        size = packet.make_struct(self.holder).make_struct(DIMENSIONS)
        for field, value in (("w", frame.width), ("h", frame.height), ("unit", "pixel")):
            size.set_text(f"stDim:{field}", str(value))


class Microsoft(Schema):
    """The people tags of Windows. A box is given by its top left corner."""

    key, holder, listing, name_field = "mp", "MP:RegionInfo", "MPRI:Regions", "MPReg:PersonDisplayName"
    fields = (name_field, "MPReg:Rectangle")

    def read_box(self, region: Struct) -> Box | None:
        return parse_box(region.text("MPReg:Rectangle"))

    def write_box(self, region: Struct, box: Box) -> None:
        region.set_text("MPReg:Rectangle", format_box(box))


class Acdsee(Schema):
    """ACDSee's regions, which we only read. A name that it gave by itself is a guess, and counts as no face."""

    key, holder, listing, name_field = "acdsee", "acdsee-rs:Regions", "acdsee-rs:RegionList", "acdsee-rs:Name"

    def aspect(self, packet: Packet) -> float | None:
        return _aspect(packet.struct(self.holder), "acdsee-rs:AppliedToDimensions", "acdsee-stDim")

    def read_box(self, region: Struct) -> Box | None:
        if (region.text("acdsee-rs:NameAssignType") or "").strip().lower() != "manual":
            return None
        area = region.struct("acdsee-rs:DLYArea") or region.struct("acdsee-rs:ALGArea")
        return _face_box(region.text("acdsee-rs:Type"), area, "acdsee-stArea")


def _face_box(kind: str | None, area: Struct | None, prefix: str) -> Box | None:
    if not area or (kind or "Face").strip().lower() != "face":
        return None
    centred = _box(area.text(f"{prefix}:{field}") for field in "xywh")
    return centred and Box.around(*centred)


def _size(holder: Struct | None, field: str, prefix: str) -> Box | None:
    size = holder and holder.struct(field)
    return _box(["0", "0", size.text(f"{prefix}:w"), size.text(f"{prefix}:h")]) if size else None


def _aspect(holder: Struct | None, field: str, prefix: str) -> float | None:
    box = _size(holder, field, prefix)
    return box.w / box.h if box else None


def on_face(regions: list[Region], box: Box) -> Region | None:
    """The region that is on the face with this box, if any: a named one first, and then the closest."""
    close = [region for region in regions if region.overlap(box) >= SAME_FACE]
    return max(close, key=lambda region: (region.name is not None, region.overlap(box)), default=None)


MWG, MICROSOFT, ACDSEE = Mwg(), Microsoft(), Acdsee()
SCHEMAS: tuple[Schema, ...] = (MWG, MICROSOFT)  # those that we write
