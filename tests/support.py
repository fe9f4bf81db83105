"""Libraries of real faces, and ways to drive facetagd on them."""

import hashlib
import io
import itertools
import json
import os
import random
import re
import shutil
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import ClassVar

import numpy as np
import pillow_heif
import pytest
import tifffile
import yaml
from PIL import Image, ImageEnhance

from facetagd.config.load import load
from facetagd.domain.geometry import Box
from facetagd.queries import lists, status
from facetagd.runtime.scan import scan
from facetagd.store import database
from facetagd.xmp.carriers import embed
from facetagd.xmp.packet import Packet
from facetagd.xmp.regions import MWG
from packets import bag, regions, xmp

CHECKOUT = Path(__file__).resolve().parent.parent
SHARED = CHECKOUT.parent / "shared"
FACETAGD = [sys.executable, "-m", "facetagd"]
# Public-domain portraits that packages ship, and a square around each head
PORTRAITS = {
    "grace": ("matplotlib", "matplotlib/mpl-data/sample_data/grace_hopper.jpg", (85, 30, 445, 390)),
    "eileen": ("scikit-image", "skimage/data/astronaut.png", (115, 5, 335, 225)),
}
# What turns an upright picture into the stored pixels of each orientation
STORING = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}
FORMATS = {"jpg": "JPEG", "jpeg": "JPEG", "heic": "HEIF", "hif": "HEIF", "tif": "TIFF"}


def need_shared():
    if not (SHARED / "data").is_dir():
        pytest.skip("needs the labelled faces and camera files in ../shared")
    return SHARED


def need_program(name):
    if not shutil.which(name):
        pytest.skip(f"needs the program {name}")


def need_root():
    if os.geteuid():
        pytest.skip("needs root")


@cache
def head(who):
    package, file, box = PORTRAITS[who]
    return Image.open(distribution(package).locate_file(file)).convert("RGB").crop(box).resize((200, 200))


def scene(*people, seed=0):
    """One 240-pixel column for each person, with their head in the upper part. Each seed looks a little different."""
    rng = random.Random(seed)
    picture = Image.new("RGB", (240 * len(people) + 160, 320), tuple(rng.randrange(60, 200) for _ in range(3)))
    for column, who in enumerate(people):
        turned = head(who).rotate(rng.uniform(-8, 8), Image.Resampling.BICUBIC)
        picture.paste(ImageEnhance.Brightness(turned).enhance(rng.uniform(0.85, 1.15)), (20 + 240 * column, 20))
    return picture


def save(picture, path, orientation=1, taken=None, **options):
    exif = Image.Exif()
    exif[0x0112] = orientation
    if taken:
        exif.get_ifd(0x8769)[0x9003] = taken
    path.parent.mkdir(parents=True, exist_ok=True)
    stored = picture.transpose(STORING[orientation]) if orientation in STORING else picture
    suffix = path.suffix[1:].lower()
    if FORMATS.get(suffix) == "HEIF":
        pillow_heif.encode("RGB", stored.size, stored.tobytes(), path, exif=exif.tobytes(), quality=80)
    else:
        stored.save(path, FORMATS.get(suffix, suffix), exif=exif.tobytes(), **options)
    return path


def save_dng(picture, path, orientation=1, taken="2020:01:01 12:00:00"):
    """A RAW file of flat sensor data, with this picture as its preview."""
    stored, preview = picture.transpose(STORING[orientation]) if orientation in STORING else picture, io.BytesIO()
    stored = stored.resize((stored.width * 2, stored.height * 2))
    stored.save(preview, "JPEG")
    identity = [
        (50706, "B", 4, (1, 4, 0, 0)),
        (271, "s", 0, "Test"),
        (272, "s", 0, "Camera"),
        (274, "H", 1, orientation),
    ]
    mosaic = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    with tifffile.TiffWriter(path) as file:
        options = {"subfiletype": 1, "subifds": 1, "rowsperstrip": stored.height, "datetime": taken}
        file.write(np.asarray(stored), extratags=identity, **options)
        file.write(np.full((stored.height, stored.width), 2000, "u2"), photometric="cfa", extratags=mosaic)
    with tifffile.TiffFile(path, mode="r+b") as file:  # tifffile cannot write JPEG by itself
        page = file.pages[0]
        for tag, value in (("Compression", 7), ("PhotometricInterpretation", 6), ("StripByteCounts", preview.tell())):
            page.tags[tag].overwrite(value)
        file.filehandle.seek(page.dataoffsets[0])
        file.filehandle.write(preview.getvalue())
    return path


def packet_of(path):
    data = path.read_bytes()
    return Packet(data if path.suffix.lower() == ".xmp" else embed.read_packet(data))


def names_in(path):
    return sorted(region.name for region in MWG.regions(packet_of(path)) if region.name)


def exiftool(*arguments):
    need_program("exiftool")
    done = subprocess.run(["exiftool", "-json", "-struct", "-n", *map(str, arguments)], capture_output=True)
    return json.loads(done.stdout)


def run_exiftool(*arguments):
    need_program("exiftool")
    subprocess.run(["exiftool", "-q", "-q", "-overwrite_original", *map(str, arguments)], check=True)


def edit(path, pattern, replacement):
    data, count = re.subn(pattern, replacement, path.read_bytes(), flags=re.DOTALL)
    assert count
    path.write_bytes(data)


def area_box(region):
    return Box.around(*(float(region["Area"][side]) for side in "XYWH"))


def snapshot(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path: (hashlib.sha256(path.read_bytes()).hexdigest(), path.stat().st_mtime_ns) for path in files}


def facetagd(*arguments, expect=0, **options):
    done = subprocess.run([*FACETAGD, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == expect, done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return result


class Library:
    def __init__(self, root, graphs):
        self.root, self.photos, self.people, self.state = root, root / "photos", root / "people", root / "state"
        self.file, self.log = root / "config.yaml", root / "daemon.log"
        self._graphs, self._seeds, self._daemons = graphs, itertools.count(), []
        self.photos.mkdir()
        self.people.mkdir()
        self.reset_state()
        self.configure()

    def reset_state(self):
        shutil.rmtree(self.state, ignore_errors=True)
        self.state.mkdir(mode=0o700)
        (self.state / "graphs").symlink_to(self._graphs)  # prepared once for all tests

    def configure(self, **keys):
        settings = {"folders": ["photos"], "people_dir": "people", "state_dir": "state"} | keys
        self.file.write_text(yaml.safe_dump(settings, allow_unicode=True), "utf-8")

    def add(self, path, *people, **options):
        return save(scene(*people, seed=next(self._seeds)), self.photos / path, **options)

    def reference(self, name, *people):
        return self.add(self.people / name / f"{next(self._seeds)}.jpg", *people)

    @contextmanager
    def database(self):
        with closing(database.connect(self.state)) as db:
            yield db

    def scan(self, tick=lambda: None):
        """In this process, which is quicker than the command."""
        with self.database() as db:
            scan(db, load(self.file), tick)
        return self.status()

    def status(self):
        with self.database() as db:
            return status.read(db, load(self.file))

    def faces(self, name=None):
        with self.database() as db:
            return [face for face in lists.faces(db) if name is None or face["path"] == str(self.photos / name)]

    def face(self, name):
        (face,) = self.faces(name)
        return face

    def tags(self):
        """The names in every sidecar that has any."""
        found = {str(p.relative_to(self.photos)): names_in(p) for p in self.photos.rglob("*.[xX][mM][pP]")}
        return {path: names for path, names in found.items() if names}

    def command(self, *arguments, **options):
        return facetagd(*arguments, "--config", self.file, **options)

    def lines(self, *arguments):
        return [json.loads(line) for line in self.command(*arguments, "--json").stdout.splitlines()]

    def start(self, **options):
        with self.log.open("a") as log:
            daemon = subprocess.Popen([*FACETAGD, "run", "--config", self.file], stdout=log, stderr=log, **options)
        starts = self.log.read_text().count("Watching")
        self._daemons.append(daemon)
        eventually(lambda: self.log.read_text().count("Watching") > starts)
        return daemon

    def review(self, *options):
        """The page's link, on a port of its own."""
        command = [*FACETAGD, "review", "--listen", "0", *options, "--config", self.file]
        with self.log.open("a") as log:
            self._daemons.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True))
        return next(line.strip() for line in self._daemons[-1].stdout if "http://" in line)

    def close(self):
        for daemon in self._daemons:
            daemon.terminate()
            daemon.wait(10)
        assert not self.log.exists() or "Traceback" not in self.log.read_text(), self.log.read_text()


class RealLibrary(Library):
    """Different photos of real people, where the scenes of a Library are all copies of one portrait.

    A file's name says which photo it is, as in tony1.jpg. Tony is known from reference photos.
    """

    PHOTOS: ClassVar = {
        "tony": ("Tony_Blair", "0138 0100 0096 0073 0128 0050 0056 0117 0129"),
        "colin": ("Colin_Powell", "0152 0172 0203 0019 0164 0171"),
        "serena": ("Serena_Williams", "0041 0008 0023"),
        "kofi": ("Kofi_Annan", "0025"),
    }

    def __init__(self, root, graphs):
        super().__init__(root, graphs)
        for who, count in (("tony", 4), ("colin", 4), ("serena", 3)):
            for number in range(1, count + 1):
                self.put(f"{who}{number}.jpg")
        for number in (7, 8, 9):
            self.put(f"tony{number}.jpg", self.people / "Tony")

    def source(self, name):
        who, numbers = self.PHOTOS[name[:-5]]
        return need_shared() / "data" / "lfw" / who / f"{who}_{numbers.split()[int(name[-5]) - 1]}.jpg"

    def put(self, name, folder=None):
        (folder or self.photos).mkdir(exist_ok=True)
        return shutil.copyfile(self.source(name), (folder or self.photos) / name)

    def face_in(self, name):
        return max(self.faces(name), key=lambda face: face["box"][2])

    def id(self, name):
        return self.face_in(name)["id"]

    def group(self, name):
        return self.face_in(name)["group"]

    def name(self, name):
        """The one in the photo's sidecar."""
        (found,) = self.tags().get(f"{name}.xmp", [None])
        return found

    def name_in_viewer(self, name, person, where="sidecar", keywords=(), paths=()):
        """Another program saves a region on the face in the middle. Returns the file."""
        lists = [
            bag(field, *items) for field, items in (("dc:subject", keywords), ("digiKam:TagsList", paths)) if items
        ]
        packet, photo = xmp(regions((person, Box.around(0.51, 0.5, 0.38, 0.49))) + "".join(lists)), self.photos / name
        path = photo if where == "embedded" else photo.with_name(f"{name}.xmp")
        path.write_bytes(embed.with_packet(photo.read_bytes(), packet) if where == "embedded" else packet)
        return path
