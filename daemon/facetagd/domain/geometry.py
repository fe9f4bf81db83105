"""Boxes, and the eight orientations between a picture's stored pixels and its upright view."""

from typing import NamedTuple

SAME_FACE = 0.4  # the overlap from which two programs' boxes mean one face


class Box(NamedTuple):
    """A rectangle, by its top left corner and its size, as fractions of the picture."""

    x: float
    y: float
    w: float
    h: float

    @classmethod
    def around(cls, centre_x: float, centre_y: float, w: float, h: float) -> "Box":
        return cls(centre_x - w / 2, centre_y - h / 2, w, h)

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.w / 2, self.y + self.h / 2

    def overlap(self, other: "Box") -> float:
        """The Dice coefficient, from 0 to 1: twice the shared area, over the sum of both areas."""
        w = min(self.x + self.w, other.x + other.w) - max(self.x, other.x)
        h = min(self.y + self.h, other.y + other.h) - max(self.y, other.y)
        return 2 * w * h / (self.w * self.h + other.w * other.h) if w > 0 and h > 0 else 0.0


class Turn(NamedTuple):
    """What makes stored pixels upright: first swap the axes, then mirror."""

    swap: bool
    mirror_x: bool
    mirror_y: bool


# By EXIF orientation
TURNS = {
    1: Turn(False, False, False),
    2: Turn(False, True, False),
    3: Turn(False, True, True),
    4: Turn(False, False, True),
    5: Turn(True, False, False),
    6: Turn(True, True, False),
    7: Turn(True, True, True),
    8: Turn(True, False, True),
}


class Frame(NamedTuple):
    """The size of the stored pixels, and their EXIF orientation."""

    width: int
    height: int
    orientation: int

    @property
    def upright_size(self) -> tuple[int, int]:
        return (self.height, self.width) if TURNS[self.orientation].swap else (self.width, self.height)

    def to_stored(self, upright: Box) -> Box:
        """Convert a box in the upright picture to the same place in the stored pixels."""
        return self._swapped(self._mirrored(upright))

    def to_upright(self, stored: Box) -> Box:
        """Convert a box in the stored pixels to the same place in the upright picture."""
        return self._mirrored(self._swapped(stored))

    def whole_pixels(self, stored: Box) -> Box:
        """The nearest box inside the picture whose edges lie between pixels."""
        x, w = _snap(stored.x, stored.w, self.width)
        y, h = _snap(stored.y, stored.h, self.height)
        return Box(x, y, w, h)

    def rounds_surely(self, stored: Box) -> bool:
        """Whether the box gives the same whole pixels however a viewer rounds it, and in whichever notation."""
        for start, length, pixels in ((stored.x, stored.w, self.width), (stored.y, stored.h, self.height)):
            first, size = start * pixels, length * pixels
            rounded = (first, size, first + size, size + (first - round(first)) / 2)  # the last is Qt's
            if any(abs(value % 1 - 0.5) < 0.02 for value in rounded):
                return False
        return True

    def _swapped(self, box: Box) -> Box:
        return Box(box.y, box.x, box.h, box.w) if TURNS[self.orientation].swap else box

    def _mirrored(self, box: Box) -> Box:
        turn = TURNS[self.orientation]
        x = 1 - box.x - box.w if turn.mirror_x else box.x
        y = 1 - box.y - box.h if turn.mirror_y else box.y
        return Box(x, y, box.w, box.h)


def _snap(start: float, length: float, pixels: int) -> tuple[float, float]:
    """Round a span, given in fractions, to whole pixels. It stays inside the picture and keeps at least one pixel."""
    first = min(max(round(start * pixels), 0), pixels - 1)
    last = min(max(round((start + length) * pixels), first + 1), pixels)
    return first / pixels, (last - first) / pixels
