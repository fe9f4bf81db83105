"""`demo`: scanning, naming and tagging, shown on sample photos in a scratch folder."""

import json
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from facetagd.errors import FacetagdError, UsageError

NAME = "Grace Hopper"
CONFIG = "folders: [photos]\nstate_dir: state\n"


def demo(
    folder: Annotated[Path | None, typer.Argument(help="A new or empty folder to work in and keep.")] = None,
) -> None:
    """Show the whole story in a scratch folder."""
    if folder is None:
        with tempfile.TemporaryDirectory(prefix="facetagd-demo-") as scratch:
            _story(Path(scratch))
        print("The scratch folder is removed. To keep it, run: facetagd demo FOLDER")
    elif folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} is not empty. Name a new folder for the demo.")
    else:
        _story(folder.resolve())


def _story(folder: Path) -> None:
    from PIL import Image, ImageOps

    from facetagd.media.bundled import path as portrait_path
    from facetagd.xmp.packet import Packet
    from facetagd.xmp.regions import MWG, format_box

    photos, config = folder / "photos", folder / "config.yaml"
    photos.mkdir(parents=True)
    config.write_text(CONFIG)
    portrait = Image.open(portrait_path())

    _say(f"1. Three photos, all made from one public-domain portrait, are in {photos}.")
    portrait.save(photos / "portrait.jpg")
    ImageOps.mirror(portrait).save(photos / "mirrored.jpg")
    portrait.crop((110, 40, 420, 400)).convert("L").save(photos / "close-up.png")
    print(_facetagd(config, "scan").partition("\n\nNext")[0])
    groups = [json.loads(line) for line in _facetagd(config, "groups", "--json", show=False).splitlines()]
    if not groups:
        raise FacetagdError("The demo's faces were not grouped. Please report this.")

    _say(f"\n2. The owner looks at the contact sheet {groups[0]['sheet']}, and adds to config.yaml:")
    lines = f"people:\n  {NAME}: {{groups: [{groups[0]['id']}]}}\n"
    config.write_text(CONFIG + lines)
    print(lines, end="")
    print(_facetagd(config, "scan"))

    _say("3. A new photo arrives: smaller, tilted and off centre.")
    new = Image.new("RGB", (1200, 800), "#8899aa")
    new.paste(portrait.resize((384, 450)).rotate(8, Image.Resampling.BICUBIC, fillcolor="#8899aa"), (700, 200))
    new.save(photos / "new.jpg")
    print(_facetagd(config, "scan"))

    sidecar = photos / "new.jpg.xmp"
    if not sidecar.exists():
        raise FacetagdError("The demo's new photo got no name. Please report this.")
    _say(f"4. The photo is untouched, and viewers find this face region in {sidecar.name}:")
    for region in MWG.regions(Packet(sidecar.read_bytes())):
        print(f"{region.name} at x, y, w, h = {region.box and format_box(region.box)}\n")


def _say(text: str) -> None:
    typer.secho(text, bold=True)


def _facetagd(config: Path, *arguments: str, show: bool = True) -> str:
    """Run a command in a child process, and return its output. With `show`, print the command line first."""
    if show:
        print(f"$ facetagd {shlex.join(arguments)} --config {config.name}", flush=True)
    command = [sys.executable, "-P", "-m", "facetagd", *arguments, "--config", str(config)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise FacetagdError(done.stderr.strip())
    return done.stdout
