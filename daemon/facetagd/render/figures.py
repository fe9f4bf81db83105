"""What all plots share. Importing this loads matplotlib."""

import io
import warnings
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from facetagd.render import outputs

matplotlib.rcParams["text.parse_math"] = False  # a name may hold dollar signs


def new(width: float, height: float) -> Figure:
    """An empty figure, with its size in inches."""
    return Figure((width, height), dpi=120, layout="constrained")


def crop(jpeg: bytes) -> np.ndarray:
    """Decode a face's stored crop into RGB pixels."""
    return np.asarray(Image.open(io.BytesIO(jpeg)).convert("RGB"))


def save(figure: Figure, file: Path) -> None:
    """Write a figure in the format of the file's suffix, with the signature that lets a later report replace it."""
    kind, output = file.suffix[1:].lower(), io.BytesIO()
    signed: dict[str, Any] = {"metadata": {"Title": outputs.SIGNATURE}}
    if kind in ("jpg", "jpeg"):
        signed = {"pil_kwargs": {"comment": outputs.SIGNATURE, "quality": 90}}
    with warnings.catch_warnings(action="ignore"):  # of letters that the font lacks
        figure.savefig(output, format=kind, **signed)
    outputs.write(file, output.getvalue())
