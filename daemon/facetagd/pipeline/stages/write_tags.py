"""The tag stage: make each photo's files say what the conclusions say."""

import logging
import os
import sqlite3
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from facetagd.config.schema import Config
from facetagd.domain import names, viewers
from facetagd.errors import ChangedError, FacetagdError, TagError
from facetagd.fs import access, files
from facetagd.fs.files import Stamp
from facetagd.logs import IN_STATUS
from facetagd.media.registry import is_jpeg, is_raw
from facetagd.pipeline import wanted_tags, writing
from facetagd.store import decisions, evidence, imported_tags, ledger, notes, photos, retagging
from facetagd.store.database import Database
from facetagd.store.photos import Photo, Role
from facetagd.store.retagging import TagOutcome
from facetagd.store.scrub import UNCACHED
from facetagd.xmp import plan
from facetagd.xmp.merge import Holder
from facetagd.xmp.overrule import gives_way
from facetagd.xmp.seed import SIDECAR
from facetagd.xmp.wanted import Wanted

log = logging.getLogger(__name__)

BATCH = 20
LONGEST_NAME = 255  # bytes


class TagWriter:
    """Writes names into files, in batches. It is due from a recognition pass until no photo is left to tag.

    Most steps of an import bring it nothing.
    """

    def __init__(self, db: Database, config: Config, on_changed: Callable[[Photo], None]) -> None:
        """`on_changed` is called for a photo that has changed on disk since it was read."""
        self._db, self._config, self._on_changed = db, config, on_changed
        self.is_due = False
        writing.settle_unfinished(db)
        with db.transaction():
            if notes.WRITE_SETTINGS.set(db, [config.write.target, config.write.dry_run, sorted(config.viewers)]):
                retagging.retag_all(db)

    def request(self) -> None:
        self.is_due = True

    def advance(self) -> bool:
        """Tag a few photos, and return whether there were any."""
        self.is_due = _tag_batch(self._db, self._config, self._on_changed) or _check_out_of_reach(
            self._db, self._config
        )
        return self.is_due


def _tag_batch(db: Database, config: Config, on_changed: Callable[[Photo], None]) -> bool:
    batch = retagging.next_to_tag(db, notes.NAMESPACE.get(db), BATCH)
    for photo in batch:
        try:
            _PhotoJob(db, config, photo).run()
        except ChangedError:
            on_changed(photo)
        except (sqlite3.Error, FacetagdError):
            raise
        except Exception as error:  # one odd file must not hold up all the others
            log.exception("Cannot tag %s", photo.path)
            reason = f"{photo.path}: tagging it failed ({error!r}). Please report this"
            retagging.set_tagged(db, photo, TagOutcome(reason, outdated=reason if photo.has_record else None))
    if batch:
        notes.TAGGING_BATCHES.increment(db)
    return bool(batch)


def _check_out_of_reach(db: Database, config: Config) -> bool:
    """Work out from the ledger which files in offline folders still say something that was taken back."""
    for folder in (folder for folder in photos.folders(db) if folder.offline and folder.role == Role.LIBRARY):
        if batch := retagging.next_offline(db, folder, 10 * BATCH):
            with db.transaction():
                for photo in batch:
                    reason = f"{photo.path}: its folder is offline ({folder.offline}). Mount it, or correct the config"
                    retagging.defer_until_online(
                        db, photo, reason if _PhotoJob(db, config, photo).is_behind() else None
                    )
            return True
    return False


class _PhotoJob:
    """Brings the embedded XMP and the sidecars of one photo up to date, and records the outcome."""

    def __init__(self, db: Database, config: Config, photo: Photo) -> None:
        self._db, self._config, self._photo = db, config, photo  # its stamps follow our writes
        picture = evidence.picture_of(db, photo.id)
        assert picture
        self._wanted = replace(wanted_tags.for_picture(db, picture), needed=viewers.needed_by(config.viewers))
        self._has_names = self._wanted.has_names
        # Only a photo in which another program has named someone can have a name to overrule.
        self._may_overrule = self._wanted.may_overrule and bool(imported_tags.of_photo(db, photo))
        self._untag = not (self._has_names or self._may_overrule) and notes.IS_UNTAGGED.get(db)
        self._errors: list[str] = []
        self._outdated: list[str] = []
        self._would: list[str] = []
        self._places: list[str] = []
        self._not_embedded: str | None = None

    def run(self) -> None:
        photo, has_work = self._photo, self._has_names or self._may_overrule
        if has_work or photo.has_record or ledger.has_written(self._db, self._wanted.picture, photo.path):
            embedded = self._embed()
            for name, stamp in photo.sidecars or (self._new_sidecars() if has_work and not embedded else []):
                self._sidecar(photo.path.with_name(name), stamp)
            if not self._config.write.dry_run and not self._errors:
                self._update(access=self._access)
        for error in self._errors:
            log.warning("Cannot write %s.", error, extra=IN_STATUS)
        outcome = TagOutcome(
            error="; ".join(self._errors) or None,
            not_embedded=self._not_embedded if self._has_names else None,
            would="; ".join(self._would) or None,
            places=" ".join(self._places) if self._has_names else None,
            outdated="; ".join(self._outdated) or None,
        )
        retagging.set_tagged(self._db, photo, outcome)

    def is_behind(self) -> bool:
        """Without reading them: whether any of the photo's files says something that was taken back."""
        photo = self._photo
        paths = [photo.path.with_name(name) for name, _ in photo.sidecars]
        if photo.record_in_photo:
            paths.append(photo.path)
        to_overrule = [
            name
            for _, _, name in imported_tags.of_photo(self._db, photo) or ()
            if any(gives_way(name, tag) for tag in self._wanted.tags)
        ]
        return any(self._is_behind(wanted_tags.for_file(self._db, self._wanted, path)) for path in paths) or any(
            names.exact_hash(name) not in ledger.Originals(self._db) or not photo.has_record for name in to_overrule
        )

    @cached_property
    def _access(self) -> str:
        try:
            return access.signature(self._photo.path)
        except FileNotFoundError:
            raise ChangedError(self._photo.path) from None

    def _new_sidecars(self) -> list[tuple[str, None]]:
        """The sidecars to make for a photo that has none: each one's name, and None for its stamp."""
        path, short = self._photo.path, self._photo.owns_stem
        if short and len(os.fsencode(f"{path.name}.xmp")) > LONGEST_NAME:
            return [(f"{path.stem}.xmp", None)]
        kinds = viewers.raw_sidecars(self._config.viewers) if short and is_raw(path.name) else [viewers.LONG]
        return [(f"{path.name if kind == viewers.LONG else path.stem}.xmp", None) for kind in kinds]

    def _sidecar(self, path: Path, stamp: Stamp | None) -> None:
        wanted, change = wanted_tags.for_file(self._db, self._wanted, path), None
        try:
            wanted = wanted_tags.with_description(wanted, self._photo)
            if self._untag and stamp:
                change = plan.untag_sidecar(path, stamp, wanted, self._earlier(path))
            else:
                change = plan.tag_sidecar(path, stamp, wanted)
            if stamp and not self._untag:
                change = self._keep_private(path, stamp, change)
            self._carry_out(change)
        except (TagError, OSError) as error:
            self._fail(path, error, change.takes_back if change else stamp is not None and self._is_behind(wanted))
            return
        short = viewers.RAW_SHORT if is_raw(self._photo.path.name) else viewers.SHORT
        self._places.append(viewers.LONG if len(path.stem) == len(self._photo.path.name) else short)

    def _keep_private(self, path: Path, stamp: Stamp, change: plan.FileChange | None) -> plan.FileChange | None:
        """Before anything more is written into it, a sidecar with our record loses the readers that its photo lacks.

        One that we made also gains those that its photo has gained. Returns the change, for the sidecar's new stamp.
        """
        record = change.record if change else plan.record_in_sidecar(path, stamp)
        if not record.picture or self._config.write.dry_run:
            return change
        if SIDECAR in record.made and self._photo.access not in (None, self._access):
            access.share(path, self._photo.path)
        try:
            access.narrow(path, self._photo.path)
        except PermissionError:
            if not (change and change.takes_back):  # which must not wait
                raise
        if (new_stamp := files.stamp(path)) is None or new_stamp[:2] != stamp[:2]:
            raise ChangedError(path)
        self._note_sidecar(path, new_stamp)
        return change and replace(change, stamp=new_stamp)

    def _embed(self) -> bool:
        """Update the XMP in the photo itself, where that is due. Returns whether it needs no new sidecar."""
        photo, asked = self._photo, self._config.write.target == "embedded"
        # With names going into sidecars, those that the photo has of ours must still be kept right.
        if not asked and not photo.record_in_photo:
            return False
        path, wanted, change = photo.path, wanted_tags.for_file(self._db, self._wanted, photo.path), None
        try:
            if self._untag:
                change = plan.untag_photo(path, photo.stamp, wanted, self._earlier(path))
            else:
                change = plan.tag_photo(path, photo.stamp, wanted, Holder.PHOTO if asked else Holder.PHOTO_LEFT_ALONE)
            self._carry_out(change)
        except (TagError, OSError) as error:
            lasting = isinstance(error, TagError | PermissionError)  # a full disk is no reason for a sidecar
            self._not_embedded = writing.reason(error) if asked and lasting else None
            is_outdated = photo.record_in_photo and (change.takes_back if change else self._is_behind(wanted))
            if is_outdated or not lasting:
                self._fail(path, error, is_outdated)
            return asked and not lasting
        if asked:
            self._places.append(viewers.EMBEDDED)
            if is_jpeg(path.name) and viewers.IPTC in wanted.needed:
                self._places.append(viewers.IPTC)
        return asked

    def _is_behind(self, wanted: Wanted) -> bool:
        """For a file that cannot be read: whether, going by the ledger, it says something that was taken back."""
        last_record, others = wanted.history.last_record, wanted.history.other_records
        if last_record:
            return wanted.finds_fault_with(last_record, self._untag)
        records = others if self._photo.has_record else ()
        if not records:  # another state folder wrote it, if any did
            return self._photo.has_record and bool(decisions.last_take_back(self._db))
        return any(wanted.finds_fault_with(record, self._untag) for record in records)

    def _fail(self, path: Path, error: TagError | OSError, is_outdated: bool) -> None:
        self._errors.append(f"{path}: {writing.reason(error)}")
        if is_outdated:
            self._outdated.append(self._errors[-1])

    def _earlier(self, path: Path) -> list[bytes]:
        """The file's earlier forms in the ledger, from which `untag` restores it."""
        pictures = {self._wanted.picture, *self._wanted.edited_from}
        return ledger.replaced_xmp(self._db, pictures, path, embedded=path == self._photo.path)

    def _carry_out(self, change: plan.FileChange | None) -> None:
        """Write a planned change and note the file's new stamp. A dry run only logs it."""
        if change is None:
            return
        photo = self._photo
        if self._config.write.dry_run:
            log.info("Would write %s: %s", change.path, change.summary)
            self._would.append(change.summary)
            if change.takes_back:
                self._outdated.append(f"{change.path}: {writing.DRY_RUN}")
            return
        if files.stamp(photo.path) != photo.stamp:
            raise ChangedError(photo.path)
        embedded = change.path == photo.path
        # Without a date of capture, viewers sort by the file's date.
        keep_date = embedded and photos.camera_time(self._db, photo) is None
        stamp = writing.write(self._db, photo.path, self._wanted.picture, change, keep_date)
        has_record = bool(change.record.picture)
        self._photo = photo._replace(has_record=has_record or (photo.has_record and not self._untag))
        if embedded:
            self._update(stamp=stamp, record_in_photo=has_record)
            photos.set_description(self._db, photo, UNCACHED)  # what it says of itself may have changed with our names
        else:
            self._note_sidecar(change.path, stamp)

    def _note_sidecar(self, path: Path, stamp: Stamp | None) -> None:
        sidecars = dict(self._photo.sidecars) | {path.name: stamp}
        self._update(sidecars=tuple(sorted((name, its_stamp) for name, its_stamp in sidecars.items() if its_stamp)))

    def _update(self, **fields: Any) -> None:
        if (photo := self._photo._replace(**fields)) != self._photo:
            self._photo = photo
            photos.set_files(self._db, photo)
