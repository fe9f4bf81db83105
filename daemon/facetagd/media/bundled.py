"""What matplotlib brings to every installation: a public-domain U.S. Navy portrait of Grace Hopper, and a font."""

from importlib.metadata import distribution
from pathlib import Path

LANDMARKS = ((223, 194), (307, 192), (265, 234), (229, 271), (303, 270))


def path() -> Path:
    return _shipped("sample_data/grace_hopper.jpg")


def font() -> Path:
    """Unlike Pillow's own, it has accents, Greek and Cyrillic."""
    return _shipped("fonts/ttf/DejaVuSans.ttf")


def _shipped(file: str) -> Path:
    return Path(str(distribution("matplotlib").locate_file(f"matplotlib/mpl-data/{file}")))
