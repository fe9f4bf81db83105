"""A face as analysis finds it. Importing this loads no heavy library."""

from typing import NamedTuple

from facetagd.geometry import Box


class Face(NamedTuple):
    """Positions are fractions of the upright picture, and arrays are little-endian float32."""

    box: Box
    landmarks: bytes
    detector_score: float
    quality: float
    vector: bytes
    crop: bytes  # a JPEG for the owner to look at
