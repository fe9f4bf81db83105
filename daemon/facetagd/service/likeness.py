"""The faces that `find --like` ranks the library against."""

import logging
import math
import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from facetagd import ids
from facetagd.errors import BadPhotoError, FacetagdError, UsageError
from facetagd.faces.face import Face
from facetagd.faces.pack import Pack
from facetagd.people.index import Vectors
from facetagd.people.population import as_vectors
from facetagd.people.prototypes import PROTOTYPES
from facetagd.people.references import own_faces
from facetagd.people.spread import spread
from facetagd.service.identities import read_verdicts
from facetagd.service.looking import Looking, photos_under
from facetagd.store import evidence
from facetagd.store.database import Database

log = logging.getLogger(__name__)

MOST_PHOTOS = 500


def of_person(db: Database, pack: Pack, person: str) -> Vectors:
    verdicts = read_verdicts(db)
    faces = [face for face, own in verdicts.confirmed.items() if verdicts.registry.name_of(own) == person]
    vectors = as_vectors((evidence.vector_of(db, face) for face in faces), pack.embedder.dimensions)
    if not len(vectors := vectors[vectors.any(axis=1)]):
        raise FacetagdError(f"{person} has no clear confirmed face to compare with. Name one, or use --like.")
    return vectors[spread(vectors, PROTOTYPES)]


def of_examples(
    db: Database, looking: Looking, examples: Sequence[str], counted: Callable[[list[Path]], Iterable[Path]]
) -> Vectors:
    """Each example is a photo, a folder or a face's id."""
    paths, known = [], []
    for text in examples:
        if os.path.exists(path := Path(text).expanduser()):
            paths += sorted(photos_under(path)) if path.is_dir() else [path]
        elif face := evidence.find_face(db, ids.respelled(text), looking.pack.namespace):
            known.append(evidence.vector_of(db, face))
        else:
            raise UsageError(f"{text} is no photo, folder or face's id. Check it.")
    if len(paths) > MOST_PHOTOS:
        raise UsageError(f"That is {len(paths):,} photos, and --like takes {MOST_PHOTOS}. A few clear ones will do.")
    try:
        read = looking.usable_faces if len(paths) == 1 else looking.usable_or_none
        found = {path: read(path) for path in counted(paths)}
    except BadPhotoError as error:
        raise FacetagdError(f"Cannot read {paths[0]}: {error}.") from None
    vectors = as_vectors([*known, *(face.vector for face in _meant(looking, found))], looking.pack.embedder.dimensions)
    if not vectors.any():
        raise FacetagdError(f"There is no clear face in {', '.join(examples)}. Give a sharper or closer photo.")
    return vectors


def _meant(looking: Looking, found: dict[Path, list[Face]]) -> list[Face]:
    """The face that the photos share. Only if there is none, the one that stands out in each."""
    picks = own_faces([looking.vectors(faces) for faces in found.values()], looking.pack.thresholds)
    meant = []
    for (path, faces), pick in zip(found.items(), picks, strict=True):
        if pick is not None:
            meant.append(faces[pick])
        elif faces and set(picks) == {None}:
            meant.append(max(faces, key=_prominence))
            log.warning("%s has %d faces, and the most prominent is used. For another, crop it.", path, len(faces))
        elif len(found) > 1:
            log.warning("%s is skipped: %s.", path, "it is unclear which face is meant" if faces else "it has no face")
    return meant


def _prominence(face: Face) -> float:
    return face.box.w * face.box.h * (1 - math.dist(face.box.centre, (0.5, 0.5))) ** 2
