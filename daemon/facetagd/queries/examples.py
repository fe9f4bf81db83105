"""The faces that `find --like` ranks the library against."""

import logging
import math
import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from facetagd.domain import ids
from facetagd.domain.face import Face
from facetagd.domain.pack import Pack
from facetagd.errors import BadPhotoError, FacetagdError, UsageError
from facetagd.labelling.identities import read_label_state
from facetagd.queries.unstored_analysis import UnstoredAnalysis, photos_under
from facetagd.recognition.embedding_table import as_vectors
from facetagd.recognition.index import Vectors
from facetagd.recognition.prototypes import PROTOTYPES
from facetagd.recognition.sampling import farthest_points
from facetagd.recognition.shared_face import own_faces
from facetagd.store import evidence
from facetagd.store.database import Database

log = logging.getLogger(__name__)

MOST_PHOTOS = 500


def of_person(db: Database, pack: Pack, person: str) -> Vectors:
    """A varied sample of the vectors of a person's confirmed faces."""
    label_state = read_label_state(db)
    faces = [
        face for face, person_id in label_state.confirmed.items() if label_state.registry.name_of(person_id) == person
    ]
    vectors = as_vectors((evidence.vector_of(db, face) for face in faces), pack.embedder.dimensions)
    if not len(vectors := vectors[vectors.any(axis=1)]):
        raise FacetagdError(f"{person} has no clear confirmed face to compare with. Name one, or use --like.")
    return vectors[farthest_points(vectors, PROTOTYPES)]


def of_examples(
    db: Database, analysis: UnstoredAnalysis, examples: Sequence[str], counted: Callable[[list[Path]], Iterable[Path]]
) -> Vectors:
    """The vectors of the faces that the examples mean. Each is a photo, a folder or a face's id."""
    paths, known = [], []
    for text in examples:
        if os.path.exists(path := Path(text).expanduser()):
            paths += sorted(photos_under(path)) if path.is_dir() else [path]
        elif face := evidence.find_face(db, ids.respelled(text), analysis.pack.namespace):
            known.append(evidence.vector_of(db, face))
        else:
            raise UsageError(f"{text} is no photo, folder or face's id. Check it.")
    if len(paths) > MOST_PHOTOS:
        raise UsageError(f"That is {len(paths):,} photos, and --like takes {MOST_PHOTOS}. A few clear ones will do.")
    try:
        read = analysis.usable_faces if len(paths) == 1 else analysis.usable_or_none
        faces_by_photo = {path: read(path) for path in counted(paths)}
    except BadPhotoError as error:
        raise FacetagdError(f"Cannot read {paths[0]}: {error}.") from None
    vectors = as_vectors(
        [*known, *(face.vector for face in _meant(analysis, faces_by_photo))], analysis.pack.embedder.dimensions
    )
    if not vectors.any():
        raise FacetagdError(f"There is no clear face in {', '.join(examples)}. Give a sharper or closer photo.")
    return vectors


def _meant(analysis: UnstoredAnalysis, faces_by_photo: dict[Path, list[Face]]) -> list[Face]:
    """Pick from each photo the face that the photos share, or if they share none, the most prominent."""
    picks = own_faces([analysis.vectors(faces) for faces in faces_by_photo.values()], analysis.pack.thresholds)
    meant = []
    for (path, faces), pick in zip(faces_by_photo.items(), picks, strict=True):
        if pick is not None:
            meant.append(faces[pick])
        elif faces and set(picks) == {None}:
            meant.append(max(faces, key=_prominence))
            log.warning("%s has %d faces, and the most prominent is used. For another, crop it.", path, len(faces))
        elif len(faces_by_photo) > 1:
            log.warning("%s is skipped: %s.", path, "it is unclear which face is meant" if faces else "it has no face")
    return meant


def _prominence(face: Face) -> float:
    """Higher for a face that is larger, and nearer the middle of its photo."""
    return face.box.w * face.box.h * (1 - math.dist(face.box.centre, (0.5, 0.5))) ** 2
