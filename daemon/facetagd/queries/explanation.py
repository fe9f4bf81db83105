"""Gathering all that is known about one photo, stage by stage, for `explain`."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from facetagd.config.schema import Config
from facetagd.domain.face import NAMED_STATES, Face, grade
from facetagd.domain.geometry import Frame
from facetagd.errors import BadPhotoError, FacetagdError
from facetagd.media.image_file import ImageFile
from facetagd.media.library_trees import trees
from facetagd.media.pixels import Pixels
from facetagd.queries import ranking, readiness, why
from facetagd.queries.candidates import Candidates
from facetagd.queries.selection import clock
from facetagd.queries.unstored_analysis import UnstoredAnalysis, open_picture
from facetagd.store import conclusions, evidence, ledger, notes, photos
from facetagd.store.database import Database
from facetagd.store.photos import PhotoStatus, Role
from facetagd.wording import local_time

NEAREST = 4

Line = dict[str, Any]


class Explanation(NamedTuple):
    """The facts that `explain` prints, and the images that `explain --image` draws with them."""

    facts: Line
    pixels: Pixels | None
    neighbours: list[list[bytes]]  # the crops of each face's nearest


def explain(db: Database, config: Config, path: Path) -> Explanation:
    """Gather the facts on a photo from the index. One that is not in it is analysed now, and nothing is stored."""
    analysis, row = UnstoredAnalysis(config, readiness.scanned_pack(db, config)), photos.at(db, path)
    known = evidence.picture_of(db, row["id"]) if row and row["status"] == PhotoStatus.DONE else None
    picture = pixels = trouble = None
    try:
        picture = open_picture(path, known.frame.orientation if known else None)
        pixels = picture.pixels()
    except BadPhotoError as error:
        if not row:
            raise FacetagdError(f"Cannot read {path}: {error}.") from None
        picture, trouble = None, str(error)
    if picture:
        known = evidence.find_picture(db, picture.fingerprint, analysis.pack.namespace)
    stored = evidence.faces_in(db, known.id, analysis.pack.namespace) if known else []
    faces = [face for _, _, face in stored] if known or pixels is None else analysis.faces(pixels)
    nearest = ranking.nearest(db, analysis.vectors(faces), NEAREST, known and known.id) if faces else []
    frame, taken = (source.frame, source.taken) if (source := known or picture) else (None, None)
    candidates, lines = Candidates(db, config, analysis.pack), []
    for position, face in enumerate(faces):
        face_id, label = stored[position][:2] if known else (None, None)
        lines.append(
            {
                "id": label,
                **_seen(face),
                "nearest": [_neighbour(db, *pair) for pair in nearest[position]],
                "candidates": candidates.of(face, face_id, taken),
                **_concluded(db, face_id),
            }
        )
    conclusions.note_listed(db, [label for _, label, _ in stored])
    facts = {
        "path": str(path),
        "standing": _standing(db, config, path, row, bool(known), trouble),
        "decoded": frame and _decoded(frame, picture, pixels) | {"taken": clock(taken), "pack": analysis.pack.name},
        "faces": lines,
        "written": list(_written(db, path)),
        "not_written": list(_not_written(db, row, lines)),
    }
    crops = [[evidence.crop_of(db, face) for face, _ in neighbours] for neighbours in nearest]
    return Explanation(facts, pixels, crops)


def _standing(db: Database, config: Config, path: Path, row: Any, known: bool, trouble: str | None) -> str:
    """A sentence on whether the photo is in the library, and if not, why."""
    source = "The same picture is in the index" if known else "It was analysed just now, and nothing is stored"
    if not row:
        tree = next((tree for root, tree in trees(config).items() if path.is_relative_to(root)), None)
        if not tree:
            return f"It is outside the library's folders, so it gets no names. {source}."
        if not tree.lists(path):
            return (
                f"It is passed over, by `exclude`, as a hidden file or for its suffix, so it gets no names. {source}."
            )
        return f"It has not been noticed yet. Run `facetagd scan`. {source}."
    if row["offline"]:
        return f"Its folder is offline: {row['offline']}. This is what was last known."
    if row["error"] or trouble:
        return f"It cannot be read: {trouble or row['error']}."
    if row["status"] == PhotoStatus.PENDING or not known:
        return f"It is new or has changed, and waits for its turn. {source}."
    return (
        "It is in the library." if row["role"] == Role.LIBRARY else "It is a reference photo. Those are never tagged."
    )


def _decoded(frame: Frame, picture: ImageFile | None, pixels: Pixels | None) -> Line:
    return {
        "format": picture and picture.format,
        "stored_size": frame[:2],
        "orientation": frame.orientation,
        "upright_size": frame.upright_size,
        "turned_by": picture and picture.turned_by,
        "working_size": None if pixels is None else pixels.shape[1::-1],
    }


def _seen(face: Face) -> Line:
    return {
        "box": face.box,
        "landmarks": np.frombuffer(face.landmarks, "<f4").reshape(-1, 2).astype(float).round(4).tolist(),
        "detector_score": face.detector_score,
        "quality": face.quality,
        "grade": grade(face.quality),
        "flaws": face.flaws.split(),
    }


def _neighbour(db: Database, face: int, score: float) -> Line:
    conclusion, photo = conclusions.of_face(db, face), photos.showing(db, face)
    line = {"id": evidence.label_of(db, face), "score": score, "path": photo and str(photo.path)}
    return line | {"group": conclusion.group, "state": conclusion.state, "person": conclusion.person}


def _concluded(db: Database, face: int | None) -> Line:
    """A face's group, state and name, with the reason. `face` is None for one that is not in the index."""
    conclusion = conclusions.of_face(db, face or 0)
    line = {key: getattr(conclusion, key) for key in ("group", "state", "person", "score")} | {
        "to_write": bool(conclusion.written)
    }
    unseen: Line = {"reason": "No name: the face is not in the index.", "match": None, "decisions": []}
    return line | (why.of_face(db, face) if face else unseen)


def _written(db: Database, photo: Path) -> Iterator[Line]:
    """Our latest write to each of the photo's files."""
    for file, time, names, digest in ledger.latest_for(db, photo):
        current_digest = None
        with suppress(OSError), file.open("rb") as stream:
            current_digest = hashlib.file_digest(stream, "sha256").hexdigest()
        if current_digest == digest:
            since = "unchanged"
        elif current_digest:
            since = "changed"
        else:
            since = "gone"
        yield {"file": str(file), "embedded": file == photo, "time": local_time(time), "names": names, "since": since}


def _not_written(db: Database, row: Any, faces: list[Line]) -> Iterator[str]:
    """Sentences on why the photo's files lack a name that might be expected."""
    if not row or row["role"] != Role.LIBRARY:
        return
    for face in faces:
        if face["state"] in NAMED_STATES and not face["to_write"]:
            remedy = "`facetagd retag` ends the `untag`" if notes.IS_UNTAGGED.get(db) else "list them under `people:`"
            yield f"facetagd does not write {face['person']}. To change that, {remedy}."
    for column, text in (
        ("tag_error", "Writing failed: {}."),
        ("not_embedded", "The names are in a sidecar, and not in the photo: {}."),
        ("would", "This is a dry run, which would change: {}."),
        ("retag", "Its files are still to be brought up to date, by the daemon or the next `facetagd scan`."),
    ):
        if row[column]:
            yield text.format(row[column])
