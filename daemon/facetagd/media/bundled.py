"""Two files that matplotlib installs: a public-domain U.S. Navy portrait of Grace Hopper, and a font."""

from importlib.metadata import distribution
from pathlib import Path

# The portrait's eyes, nose and mouth corners, in pixels
LANDMARKS = ((223, 194), (307, 192), (265, 234), (229, 271), (303, 270))


def path() -> Path:
    """Return the path of the portrait, which serves as a known face in self-tests and in the demo."""
    return _shipped("sample_data/grace_hopper.jpg")


def font() -> Path:
    """Return the path of DejaVu Sans. Unlike Pillow's own font, it has accents, Greek and Cyrillic."""
    return _shipped("fonts/ttf/DejaVuSans.ttf")


def _shipped(file: str) -> Path:
    return Path(str(distribution("matplotlib").locate_file(f"matplotlib/mpl-data/{file}")))
