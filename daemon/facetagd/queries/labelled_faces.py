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
    """The vectors of a sample of the library's confirmed faces, by person."""
    by_person = defaultdict(list)
    for face, person in read_label_state(db).confirmed.items():
        by_person[person].append(face)
    sampled = {
        person: as_vectors((evidence.vector_of(db, face) for face in faces), pack.embedder.dimensions)
        for person, faces in sample(by_person).items()
    }
    return {person: vectors[vectors.any(axis=1)] for person, vectors in sampled.items()}


def labelled_photos(folder: Path) -> list[tuple[str, Path]]:
    """A sample of the photos in a folder's subfolders, each with its subfolder's name as the person."""
    by_person: dict[str, list[Path]] = defaultdict(list)
    for path in sorted(photos_under(folder)):
        if path.parent != folder:
            by_person[names.key(path.relative_to(folder).parts[0])].append(path)
    return [(person, path) for person, paths in sample(by_person).items() for path in paths]


def faces_in(photos: Iterable[tuple[str, Path]], analysis: UnstoredAnalysis) -> Labelled:
    """Analyse labelled photos, and keep from each the vector of the face that the person's photos share."""
    by_person, labelled = defaultdict(list), {}
    for person, path in photos:
        by_person[person].append(analysis.vectors(analysis.usable_or_none(path)))
    for person, per_photo in by_person.items():
        picks = zip(per_photo, own_faces(per_photo, analysis.pack.thresholds), strict=True)
        labelled[person] = np.array([faces[pick] for faces, pick in picks if pick is not None], np.float32)
    return labelled
