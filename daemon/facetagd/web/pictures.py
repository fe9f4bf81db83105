"""Pictures, by the id of a face and never by path."""

from flask import Blueprint, Response, abort

from facetagd.queries.face_details import FaceDetails
from facetagd.web.site import site

routes = Blueprint("pictures", __name__)


@routes.get("/crop/<label>")
def crop(label: str) -> Response:
    return _jpeg(face_by(label).crop())


@routes.get("/photo/<label>")
def photo(label: str) -> Response:
    """The one request that reads a photo."""
    source = face_by(label).source()
    return _jpeg(site().previews.jpeg(*source) if source else None)


def face_by(label: str) -> FaceDetails:
    return FaceDetails.find(site().db(), label) or abort(404, "There is no such face.")


def _jpeg(data: bytes | None) -> Response:
    if not data:
        abort(404, "The photo is offline, or has changed.")
    return Response(data, mimetype="image/jpeg", headers={"Cache-Control": "private, max-age=600"})
