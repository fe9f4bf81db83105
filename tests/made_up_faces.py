"""Vectors whose similarities are set by hand, and grouping and matching on them."""

import math

import numpy as np

from facetagd.domain import ids
from facetagd.domain.label_state import LabelState
from facetagd.recognition import group_ids
from facetagd.recognition.embedding_table import EmbeddingTable
from facetagd.recognition.grouper import Grouper
from facetagd.recognition.match import UNKNOWN, Matcher, Rules

AXES = np.eye(128, dtype=np.float32)


def faces_like(centre, count, alike=0.7, seed=0):
    """Any two have a cosine of about `alike`."""
    noise = np.random.default_rng(seed).normal(size=(count, 128))
    vectors = alike**0.5 * centre + (1 - alike) ** 0.5 * noise / np.linalg.norm(noise, axis=1, keepdims=True)
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def towards(cosine, axis=1):
    return cosine * AXES[0] + math.sqrt(1 - cosine**2) * AXES[axis]


def population(vectors, pictures=None, quality=1.0, taken=None):
    faces = EmbeddingTable(128)
    columns = pictures or range(len(vectors)), *(np.broadcast_to(part, len(vectors)) for part in (quality, taken))
    faces.extend(list(zip(range(len(vectors)), *columns, (v.tobytes() for v in vectors), strict=True)))
    return faces


def named(grouping, old=None):
    found = group_ids.inherit(old or [None] * len(grouping.labels), grouping.labels, ids.new_group)
    return [found.get(label) for label in grouping.labels.tolist()]


def recluster(pack, faces, old=None, label_state=None, **options):
    return named(Grouper(faces, label_state or LabelState(), pack.thresholds, **options).afresh(), old)


def outcomes(pack, faces, label_state, group=None, matched=(), rules=Rules(True, -math.inf), **options):  # noqa: B008
    """With the groups given, or else as they form."""
    grouping = Grouper(faces, label_state, pack.thresholds).afresh()
    if group:
        grouping = grouping._replace(labels=group_ids.as_labels(group))
    matcher = Matcher(
        faces, grouping, label_state, dict.fromkeys(label_state.people, rules), pack.thresholds, **options
    )
    found = matcher.conclude(np.arange(len(faces)), dict(matched))
    return [found.get(face, UNKNOWN) for face in range(len(faces))]


def states(*arguments, **options):
    return [outcome.state for outcome in outcomes(*arguments, **options)]
