"""Decisions follow faces into an edited picture: one that was cropped, turned, retouched or saved again.

That needs evidence of the same face in the same shot, by vectors or by the likeness of the whole pictures.
A box in the same place is none.
"""

import numpy as np

from facetagd.domain.geometry import SAME_FACE
from facetagd.domain.pack import Pack
from facetagd.recognition.embedding_table import as_vectors
from facetagd.recognition.near_duplicates import edited_copy
from facetagd.store import decisions, evidence
from facetagd.store.database import Database
from facetagd.store.evidence import Picture

SAME_SCENE = 0.97  # the correlation of two thumbnails. Two photos of one person seldom pass 0.86.


def follow_edit(db: Database, pack: Pack, earlier: Picture, picture: Picture) -> dict[int, int] | None:
    """If `picture` is an edit of the `earlier` one, pass the decisions on to its faces.

    Returns each earlier face's heir, which is the same face in the new picture, or None if this is no edit.
    """
    same_scene, limits = _is_same_scene(db, earlier.id, picture.id), pack.thresholds
    heirs = {}
    for face, (heir, cosine, in_place) in counterparts(db, pack, earlier.id, picture.id).items():
        # A face that was too poor to be given a vector has the cosine 0.
        if cosine >= edited_copy(limits) or (same_scene and in_place and (cosine == 0 or cosine >= limits.alike)):
            heirs[face] = heir
    if not heirs and not same_scene:
        return None
    evidence.add_edit(db, picture.id, earlier, heirs)
    on_new_picture = decisions.rulings(db, pack.namespace, [picture.fingerprint], even_undone=True)
    passed_on = {(ruling.decision, ruling.face) for ruling in on_new_picture}
    for ruling in decisions.rulings(db, pack.namespace, [earlier.fingerprint], even_undone=True):
        if ruling.face in heirs and (ruling.decision, heirs[ruling.face]) not in passed_on:
            decisions.pass_on(db, ruling.decision, heirs[ruling.face])
    return heirs


def counterparts(db: Database, pack: Pack, picture: int, other: int) -> dict[int, tuple[int, float, bool]]:
    """For each face in one picture: the likeliest in another, their cosine, and whether they are in the same place."""
    vectors, other_vectors = (evidence.vectors_in(db, number, pack.namespace) for number in (picture, other))
    if not vectors or not other_vectors:
        return {}
    size, matches = pack.embedder.dimensions, {}
    cosines = as_vectors(vectors.values(), size) @ as_vectors(other_vectors.values(), size).T
    boxes = evidence.boxes_in(db, picture, pack.namespace) | evidence.boxes_in(db, other, pack.namespace)
    for face, row in zip(vectors, cosines, strict=True):
        overlaps = np.array([boxes[face].overlap(boxes[candidate]) for candidate in other_vectors])
        best = int(np.where(row == 0, overlaps * pack.thresholds.group, row).argmax())
        matches[face] = list(other_vectors)[best], row.item(best), overlaps.item(best) >= SAME_FACE
    return matches


def _is_same_scene(db: Database, picture: int, other: int) -> bool:
    thumbnails = [evidence.thumbnail_of(db, number) for number in (picture, other)]
    greys = [np.frombuffer(thumbnail, np.uint8).astype(float) for thumbnail in thumbnails if thumbnail]
    if len(greys) != 2 or not all(grey.std() for grey in greys):  # a flat picture has no correlation
        return False
    return bool(np.corrcoef(greys[0], greys[1])[0, 1] >= SAME_SCENE)
