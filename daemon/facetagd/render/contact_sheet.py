"""Drawing a group's contact sheet."""

import io
import math
from collections.abc import Sequence
from datetime import UTC, datetime

from PIL import Image, ImageDraw, ImageFont

FACES = 12
COLUMNS, TILE, GAP, HEADER, CAPTION = 4, 168, 12, 72, 28
PAPER, INK, FAINT = "#fafafa", "#111111", "#555555"


def draw(group: str, portraits: Sequence[tuple[str, float | None, bytes]], signature: bytes) -> bytes:
    """A JPEG grid of a group's faces. Each portrait is a face's id, the time it was taken, and its crop."""
    rows = math.ceil(len(portraits) / COLUMNS)
    sheet = Image.new("RGB", (COLUMNS * (TILE + GAP) + GAP, HEADER + rows * (TILE + CAPTION + GAP)), PAPER)
    pen, large, small = ImageDraw.Draw(sheet), ImageFont.load_default(30), ImageFont.load_default(17)
    pen.text((GAP, 8), group, INK, large)
    pen.text(
        (GAP, 44), "Naming this group confirms these faces. List any that are someone else under not:", FAINT, small
    )
    for number, (label, taken, crop) in enumerate(portraits):
        row, column = divmod(number, COLUMNS)
        x, y = GAP + column * (TILE + GAP), HEADER + row * (TILE + CAPTION + GAP)
        sheet.paste(Image.open(io.BytesIO(crop)).resize((TILE, TILE), Image.Resampling.BICUBIC), (x, y))
        pen.text((x, y + TILE + 4), label, INK, small)
        if taken is not None:
            pen.text((x + TILE, y + TILE + 4), str(datetime.fromtimestamp(taken, UTC).year), FAINT, small, "ra")
    output = io.BytesIO()
    sheet.save(output, "JPEG", quality=85, comment=signature)
    return output.getvalue()
