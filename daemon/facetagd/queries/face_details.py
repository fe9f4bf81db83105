"""One face, by the id that the owner knows it by."""

from datetime import UTC, datetime
from typing import Any

from facetagd.queries import why
from facetagd.store import conclusions, evidence, notes, photos
from facetagd.store.database import Database
from facetagd.store.evidence import Picture
from facetagd.store.photos import Photo


class FaceDetails:
    """What the review page shows of one face: its crop, its photo and its facts."""

    def __init__(self, db: Database, face: int) -> None:
        self._db, self._face = db, face

    @classmethod
    def find(cls, db: Database, label: str) -> "FaceDetails | None":
        face = evidence.find_face(db, label, notes.NAMESPACE.get(db))
        return cls(db, face) if face else None

    def crop(self) -> bytes:
        return evidence.crop_of(self._db, self._face)

    def source(self) -> tuple[Photo, Picture] | None:
        """A photo that shows the face, with its picture."""
        photo = photos.showing(self._db, self._face)
        picture = photo and evidence.picture_of(self._db, photo.id)
        return (photo, picture) if photo and picture else None

    def facts(self) -> dict[str, Any]:
        """What is concluded of the face and why, and where it is if a photo still shows it."""
        db, face = self._db, self._face
        facts = {"own": conclusions.of_face(db, face), "why": why.of_face(db, face)}
        if not (source := self.source()):
            return facts
        photo, picture = source
        return facts | {
            "path": str(photo.path),
            "box": evidence.place_of(db, face)[1],
            "size": picture.frame.upright_size,
            "taken": None if picture.taken is None else datetime.fromtimestamp(picture.taken, UTC),
        }
