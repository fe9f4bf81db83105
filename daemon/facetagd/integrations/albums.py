"""The folders of `export --by-person`, and the picture that shows whose each is."""

import io
import logging
import math
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont

from facetagd.domain import names
from facetagd.media import bundled
from facetagd.queries import appearances
from facetagd.queries.appearances import Appearances
from facetagd.queries.selection import Selection, Who
from facetagd.render import outputs
from facetagd.render.contact_sheet import FAINT, INK, PAPER
from facetagd.render.outputs import SIGNATURE
from facetagd.store import evidence
from facetagd.store.database import Database
from facetagd.store.search import Hit
from facetagd.wording import plural

log = logging.getLogger(__name__)

NO_FACES, OTHERS, OVERVIEW = "No faces", "Others", "overview.jpg"
LONGEST = 200  # bytes of a name
MOST_TILES, TILE, GAP, CAPTION = 2000, 128, 16, 54
# What Linux, Windows or a share would refuse or read as something else
UNFIT = re.compile(r'[/\\:*?"<>|\x00-\x1f]|^[.@#$ ]|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))', re.IGNORECASE)


class Album(NamedTuple):
    """One folder of the export: its name, the face that stands for it, and its photos."""

    folder: str
    face: int | None
    hits: list[Hit]


def folder_name(name: str) -> str:
    """A person's name, made safe for a folder.

    One that had to be changed gets a hash of the original, so that two people never share a folder.
    """
    fit = UNFIT.sub("_", name).encode()[:LONGEST].decode(errors="ignore")
    taken = names.key(fit) in map(names.key, (NO_FACES, OTHERS, OVERVIEW))
    return name if fit == name and not taken else f"{fit} ({names.name_hash(name)[:6]})"


def sort_out(in_pictures: Appearances, hits: list[Hit], only: Collection[Who]) -> list[Album]:
    """Divide the hits into albums: people before groups, the largest first. With `only`, nobody else gets one."""
    present = defaultdict[int, set[int]](set)
    for picture, member in zip(in_pictures.pictures.tolist(), in_pictures.who.tolist(), strict=True):
        members = present[picture]  # a picture with any face gets an entry, even if that stays empty
        if member >= 0 and (not only or in_pictures.members[member] in only):
            members.add(member)
    by_member, rest = defaultdict(list), {OTHERS: list[Hit](), NO_FACES: []}
    for hit in hits:
        for member in present.get(hit.picture, ()):
            by_member[member].append(hit)
        if not present.get(hit.picture):
            rest[OTHERS if hit.picture in present else NO_FACES].append(hit)
    order = sorted(
        by_member, key=lambda n: (in_pictures.members[n].is_group, -len(by_member[n]), in_pictures.members[n].name)
    )
    faces = in_pictures.portraits().tolist()
    albums = [
        Album(folder_name(in_pictures.members[member].name), faces[member], by_member[member]) for member in order
    ]
    return albums + [Album(folder, None, album_hits) for folder, album_hits in rest.items() if album_hits]


def overview(albums: Sequence[tuple[Album, bytes | None]]) -> bytes:
    """A JPEG with a captioned tile for each album, given each album with its face's crop."""
    columns = min(max(round(1.3 * len(albums) ** 0.5), 5), len(albums))
    rows = math.ceil(len(albums) / columns)
    sheet = Image.new("RGB", (columns * (TILE + GAP) + GAP, rows * (TILE + CAPTION + GAP) + GAP), PAPER)
    pen, font = ImageDraw.Draw(sheet), ImageFont.truetype(bundled.font(), 13)
    for number, (album, crop) in enumerate(albums):
        row, column = divmod(number, columns)
        x, y = GAP + column * (TILE + GAP), GAP + row * (TILE + CAPTION + GAP)
        tile = Image.open(io.BytesIO(crop)) if crop else Image.new("RGB", (1, 1), "#d8d8d8")
        sheet.paste(tile.resize((TILE, TILE), Image.Resampling.BICUBIC), (x, y))
        lines = _wrapped(album.folder, font)
        pen.text((x, y + TILE + 4), "\n".join(lines), INK, font, spacing=3)
        pen.text((x, y + TILE + 4 + 16 * len(lines)), plural(len(album.hits), "photo"), FAINT, font)
    output = io.BytesIO()
    sheet.save(output, "JPEG", quality=88, comment=SIGNATURE)
    return output.getvalue()


def _wrapped(text: str, font: ImageFont.FreeTypeFont) -> list[str]:
    """Break a caption into at most two lines of a tile's width."""
    lines = [""]
    for word in re.findall(r"\S{1,12}\s?", text):
        if lines[-1] and font.getlength(lines[-1] + word.rstrip()) > TILE:
            lines.append("")
        lines[-1] += word
    return lines if len(lines) <= 2 else [lines[0], f"{lines[1].rstrip()}…"]


def lay_out(db: Database, destination: Path, hits: list[Hit], chosen: Selection) -> list[tuple[Hit, str]]:
    """Write the overview picture, and return each photo with the folder of each person in it."""
    albums = sort_out(appearances.read(db, {hit.picture for hit in hits}, chosen.suggested), hits, chosen.people)
    if not outputs.is_free(file := destination / OVERVIEW):
        log.warning("%s is another program's, and is left as it is.", file)
    elif albums:
        tiles = [(album, evidence.crop_of(db, album.face) if album.face else None) for album in albums[:MOST_TILES]]
        destination.mkdir(parents=True, exist_ok=True)
        outputs.write(file, overview(tiles))
    return [(hit, album.folder) for album in albums for hit in album.hits]
