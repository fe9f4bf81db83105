"""Gathering labelled faces for `models evaluate`."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from facetagd.domain import names
from facetagd.domain.pack import Pack
from facetagd.labelling.identities import read_label_state
from facetagd.queries.unstored_analysis import UnstoredAnalysis, photos_under
from facetagd.recognition.calibration import sample
from facetagd.recognition.embedding_table import as_vectors
from facetagd.recognition.index import Vectors
from facetagd.recognition.shared_face import own_faces
from facetagd.store import evidence
from facetagd.store.database import Database

Labelled = dict[str, Vectors]  # by person


def confirmed_faces(db: Database, pack: Pack) -> Labelled:
    by_person = defaultdict(list)
    for face, person in read_label_state(db).confirmed.items():
        by_person[person].append(face)
    found = {
        person: as_vectors((evidence.vector_of(db, face) for face in faces), pack.embedder.dimensions)
        for person, faces in sample(by_person).items()
    }
    return {person: vectors[vectors.any(axis=1)] for person, vectors in found.items()}


def labelled_photos(folder: Path) -> list[tuple[str, Path]]:
    """With the name of the subfolder that each is in."""
    by_person: dict[str, list[Path]] = defaultdict(list)
    for path in sorted(photos_under(folder)):
        if path.parent != folder:
            by_person[names.key(path.relative_to(folder).parts[0])].append(path)
    return [(person, path) for person, paths in sample(by_person).items() for path in paths]


def faces_in(photos: Iterable[tuple[str, Path]], analysis: UnstoredAnalysis) -> Labelled:
    """Of each photo, the face that the person's photos share."""
    found, labelled = defaultdict(list), {}
    for person, path in photos:
        found[person].append(analysis.vectors(analysis.usable_or_none(path)))
    for person, own in found.items():
        picks = zip(own, own_faces(own, analysis.pack.thresholds), strict=True)
        labelled[person] = np.array([faces[pick] for faces, pick in picks if pick is not None], np.float32)
    return labelled
