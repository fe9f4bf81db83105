"""Recording what a worker found in a photo."""

from facetagd.domain.decision import Kind
from facetagd.domain.pack import Pack
from facetagd.labelling import edited_pictures
from facetagd.labelling.sources.tag_import import TagImport
from facetagd.media.registry import is_raw
from facetagd.pipeline.executors.workers import Examined
from facetagd.store import decisions, evidence, notes, photos
from facetagd.store.database import Database
from facetagd.store.evidence import Picture
from facetagd.store.photos import Photo
from facetagd.store.scrub import UNCACHED


def store(db: Database, pack: Pack, photo: Photo, found: Examined) -> None:
    previous = evidence.picture_of(db, photo.id)
    with db.transaction():
        number = evidence.add_picture(db, found.fingerprint, found.frame, found.thumbnail)
        picture = Picture(number, found.fingerprint, found.frame, None, None)
        is_new = found.faces is not None and evidence.add_faces(
            db, number, found.fingerprint, pack.namespace, found.faces
        )
        tag_import = TagImport(db, pack, picture)
        for earlier in _possible_originals(db, pack, photo, found, previous) if is_new else ():
            if (heirs := edited_pictures.follow_edit(db, pack, earlier, picture)) is not None:
                tag_import.inherit(earlier, heirs)
        if previous and previous.id != number:
            photos.note_departure(db, photo)
        description, is_library = found.description, photo.priority != photos.REFERENCE
        if is_library:  # of a reference photo, its folder says who it shows
            has_our_names = tag_import.import_photo(photo, found.packets, previous and previous.fingerprint)
            # The database must not keep a name that we take out of the photo, nor that of someone forgotten.
            if description and (has_our_names or decisions.in_force(db, Kind.FORGET)):
                description = UNCACHED
        photos.set_done(db, photo, number, description if is_library else None, (found.taken, found.corrected_taken))
        if evidence.update_date(db, number) and not is_new:
            notes.DATES_CHANGED.increment(db)
        for name, other in photos.same_shot(db, photo):
            if is_raw(name) != is_raw(photo.path.name):
                _pair(db, pack, *((other, number) if is_raw(name) else (number, other)))


def _possible_originals(
    db: Database, pack: Pack, photo: Photo, found: Examined, previous: Picture | None
) -> list[Picture]:
    """The pictures of which a new one may be an edit, going by its file's name and by our record in its files."""
    fingerprints = [previous.fingerprint] if previous else []
    fingerprints += [file_tags.picture for _, _, file_tags in found.packets if file_tags.picture]
    fingerprints += photos.departed_namesakes(db, photo) + photos.decided_with_similar_name(db, photo)
    others = (evidence.find_picture(db, own, pack.namespace) for own in dict.fromkeys(fingerprints))
    return [picture for picture in others if picture and picture.fingerprint != found.fingerprint]


def _pair(db: Database, pack: Pack, raw: int, developed: int) -> None:
    """Their name and time of capture show that the two are one shot, so there a face's place is evidence too."""
    for face, (leader, cosine, in_place) in edited_pictures.counterparts(db, pack, raw, developed).items():
        if cosine >= pack.thresholds.same_shot or (in_place and (cosine == 0 or cosine >= pack.thresholds.group)):
            evidence.add_raw_pair(db, face, leader)
