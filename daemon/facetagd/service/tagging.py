"""The tag stage: make each photo's files say what the conclusions say."""

import errno
import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from facetagd import files
from facetagd.config.schema import Config
from facetagd.errors import ChangedError, TagError
from facetagd.logs import IN_STATUS
from facetagd.service.deciding import read_verdicts
from facetagd.store import conclusions, evidence, ledger, photos
from facetagd.store.database import Database
from facetagd.store.photos import Photo
from facetagd.tags import plan
from facetagd.tags.merge import Tag, Wanted
from facetagd.tags.viewers import needed_by

log = logging.getLogger(__name__)

BATCH = 20
REMEDIES = {
    **dict.fromkeys((errno.EACCES, errno.EPERM), "Run facetagd as the user who owns the photos, with leave to write"),
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT), "Free some space"),
    errno.ENAMETOOLONG: "Shorten the photo's name",
    errno.EROFS: "Mount it writable, and under systemd list it in ReadWritePaths",
}


@dataclass
class _Job:
    photo: Photo  # its stamps follow our writes
    wanted: Wanted
    dated: bool
    errors: list[str] = field(default_factory=list)
    would: list[str] = field(default_factory=list)
    not_embedded: str | None = None


class Tagging:
    def __init__(self, db: Database, config: Config, namespace: str, on_changed: Callable[[Photo], None]) -> None:
        self._db, self._config, self._namespace, self._on_changed = db, config, namespace, on_changed
        self._needed = needed_by(config.viewers)
        with db.transaction():
            if db.set_note("tagging", [config.write.target, config.write.dry_run, sorted(self._needed)]):
                photos.retag_all(db)
        for path in ledger.unfinished(db):
            with suppress(OSError):
                files.temporary_for(path).unlink(missing_ok=True)
                ledger.finish(db, path)

    def advance(self) -> bool:
        """Returns whether there was anything to do."""
        batch = photos.next_to_tag(self._db, self._namespace, BATCH)
        for photo in batch:
            job = self._job(photo)
            try:
                if job.wanted.tags or ledger.has_written(self._db, photo.path, job.wanted.picture):
                    self._tag(job)
            except ChangedError:
                self._on_changed(photo)
                continue
            for error in job.errors:
                log.warning("Cannot write %s.", error, extra=IN_STATUS)
            errors, would = ("; ".join(texts) or None for texts in (job.errors, job.would))
            photos.set_tagged(self._db, photo, errors, job.not_embedded, would)
        return bool(batch)

    def _job(self, photo: Photo) -> _Job:
        picture = evidence.picture_of(self._db, photo.id)
        assert picture
        faces = conclusions.in_picture(self._db, picture.id, self._namespace)
        tags = [Tag(c.person, box, c.state) for box, c in faces.values() if c.written and c.person]
        rejected = read_verdicts(self._db, self._config, picture.fingerprint).rejected if faces else {}
        tags += [Tag(name, faces[face][0], "rejected") for face, people in rejected.items() for name in sorted(people)]
        wanted = Wanted(picture.fingerprint, picture.frame, tuple(tags), picture.description, self._needed)
        return _Job(photo, wanted, picture.taken is not None)

    def _tag(self, job: _Job) -> None:
        path = job.photo.path
        embedded = self._embed(job)
        sidecars = job.photo.sidecars or ([] if embedded else [(f"{path.name}.xmp", None)])
        for name, stamp in sidecars:
            try:
                self._write(job, plan.sidecar_change(path.with_name(name), stamp, job.wanted))
            except (TagError, OSError) as error:
                job.errors.append(f"{path.with_name(name)}: {_reason(error)}")

    def _embed(self, job: _Job) -> bool:
        """Returns whether the photo itself now holds its names."""
        path, asked = job.photo.path, self._config.write.target == "embedded"
        # Back on sidecars, a name that we once embedded must still come out when it is taken back.
        written = ledger.has_written(self._db, path, job.wanted.picture, embedded=True)
        if not asked and not written:
            return False
        try:
            self._write(job, plan.embedded_change(path, job.photo.stamp, job.wanted, only_take_back=not asked))
        except (TagError, OSError) as error:
            job.not_embedded = _reason(error) if asked else None
            if written:  # it may hold names that are out of date
                job.errors.append(f"{path}: {_reason(error)}")
            return False
        return asked

    def _write(self, job: _Job, change: plan.Change | None) -> None:
        if change is None:
            return
        db, photo = self._db, job.photo
        if self._config.write.dry_run:
            log.info("Would write %s: %s", change.path, change.summary)
            job.would.append(change.summary)
            return
        if files.stamp(photo.path) != photo.stamp:
            raise ChangedError(photo.path)
        if change.stamp is None and files.stamp(change.path):
            raise _in_the_way(change.path)
        contents = change.before, change.after
        ledger.intend(
            db, photo.path, job.wanted.picture, change.path, change.merged.after, contents, change.packet_before
        )
        # Without a date of capture, viewers sort by the file's date.
        keep_date = change.embedded and not job.dated
        stamp = files.replace(change.path, change.after, change.stamp, photo.path, keep_date)
        if change.embedded:
            job.photo = photo._replace(stamp=stamp)
        else:
            job.photo = photo._replace(
                sidecars=tuple(sorted((dict(photo.sidecars) | {change.path.name: stamp}).items()))
            )
        with db.transaction():
            photos.set_stamps(db, job.photo)
            ledger.finish(db, change.path)
            db.count_up("written")
        log.debug("Wrote %s: %s", change.path, change.summary)


def _in_the_way(path: Path) -> Exception:
    return TagError("a folder has that name. Rename it") if path.is_dir() else ChangedError(path)


def _reason(error: TagError | OSError) -> str:
    if isinstance(error, TagError):
        return str(error)
    return f"{error.strerror}. {REMEDIES.get(error.errno or 0, 'Check the disk')}"
