"""Recording the result of a photo's analysis in the database."""

from facetagd.domain.decision import Kind
from facetagd.domain.file_tags import EMBEDDED, SIDECAR, PhotoMetadata, TagsInFile
from facetagd.domain.pack import Pack
from facetagd.labelling import edited_pictures
from facetagd.labelling.sources.tag_import import TagImport
from facetagd.media.registry import is_raw
from facetagd.pipeline.analysis_types import AnalysisResult
from facetagd.store import decisions, evidence, notes, photo_queue, photos
from facetagd.store.database import Database
from facetagd.store.evidence import Picture
from facetagd.store.photos import Photo
from facetagd.store.scrub import UNCACHED


def store(db: Database, pack: Pack, photo: Photo, result: AnalysisResult) -> None:
    """Record a photo's picture and faces, import the names in its files, and mark it as done."""
    metadata = result.metadata
    previous = evidence.picture_of(db, photo.id)
    with db.transaction():
        picture_id = evidence.add_picture(db, metadata.fingerprint, metadata.frame, result.thumbnail)
        picture = Picture(picture_id, metadata.fingerprint, metadata.frame, None, None)
        is_new = result.faces is not None and evidence.add_faces(
            db, picture_id, metadata.fingerprint, pack.namespace, result.faces
        )
        tag_import = TagImport(db, pack, picture)
        if is_new:
            for earlier in _possible_originals(db, pack, photo, metadata, previous):
                if (heirs := edited_pictures.follow_edit(db, pack, earlier, picture)) is not None:
                    tag_import.inherit(earlier, heirs)
        if previous and previous.id != picture_id:
            photos.note_departure(db, photo)
        description = None
        if photo.priority != photos.REFERENCE:  # a reference photo's folder says who it shows, not its tags
            packets = _tags_by_file(photo, metadata)
            has_our_names = tag_import.import_photo(photo, packets, previous and previous.fingerprint)
            description = _description_to_keep(db, result, has_our_names)
        photo_queue.set_done(db, photo, picture_id, description, (metadata.taken, metadata.corrected_taken))
        if evidence.update_date(db, picture_id) and not is_new:
            notes.DATES_CHANGED.increment(db)
        for name, other_id in photos.same_shot(db, photo):
            if is_raw(name) and not is_raw(photo.path.name):
                _pair_faces(db, pack, raw=other_id, developed=picture_id)
            elif is_raw(photo.path.name) and not is_raw(name):
                _pair_faces(db, pack, raw=picture_id, developed=other_id)


def _tags_by_file(photo: Photo, metadata: PhotoMetadata) -> list[TagsInFile]:
    """The tags of each packet with the path of its file, which the analysis does not know. The photo's come first."""
    found: list[TagsInFile] = []
    if metadata.embedded_tags:
        found.append((EMBEDDED, photo.path, metadata.embedded_tags))
    for name, tags in metadata.sidecar_tags.items():
        found.append((SIDECAR, photo.path.with_name(name), tags))
    return found


def _description_to_keep(db: Database, result: AnalysisResult, has_our_names: bool) -> bytes | None:
    """The description for the database, or UNCACHED if it must be read from the photo whenever it is needed."""
    metadata = result.metadata
    if result.faces == [] and not any(tags.has_record for tags in metadata.all_tags):
        return None  # nothing will be written for this photo
    # The database must not keep a name that we take out of the photo, nor that of someone forgotten.
    if metadata.description and (has_our_names or decisions.in_force(db, Kind.FORGET)):
        return UNCACHED
    return metadata.description


def _possible_originals(
    db: Database, pack: Pack, photo: Photo, metadata: PhotoMetadata, previous: Picture | None
) -> list[Picture]:
    """The pictures of which a new one may be an edit, going by its file's name and by our record in its files."""
    fingerprints = [previous.fingerprint] if previous else []
    fingerprints += [tags.picture for tags in metadata.all_tags if tags.picture]
    fingerprints += photos.departed_namesakes(db, photo) + photos.decided_with_similar_name(db, photo)
    others = (evidence.find_picture(db, own, pack.namespace) for own in dict.fromkeys(fingerprints))
    return [picture for picture in others if picture and picture.fingerprint != metadata.fingerprint]


def _pair_faces(db: Database, pack: Pack, raw: int, developed: int) -> None:
    """Link the faces of a RAW + JPEG pair, given the ids of its two pictures.

    File name and time of capture show that the two are one shot, so a face's position counts as evidence too.
    """
    for face, (leader, cosine, in_place) in edited_pictures.counterparts(db, pack, raw, developed).items():
        if cosine >= pack.thresholds.same_shot or (in_place and (cosine == 0 or cosine >= pack.thresholds.group)):
            evidence.add_raw_pair(db, face, leader)
