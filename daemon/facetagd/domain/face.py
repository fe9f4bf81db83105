"""A face as analysis finds it. Importing this loads no heavy library."""

from enum import StrEnum
from typing import NamedTuple

from facetagd.domain.geometry import Box

CLEAN = 0.3  # the quality that a face needs to shape a group, or to be matched


def grade(quality: float) -> str:
    return "clean" if quality >= CLEAN else "review" if quality > 0 else "reject"


class FaceState(StrEnum):
    """What is concluded about who a face is. These words stand in the database and in `faces --json`."""

    CONFIRMED = "confirmed"  # the owner said so
    MATCHED = "matched"  # a sure match to a confirmed person
    SUGGESTED = "suggested"  # a likely one, which waits for review
    UNKNOWN = "unknown"
    IGNORED = "ignored"  # a stranger, or not a face


NAMED_STATES = (FaceState.CONFIRMED, FaceState.MATCHED)  # those whose name may be written


class Face(NamedTuple):
    """Positions are fractions of the upright picture, and arrays are little-endian float32."""

    box: Box
    landmarks: bytes
    detector_score: float
    quality: float
    flaws: str  # why it is not clean: the words of quality.py
    vector: bytes  # all zeros for a face that was rejected at sight
    crop: bytes  # a JPEG for the owner to look at


class DecidedFace(NamedTuple):
    """Where another pack found a face."""

    box: Box
    landmarks: bytes
    detector_score: float
