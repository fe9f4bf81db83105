"""Pictures, by the id of a face and never by path."""

from flask import Blueprint, Response, abort

from facetagd.store import evidence, notes, photos
from facetagd.web.site import site

routes = Blueprint("pictures", __name__)


@routes.get("/crop/<label>")
def crop(label: str) -> Response:
    return _jpeg(evidence.portrait(site().db(), face_by(label))[2])


@routes.get("/photo/<label>")
def photo(label: str) -> Response:
    """The one request that reads a photo."""
    db = site().db()
    found = photos.showing(db, face_by(label))
    picture = found and evidence.picture_of(db, found.id)
    return _jpeg(site().previews.jpeg(found, picture) if found and picture else None)


def face_by(label: str) -> int:
    db = site().db()
    return evidence.find_face(db, label, notes.NAMESPACE.get(db)) or abort(404, "There is no such face.")


def _jpeg(data: bytes | None) -> Response:
    if not data:
        abort(404, "The photo is offline, or has changed.")
    return Response(data, mimetype="image/jpeg", headers={"Cache-Control": "private, max-age=600"})
