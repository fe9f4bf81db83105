"""Reading who is who from people_dir, which has a folder of photos for each person."""

import os
from collections import defaultdict
from functools import partial

from facetagd.domain import names
from facetagd.domain.decision import Kind, Source
from facetagd.domain.pack import Pack
from facetagd.labelling.sources.claims import Claims, Statement
from facetagd.recognition.embedding_table import as_vectors
from facetagd.recognition.shared_face import own_faces
from facetagd.store import decisions, evidence, photo_queue, photos
from facetagd.store.database import Database
from facetagd.store.photos import Role

References = dict[str, dict[str, tuple[str, int]]]  # by name and fingerprint: the path and the picture's id


def read_references(db: Database, pack: Pack) -> list[str] | None:
    """Confirm the face in each reference photo as the person whom its folder names.

    Returns notices for the owner, or None while people_dir cannot be read as a whole.
    """
    folder = next((folder for folder in photos.folders(db) if folder.role == Role.PEOPLE), None)
    if folder is None:
        return []
    if folder.offline or photo_queue.any_pending(db, photos.REFERENCE):
        return None
    references, notices = _reference_photos(db, folder)
    with decisions.batch(db):
        claims = Claims(db, pack, Source.PEOPLE_DIR)
        picked = _pick_faces(db, pack, claims, references, notices)
        entries = {
            name: {key: Statement(Kind.CONFIRM, partial(list, picked.get((name, key), []))) for key in person_photos}
            for name, person_photos in references.items()
        }
        claims.follow(entries)
    return notices


def _pick_faces(
    db: Database, pack: Pack, claims: Claims, references: References, notices: list[str]
) -> dict[tuple[str, str], list[int]]:
    """By name and fingerprint, the face that a reference photo means. Where that is unclear, it adds a notice."""
    chosen = defaultdict(list)
    for name, person_photos in references.items():
        usable = {key: photo for key, photo in person_photos.items() if not claims.is_forgotten(key)}
        faces = [evidence.vectors_in(db, picture, pack.namespace) for _, picture in usable.values()]
        picks = own_faces([as_vectors(f.values(), pack.embedder.dimensions) for f in faces], pack.thresholds)
        for (key, (path, _)), vectors, pick in zip(usable.items(), faces, picks, strict=True):
            if pick is not None:
                chosen[list(vectors)[pick]].append((name, key, path))
            elif not claims.is_standing(key):
                problem = (
                    f"it is unclear which of its {len(vectors)} faces is {name}" if vectors else "it shows no face"
                )
                notices.append(f"{path} is skipped: {problem}. Add a clear photo of {name} alone.")
    picked = {}
    for face, ((name, key, path), *rivals) in chosen.items():
        if rivals:
            notices.append(f"{path} is also in the folder of {rivals[0][0]}. Remove the wrong one.")
        else:
            picked[name, key] = [face]
    return picked


def _reference_photos(db: Database, folder: photos.Folder) -> tuple[References, list[str]]:
    """Each person's photos, and notices of those that name nobody."""
    references: References = defaultdict(dict)
    spellings: dict[str, str] = {}
    notices = []
    for directory, file, picture, fingerprint in evidence.reference_photos(db):
        path = photos.path_of(os.fsencode(folder.path), directory, file)
        top = os.fsdecode(directory).partition("/")[0]
        try:
            name = names.checked(top)
        except ValueError as error:
            notices.append(
                f"{folder.path / top} is skipped: {error}." if top else f"Move {path} into a person's folder."
            )
            continue
        if picture is not None:
            references[spellings.setdefault(names.key(name), name)][fingerprint] = path, picture
    return references, list(dict.fromkeys(notices))
