"""A face as analysis finds it. Importing this loads no heavy library."""

from enum import StrEnum
from typing import NamedTuple

from facetagd.domain.geometry import Box

CLEAN = 0.3  # the quality that a face needs to shape a group, or to be matched


def grade(quality: float) -> str:
    """The word that the owner sees for a quality from 0 to 1."""
    if quality >= CLEAN:
        return "clean"
    return "review" if quality > 0 else "reject"


class FaceState(StrEnum):
    """What is concluded about who a face is. These words stand in the database and in `faces --json`."""

    CONFIRMED = "confirmed"  # the owner said so
    MATCHED = "matched"  # a sure match to a confirmed person
    SUGGESTED = "suggested"  # a likely one, which waits for review
    UNKNOWN = "unknown"
    IGNORED = "ignored"  # a stranger, or not a face


NAMED_STATES = (FaceState.CONFIRMED, FaceState.MATCHED)  # those whose name may be written


class BlockingReason(StrEnum):
    """Why a suggestion is not a match. These words stand in the database."""

    GROUP = "group"  # no confirmed face of the person is in its group
    QUALITY = "quality"  # the face is not clean
    SCORE = "score"  # the likeness is too weak
    MARGIN = "margin"  # someone else is nearly as likely
    SUPPORT = "support"  # it does not belong to the person's group firmly enough
    TWICE = "twice"  # another face in the photo is nearly as likely to be the person
    UNCALIBRATED = "uncalibrated"  # the pack has no thresholds of its own
    MANUAL = "manual"  # automatic naming is off for the person


class Face(NamedTuple):
    """One detected face. Positions are fractions of the upright picture, and arrays are little-endian float32."""

    box: Box
    landmarks: bytes
    detector_score: float
    quality: float
    flaws: str  # why it is not clean: the names of the gates in vision/quality.py
    vector: bytes  # all zeros for a face that a quality gate rejected before embedding
    crop: bytes  # a JPEG for the owner to look at


class DecidedFace(NamedTuple):
    """Where another pack found a face that a decision is about, so that it is kept after a change of pack."""

    box: Box
    landmarks: bytes
    detector_score: float
