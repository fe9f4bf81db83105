"""The files that carry our record and are not those of a photo that we can read: the leftovers.

A sidecar that is only a copy goes when its photo does. In any other, the names are kept as right as in a photo's own.
"""

import logging
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from facetagd.config.schema import Config
from facetagd.domain.geometry import Frame
from facetagd.domain.pack import Pack
from facetagd.errors import ChangedError, TagError
from facetagd.fs import files
from facetagd.fs.availability import availability
from facetagd.fs.files import Stamp
from facetagd.labelling.sources.tag_import import TagImport
from facetagd.media.library_trees import private_folders
from facetagd.media.listing import Tree
from facetagd.pipeline import wanted_tags, writing
from facetagd.store import decisions, evidence, ledger, leftovers, notes, people, photos, recorded
from facetagd.store.database import Database
from facetagd.store.leftovers import Leftover
from facetagd.store.scrub import Traces
from facetagd.xmp import plan, seed
from facetagd.xmp.merge import Holder
from facetagd.xmp.packet import Packet
from facetagd.xmp.record import EntryState, Record
from facetagd.xmp.regions import MWG
from facetagd.xmp.strip import adopt
from facetagd.xmp.tag_reader import read_file_tags
from facetagd.xmp.wanted import History, Tag, Wanted

log = logging.getLogger(__name__)

BATCH = 50
OUT_OF_REACH = "its folder is missing or empty. Mount it"


def list_after_take_back(db: Database, config: Config) -> None:
    """After a rename, merge, forget or untag: list all that the ledger knows, and all XMP that the folders hold."""
    if notes.SWEPT.get(db) == (last := decisions.last_take_back(db)):
        return
    photo_files = {os.fspath(photo.path.with_name(name)) for photo in photos.readable(db) for name in _names_of(photo)}
    other_files = [path for path in _candidates(config) if path not in photo_files]
    with db.transaction():
        leftovers.recheck(db, all_with_a_record=True)
        backups = tuple(os.path.join(folder, "") for folder in notes.MOVED_FROM.get(db))
        tagged = (path for path in map(os.fspath, ledger.tagged_files(db)) if not path.startswith(backups))
        leftovers.add(db, (Path(path) for path in tagged if path not in photo_files))
        for path in map(Path, other_files):
            with suppress(OSError):
                leftovers.add_if_changed(db, path, files.stamp(path))
        notes.SWEPT.set(db, last)


def advance(db: Database, config: Config, pack: Pack) -> bool:
    """Check a batch of leftovers, and return whether there were any.

    It stops early if a file's edits have made decisions, which come first.
    """
    batch = leftovers.due(db, BATCH)
    photo_files = {
        directory: photos.files_in(db, directory) for directory in {leftover.path.parent for leftover in batch}
    }
    for leftover in batch:
        if leftover.path.name in photo_files[leftover.path.parent]:
            leftovers.drop(db, leftover.path)
        else:
            _LeftoverJob(db, config, pack, leftover).run()
        if has_unconcluded_decisions(db):
            break
    return bool(batch)


def has_unconcluded_decisions(db: Database) -> bool:
    """Whether there are decisions or records that no recognition pass has taken in yet."""
    return recorded.any_waiting(db) or decisions.last_id(db) != notes.CONCLUDED.get(db)["last_decision"]


def _names_of(photo: photos.Photo) -> list[str]:
    return [photo.path.name, *(name for name, _ in photo.sidecars)]


def _candidates(config: Config) -> Iterator[str]:
    """Every file that could hold XMP of ours, also where the config excludes it."""
    for root in filter(None, (*config.roots, config.people_dir)):
        for _, opened in Tree(root, (), private_folders(config)).walk():
            if isinstance(opened, OSError):
                continue
            for entry in opened.files:
                name = Path(entry.name)
                if entry.is_file(follow_symlinks=False) and (_is_sidecar(name) or plan.can_embed(name)):
                    yield entry.path


def _is_sidecar(path: Path) -> bool:
    return path.suffix.lower() == ".xmp"


class _LeftoverJob:
    """Brings one leftover up to date, or deletes it if it is only a copy."""

    def __init__(self, db: Database, config: Config, pack: Pack, leftover: Leftover) -> None:
        self._db, self._config, self._pack, self._leftover, self._path = db, config, pack, leftover, leftover.path
        last = ledger.last_record(db, leftover.path)
        self._last = Record.from_json(last) if last else None
        self._untagged = notes.IS_UNTAGGED.get(db)
        self._change: plan.FileChange | None = None

    def run(self) -> None:
        try:
            if stamp := files.stamp(self._path):
                self._bring_up_to_date(stamp)
            else:
                self._missing()
        except ChangedError:
            self._done("another program is writing it. Try again")
        except (TagError, OSError) as error:
            is_outdated = self._change.takes_back if self._change else self._may_be_outdated()
            self._done(writing.reason(error) if is_outdated else None)

    def _missing(self) -> None:
        """Drop a missing file from the leftovers if it is gone for good, and not just out of reach.

        It is gone if its folder is there without it, or if its picture has turned up elsewhere.
        """
        online = any(folder.path in self._path.parents and not folder.offline for folder in photos.folders(self._db))
        picture = self._leftover.picture
        if online or not picture or not availability(self._path.parent) or photos.of_picture(self._db, picture):
            leftovers.drop(self._db, self._path)
        else:
            self._done(OUT_OF_REACH if self._last and self._is_behind(self._last) else None)

    def _bring_up_to_date(self, stamp: Stamp) -> None:
        db, packet = self._db, plan.packet_with_record(self._path, stamp, has_history=bool(self._last))
        adopt(packet, History(self._last))
        record, is_unread = Record.read(packet), stamp != self._leftover.stamp
        self._leftover = self._leftover._replace(picture=record.picture or None, stamp=stamp)
        if not record.picture:
            self._leftover = self._leftover._replace(photo=None)
            self._done()
            return
        wanted = wanted_tags.for_file(db, self._wanted(record, packet), self._path)
        if is_unread and (picture := evidence.find_picture(db, record.picture, self._pack.namespace)):
            frame = seed.frame_of(packet, picture.frame) if _is_sidecar(self._path) else picture.frame
            with db.transaction():
                TagImport(db, self._pack, picture).import_leftover(
                    self._path, read_file_tags(packet, record.picture, frame)
                )
                leftovers.set_read(db, self._leftover)
            if has_unconcluded_decisions(db):
                return
        self._change = self._deletion(stamp, record.picture) or self._plan(stamp, wanted)
        if self._change and self._config.write.dry_run:
            log.info("Would write %s: %s", self._path, self._change.summary)
            self._done(writing.DRY_RUN if self._is_behind(record) else None)
        elif self._change:
            owner = self._leftover.photo or (self._path.with_suffix("") if _is_sidecar(self._path) else self._path)
            written = writing.write(db, owner, record.picture, self._change, keep_date=owner == self._path)
            self._leftover = self._leftover._replace(photo=None, stamp=written)
            if written:
                self._done()
            else:
                leftovers.drop(db, self._path)
        else:
            self._leftover = self._leftover._replace(photo=None)
            self._done()

    def _deletion(self, stamp: Stamp, picture: str) -> plan.FileChange | None:
        """The change that deletes a sidecar whose photo is gone, if it is only a copy."""
        if not self._leftover.photo or os.path.lexists(self._leftover.photo):
            return None
        moved = None
        for photo in photos.of_picture(self._db, picture)[:1]:
            if shown := evidence.picture_of(self._db, photo.id):
                moved = wanted_tags.for_file(self._db, wanted_tags.for_picture(self._db, shown), self._path)
                moved = wanted_tags.with_description(moved, photo)
        return plan.delete_if_only_a_copy(self._path, stamp, moved)

    def _plan(self, stamp: Stamp, wanted: Wanted) -> plan.FileChange | None:
        path, is_sidecar = self._path, _is_sidecar(self._path)
        if self._untagged and not wanted.has_names:
            earlier = ledger.replaced_xmp(self._db, {wanted.picture}, path, embedded=not is_sidecar)
            if is_sidecar:
                return plan.untag_sidecar(path, stamp, wanted, earlier, Holder.LEFTOVER)
            return plan.untag_photo(path, stamp, wanted, earlier)
        if is_sidecar:
            return plan.tag_sidecar(path, stamp, wanted, Holder.LEFTOVER)
        return plan.tag_photo(path, stamp, wanted, Holder.PHOTO_LEFT_ALONE)

    def _wanted(self, record: Record, packet: Packet) -> Wanted:
        """What the file should say. For a picture that we no longer know, the record's own names are followed."""
        if picture := evidence.find_picture(self._db, record.picture, self._pack.namespace):
            return wanted_tags.for_picture(self._db, picture)
        frame, tags = Frame(*MWG.size(packet) or (10**6, 10**6), seed.orientation(packet) or 1), []
        registry, traces = people.read(self._db), Traces(self._db)
        erased = [
            entry.box for entry in (self._last.entries if self._last else ()) if entry.is_written and not entry.person
        ]
        for entry in (entry for entry in record.entries if entry.is_written and not self._untagged):
            box, person = frame.to_upright(entry.box), registry.ever_called(entry.person)
            if entry.box in erased or traces.is_one(entry.person):
                tags.append(Tag("", box, EntryState.FORGOTTEN))
            elif person:
                tags.append(wanted_tags.tag_for(person, box, entry.state)._replace(overrules=bool(entry.overruled)))
            else:
                tags.append(Tag(entry.person, box, entry.state, former=frozenset(entry.former)))
        return Wanted(record.picture, frame, tuple(tags), allowed_hashes=wanted_tags.allowed_hashes(self._db))

    def _is_behind(self, record: Record) -> bool:
        """Whether the record says something that has since been taken back."""
        wanted = self._wanted(record, Packet())
        return wanted.finds_fault_with(record, self._untagged and not wanted.has_names)

    def _may_be_outdated(self) -> bool:
        """Whether a file that cannot be read or parsed may say something that was taken back."""
        if self._last:
            return self._is_behind(self._last)
        if not decisions.last_take_back(self._db):
            return False
        with suppress(OSError):
            return plan.mentions_our_namespace(self._path)
        return _is_sidecar(self._path)

    def _done(self, outdated: str | None = None) -> None:
        """Mark the leftover as checked. `outdated` is the reason why it could not be put right, if any."""
        leftovers.set_checked(self._db, self._leftover, outdated)
