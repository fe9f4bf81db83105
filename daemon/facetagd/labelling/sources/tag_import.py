"""Turning what a photo's files say about its faces into decisions. Only a change makes one."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from facetagd.domain import names
from facetagd.domain.decision import Kind, Source
from facetagd.domain.file_tags import EMBEDDED, SIDECAR, FileTags, Label, RegionStatement, RegionVerb, TagsInFile, place
from facetagd.domain.geometry import Box
from facetagd.domain.pack import Pack
from facetagd.labelling import identities
from facetagd.labelling.sources import record_import
from facetagd.store import decisions, evidence, imported_tags, ledger
from facetagd.store.database import Database
from facetagd.store.evidence import Picture
from facetagd.store.photos import Photo
from facetagd.xmp.record import Record
from facetagd.xmp.regions import MWG
from facetagd.xmp.strip import is_our_region

# The decision that each verb makes
DECISION_FOR_NAME: dict[str, Kind] = {
    RegionVerb.NAMED: Kind.CONFIRM,
    RegionVerb.UNCLEAR: Kind.UNCLEAR,
    RegionVerb.RETURNED: Kind.RETURN,
}
EDITS: dict[str, Kind] = {RegionVerb.CLEARED: Kind.REJECT, RegionVerb.VANISHED: Kind.VANISH}  # of a region of ours


class ImportedName(NamedTuple):
    """Another program's name that a photo had when it was last read."""

    carrier: str
    statement: RegionStatement


class FileStatement(NamedTuple):
    """What one of a photo's files says about one face now."""

    carrier: str  # EMBEDDED or SIDECAR
    path: Path
    statement: RegionStatement


class TagImport:
    """Imports the face tags in the files of one picture, and makes a decision for each that has changed."""

    def __init__(self, db: Database, pack: Pack, picture: Picture) -> None:
        self._db, self._pack, self._picture = db, pack, picture
        self._faces = evidence.boxes_in(db, picture.id, pack.namespace)
        self._places = {picture.fingerprint: self._faces}  # where its faces are, also in pictures that it was made from
        self._same_frame = {picture.fingerprint}

    def inherit(self, earlier: Picture, heirs: dict[int, int]) -> None:
        """Treat the picture as an edit of `earlier`. `heirs` maps each earlier face to the same face in this one."""
        boxes = evidence.boxes_in(self._db, earlier.id, self._pack.namespace)
        self._places[earlier.fingerprint] = {heir: boxes[face] for face, heir in heirs.items()}
        if earlier.frame == self._picture.frame:
            self._same_frame.add(earlier.fingerprint)

    def import_photo(self, photo: Photo, packets: list[TagsInFile], shown_before: str | None) -> bool:
        """Decide what changed in a photo's tags since they were last read, and store them for next time.

        `packets` are those that could be read, the photo's own first. `shown_before` is the fingerprint of the picture
        that was last at this path. Returns whether the photo file itself has our names.
        """
        db = self._db
        packets = [(carrier, path, self._with_ledger(carrier, path, tags)) for carrier, path, tags in packets]
        at_this_path = imported_tags.of_photo(db, photo)
        before = at_this_path if shown_before in self._places else imported_tags.take_departed(db, photo, self._places)
        known = [
            ImportedName(carrier, placed)
            for carrier, claim, name in before or ()
            if (placed := self._placed(claim, name))
        ]
        statements = list(self._statements(packets))
        if shown_before and shown_before not in self._places:
            statements = self._doubting_the_stale(statements, at_this_path or [])
        self._act_on(statements, None if before is None else [imported.statement for imported in known])
        if before is None:
            self._compare_with_copies(photo, statements)
        now = [
            ImportedName(carrier, statement)
            for carrier, _, statement in statements
            if statement.verb in DECISION_FOR_NAME
        ]
        now += self._still_standing(known, now, statements, {carrier for carrier, _, _ in packets})
        has_our_names = any(file_tags.has_record for carrier, _, file_tags in packets if carrier == EMBEDDED)
        tags = [[carrier, self._claim(statement), statement.name] for carrier, statement in now]
        imported_tags.save(db, photo, tags, any(file_tags.has_record for _, _, file_tags in packets), has_our_names)
        return has_our_names

    def import_leftover(self, path: Path, file_tags: FileTags) -> None:
        """Import the tags of a sidecar that no longer lies beside a readable photo."""
        self._act_on(list(self._statements([(SIDECAR, path, file_tags)])), None)

    def _with_ledger(self, carrier: str, path: Path, file_tags: FileTags) -> FileTags:
        """Mark our regions in the tags by the ledger, where a program dropped our record or copied them without it."""
        if file_tags.has_record or not file_tags.has_own_regions:
            return file_tags
        db, last = self._db, ledger.last_record(self._db, path)
        pictures = [*self._places, *evidence.edited_from(db, self._picture.id)]
        records = [Record.from_json(record) for picture in pictures for record in ledger.records_of(db, picture)]
        if last and last["picture"] in pictures:
            entries_here = Record.from_json(last).entries
        else:  # a sidecar may have been moved here
            latest = records[0].entries if records and carrier == SIDECAR else []
            entries_here = [entry for entry in latest if MWG.key in entry.added]
        written = [(entry, True) for entry in entries_here]  # each with whether it was written to this file
        written += [(entry, False) for record in records for entry in record.entries]
        cleared: list[Label] = []

        def as_known(label: Label) -> Label:
            box = file_tags.frame.to_stored(label.box)
            if label.name and any(
                is_our_region(label.name, box.overlap(entry.box), entry, same_file) for entry, same_file in written
            ):
                return Label(RegionVerb.OURS, label.name, label.box)
            if label.verb == RegionVerb.BLANK:
                for entry in entries_here:
                    we_added_it = entry.person and MWG.key in entry.added
                    if we_added_it and is_our_region(entry.person, box.overlap(entry.box), entry, True):
                        cleared.append(Label(RegionVerb.CLEARED, entry.person, label.box))
            return label

        theirs = [[as_known(label) for label in labels] for labels in file_tags.lists[1:]]
        has_our_region = any(label.verb == RegionVerb.OURS for labels in theirs for label in labels)
        return file_tags._replace(lists=[cleared, *theirs], has_record=has_our_region)

    def _statements(self, packets: list[TagsInFile]) -> Iterator[FileStatement]:
        """Match each packet's regions to faces. A sidecar with other programs' regions hides those in the photo.

        Entries of our record for this picture go to `record_import` on the way.
        """
        hidden = any(carrier == SIDECAR and file_tags.has_own_regions for carrier, _, file_tags in packets)
        for carrier, path, file_tags in packets:
            ours, *theirs = file_tags.lists
            if file_tags.picture == self._picture.fingerprint:
                record_import.note(self._db, self._picture, self._faces, file_tags.recorded)
            elif file_tags.picture:  # an editor may have moved the regions, so only what is beyond doubt counts
                is_same_frame = file_tags.picture in self._same_frame
                ours = [label for label in ours if is_same_frame and label.verb != RegionVerb.VANISHED]
            is_astray = carrier == SIDECAR and self._is_another_shot(file_tags.picture)
            for statement in place([ours] if hidden and carrier == EMBEDDED else [ours, *theirs], self._faces):
                yield FileStatement(carrier, path, self._as_unclear(statement) if is_astray else statement)

    def _is_another_shot(self, fingerprint: str) -> bool:
        """Whether a record's fingerprint is that of an analysed picture which is no version of this one."""
        if not fingerprint:
            return False
        related = {*self._places, *evidence.edited_from(self._db, self._picture.id)}
        return fingerprint not in related and evidence.is_analysed(self._db, fingerprint, self._pack.namespace)

    def _doubting_the_stale(self, statements: list[FileStatement], before: list[list[str]]) -> list[FileStatement]:
        """Mark a sidecar's old names as unclear: another photo has taken the file name, and they predate it."""
        stale = {names.key(name) for carrier, _, name in before if carrier == SIDECAR}
        checked = []
        for carrier, path, statement in statements:
            is_stale = carrier == SIDECAR and names.key(statement.name) in stale
            checked.append(FileStatement(carrier, path, self._as_unclear(statement) if is_stale else statement))
        return checked

    def _as_unclear(self, statement: RegionStatement) -> RegionStatement:
        """Turn a named region into an unclear one, unless that name was already imported for the face."""
        if statement.verb != RegionVerb.NAMED or _is_among(statement, self._ever_claimed()):
            return statement
        return statement._replace(verb=RegionVerb.UNCLEAR)

    def _act_on(self, statements: list[FileStatement], known: list[RegionStatement] | None) -> None:
        """Make a decision for each edit of our regions, and for each name that is not among the `known` ones.

        With `known` None, the file may be an old one that has moved, or a copy, so every name that was ever imported
        for the picture counts as known.
        """
        if known is None and any(statement.verb in DECISION_FOR_NAME for _, _, statement in statements):
            known = self._ever_claimed()
        for _, path, statement in statements:
            face, verb, name = statement
            if verb in EDITS and not self._has_acted_since_writing(path, face):
                self._doubt_or_reject(EDITS[verb], face, name)
            elif verb in DECISION_FOR_NAME and known is not None and not _is_among(statement, known):
                person = identities.stated(self._db, self._pack, name, [face])
                decisions.decide(
                    self._db, DECISION_FOR_NAME[verb], Source.VIEWER, [face], person, self._claim(statement)
                )
                known = [*known, statement]

    def _has_acted_since_writing(self, path: Path, face: int) -> bool:
        """Whether an edit of this face's region has already made a decision since we last wrote the file.

        An edit stays in a file that cannot be written, and is read again and again.
        """
        written = ledger.last_written(self._db, path)
        changes = record_import.changes_of(decisions.changes_in(self._db, self._picture.fingerprint), self._faces[face])
        return bool(written) and any(
            change.source == Source.VIEWER and change.kind in EDITS.values() and change.made > written
            for change in changes
        )

    def _still_standing(
        self,
        known: list[ImportedName],
        now: list[ImportedName],
        statements: list[FileStatement],
        readable: set[str],
    ) -> Iterator[ImportedName]:
        """Of the names that a photo had and no longer shows, those that nobody removed. The others are acted on."""
        for carrier, statement in known:
            if ImportedName(carrier, statement) in now:
                continue
            verbs = {other.verb for _, _, other in statements if other.face == statement.face}
            # A packet that is missing or broken says nothing.
            if carrier not in readable or RegionVerb.OVERRULED in verbs:
                yield ImportedName(carrier, statement)
            elif verbs <= {RegionVerb.BLANK, RegionVerb.TAKEN_BACK} and statement.verb == RegionVerb.NAMED:
                kind = Kind.REJECT if RegionVerb.BLANK in verbs else Kind.VANISH
                self._doubt_or_reject(kind, statement.face, statement.name)

    def _compare_with_copies(self, photo: Photo, statements: list[FileStatement]) -> None:
        """Send a face to review if a new copy's sidecar has a nameless box where another copy's has a name.

        The name may have been cleared.
        """
        blank = {
            region.face for carrier, _, region in statements if carrier == SIDECAR and region.verb == RegionVerb.BLANK
        }
        blank -= {region.face for _, _, region in statements if region.verb != RegionVerb.BLANK}
        if not blank:
            return
        for carrier, claim, name in imported_tags.of_copies(self._db, photo, self._picture.id):
            if carrier == SIDECAR and (statement := self._placed(claim, name)) and statement.face in blank:
                self._doubt_or_reject(Kind.VANISH, statement.face, name)

    def _doubt_or_reject(self, kind: Kind, face: int, name: str) -> None:
        """Record that a name was removed from a face, unless it is already rejected, or a doubt would repeat one."""
        label_state = identities.read_label_state(self._db, self._picture)
        person = identities.stated(self._db, self._pack, name, [face])
        known = label_state.registry.get(person.id)
        if label_state.is_rejected(face, known.id if known else ""):
            return
        if kind == Kind.REJECT or face not in label_state.doubted:
            decisions.decide(self._db, kind, Source.VIEWER, [face], person)

    def _ever_claimed(self) -> list[RegionStatement]:
        """Every statement that was ever imported for this picture, or for one that it was edited from."""
        claims = (claim for picture in self._places for claim in decisions.claims_about(self._db, picture))
        return [statement for claim in claims if (statement := self._placed(claim, claim.split(" ", 4)[4]))]

    def _claim(self, statement: RegionStatement) -> str:
        """The key under which a statement is stored: fingerprint, centre of the face, verb and name."""
        x, y = self._faces[statement.face].centre
        return f"{self._picture.fingerprint} {x:.2f} {y:.2f} {statement.verb} {names.key(statement.name)}"

    def _placed(self, claim: str, name: str) -> RegionStatement | None:
        """A claim as a statement about one of this picture's faces. Another pack finds them a little elsewhere."""
        picture, x, y, verb, _ = claim.split(" ", 4)
        point, boxes = (float(x), float(y)), self._places.get(picture, {})
        near = [(math.dist(point, box.centre), face) for face, box in boxes.items() if _is_near(point, box)]
        return RegionStatement(min(near)[1], verb, name) if near else None


def _is_near(point: tuple[float, float], box: Box) -> bool:
    """Whether a claim's point lies in the box, allowing for its rounding to two decimals."""
    rounding = 0.005
    return all(
        abs(at - centre) <= side / 2 + rounding for at, centre, side in zip(point, box.centre, box[2:], strict=True)
    )


def _is_among(statement: RegionStatement, known: list[RegionStatement]) -> bool:
    """Whether a statement is known already. A name that was first seen in doubt is not new once the doubt is gone."""
    verbs = {statement.verb}
    if statement.verb == RegionVerb.NAMED:
        verbs |= {RegionVerb.UNCLEAR, RegionVerb.RETURNED}
    elif statement.verb == RegionVerb.UNCLEAR:
        verbs.add(RegionVerb.NAMED)
    return any(
        other.face == statement.face and other.verb in verbs and names.key(other.name) == names.key(statement.name)
        for other in known
    )
