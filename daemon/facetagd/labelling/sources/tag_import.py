"""Turning what a photo's files say about its faces into decisions. Only a change makes one."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from facetagd.domain import names
from facetagd.domain.decision import Kind, Source
from facetagd.domain.file_tags import EMBEDDED, SIDECAR, FileTags, Label, RegionStatement, TagsInFile, place
from facetagd.domain.geometry import Box
from facetagd.domain.pack import Pack
from facetagd.labelling import identities
from facetagd.labelling.sources import record_import
from facetagd.store import decisions, evidence, ledger, photos
from facetagd.store.database import Database
from facetagd.store.evidence import Picture
from facetagd.store.photos import Photo
from facetagd.xmp.record import Record
from facetagd.xmp.regions import MWG
from facetagd.xmp.strip import is_our_region

# The decision that each verb makes
THEIRS = {"named": Kind.CONFIRM, "unclear": Kind.UNCLEAR, "returned": Kind.RETURN}
EDITS = {"cleared": Kind.REJECT, "vanished": Kind.VANISH}  # of a region of ours


class PictureFacts(NamedTuple):
    """Another program's name that a photo had when it was last read."""

    carrier: str
    statement: RegionStatement


class TagImport:
    """For one picture."""

    def __init__(self, db: Database, pack: Pack, picture: Picture) -> None:
        self._db, self._pack, self._picture = db, pack, picture
        self._faces = evidence.boxes_in(db, picture.id, pack.namespace)
        self._places = {picture.fingerprint: self._faces}  # where its faces are, also in pictures that it was made from
        self._same_frame = {picture.fingerprint}

    def inherit(self, earlier: Picture, heirs: dict[int, int]) -> None:
        """The picture is an edit of an earlier one."""
        boxes = evidence.boxes_in(self._db, earlier.id, self._pack.namespace)
        self._places[earlier.fingerprint] = {heir: boxes[face] for face, heir in heirs.items()}
        if earlier.frame == self._picture.frame:
            self._same_frame.add(earlier.fingerprint)

    def import_photo(self, photo: Photo, packets: list[TagsInFile], shown_before: str | None) -> bool:
        """`packets` are those that could be read, the photo's own first. Returns whether the photo has our names."""
        db, packets = (
            self._db,
            [(carrier, path, self._with_ledger(carrier, path, file_tags)) for carrier, path, file_tags in packets],
        )
        at_this_path = photos.file_tags(db, photo)
        before = at_this_path if shown_before in self._places else photos.take_departed(db, photo, self._places)
        known = [
            PictureFacts(carrier, own) for carrier, claim, name in before or () if (own := self._placed(claim, name))
        ]
        said = list(self._statements(packets))
        if shown_before and shown_before not in self._places:
            said = self._doubting_the_stale(said, at_this_path or [])
        self._act_on(said, None if before is None else [own for _, own in known])
        if before is None:
            self._compare_with_copies(photo, said)
        now = [PictureFacts(carrier, statement) for carrier, _, statement in said if statement.verb in THEIRS]
        now += self._still_standing(known, now, said, {carrier for carrier, _, _ in packets})
        has_our_names = any(file_tags.has_record for carrier, _, file_tags in packets if carrier == EMBEDDED)
        tags = [[carrier, self._claim(statement), statement.name] for carrier, statement in now]
        photos.set_heard(db, photo, tags, any(file_tags.has_record for _, _, file_tags in packets), has_our_names)
        return has_our_names

    def hear_leftover(self, path: Path, file_tags: FileTags) -> None:
        self._act_on(list(self._statements([(SIDECAR, path, file_tags)])), None)

    def _with_ledger(self, carrier: str, path: Path, file_tags: FileTags) -> FileTags:
        """Our regions are known by the ledger where a program has dropped our record, or has copied them without it."""
        if file_tags.has_record or not file_tags.has_own_regions:
            return file_tags
        db, last = self._db, ledger.last_record(self._db, path)
        pictures = [*self._places, *evidence.edited_from(db, self._picture.id)]
        records = [Record.from_json(record) for picture in pictures for record in ledger.records_of(db, picture)]
        if last and last["picture"] in pictures:
            own = Record.from_json(last).entries
        else:  # a sidecar may have been moved here
            latest = records[0].entries if records and carrier == SIDECAR else []
            own = [entry for entry in latest if MWG.key in entry.added]
        written = [(entry, True) for entry in own] + [(entry, False) for record in records for entry in record.entries]
        cleared: list[Label] = []

        def as_known(label: Label) -> Label:
            box = file_tags.frame.to_stored(label.box)
            if label.name and any(is_our_region(label.name, box.overlap(e.box), e, same) for e, same in written):
                return Label("ours", label.name, label.box)
            for entry in own if label.verb == "blank" else ():
                if (
                    entry.person
                    and MWG.key in entry.added
                    and is_our_region(entry.person, box.overlap(entry.box), entry, True)
                ):
                    cleared.append(Label("cleared", entry.person, label.box))
            return label

        theirs = [[as_known(label) for label in labels] for labels in file_tags.lists[1:]]
        return file_tags._replace(
            lists=[cleared, *theirs], has_record=any(o.verb == "ours" for each in theirs for o in each)
        )

    def _statements(self, packets: list[TagsInFile]) -> Iterator[tuple[str, Path, RegionStatement]]:
        hidden = any(carrier == SIDECAR and file_tags.has_own_regions for carrier, _, file_tags in packets)
        for carrier, path, file_tags in packets:
            ours, *theirs = file_tags.lists
            if file_tags.picture == self._picture.fingerprint:
                record_import.note(self._db, self._picture, self._faces, file_tags.recorded)
            elif file_tags.picture:  # an editor may have moved the regions, so only what is beyond doubt counts
                ours = [label for label in ours if label.verb != "vanished" and file_tags.picture in self._same_frame]
            is_astray = carrier == SIDECAR and self._is_another_shot(file_tags.picture)
            for statement in place([ours] if hidden and carrier == EMBEDDED else [ours, *theirs], self._faces):
                yield carrier, path, self._as_unclear(statement) if is_astray else statement

    def _is_another_shot(self, fingerprint: str) -> bool:
        related = {"", *self._places, *evidence.edited_from(self._db, self._picture.id)} if fingerprint else {""}
        return fingerprint not in related and evidence.is_analysed(self._db, fingerprint, self._pack.namespace)

    def _doubting_the_stale(
        self, said: list[tuple[str, Path, RegionStatement]], before: list[list[str]]
    ) -> list[tuple[str, Path, RegionStatement]]:
        """Another photo has taken the file's name. The names that its sidecar had are about the one before."""
        stale = {names.key(name) for carrier, _, name in before if carrier == SIDECAR}
        return [
            (carrier, path, self._as_unclear(own) if carrier == SIDECAR and names.key(own.name) in stale else own)
            for carrier, path, own in said
        ]

    def _as_unclear(self, statement: RegionStatement) -> RegionStatement:
        if statement.verb != "named" or _is_among(statement, self._ever_claimed()):
            return statement
        return statement._replace(verb="unclear")

    def _act_on(self, said: list[tuple[str, Path, RegionStatement]], known: list[RegionStatement] | None) -> None:
        """With nothing `known` of the file, it may be an old one that has moved, or a copy."""
        if known is None and any(statement.verb in THEIRS for _, _, statement in said):
            known = self._ever_claimed()
        for _, path, statement in said:
            face, verb, name = statement
            if verb in EDITS and not self._has_acted_since_writing(path, face):
                self._doubt_or_reject(EDITS[verb], face, name)
            elif verb in THEIRS and known is not None and not _is_among(statement, known):
                person = identities.stated(self._db, self._pack, name, [face])
                decisions.decide(self._db, THEIRS[verb], Source.VIEWER, [face], person, self._claim(statement))
                known = [*known, statement]

    def _has_acted_since_writing(self, path: Path, face: int) -> bool:
        """An edit stays in a file that cannot be written, and is read again and again."""
        written = ledger.last_written(self._db, path)
        changes = record_import.changes_of(decisions.changes_in(self._db, self._picture.fingerprint), self._faces[face])
        return bool(written) and any(
            change.source == Source.VIEWER and change.kind in EDITS.values() and change.made > written
            for change in changes
        )

    def _still_standing(
        self,
        known: list[PictureFacts],
        now: list[PictureFacts],
        said: list[tuple[str, Path, RegionStatement]],
        readable: set[str],
    ) -> Iterator[PictureFacts]:
        """Of the names that a photo had and no longer shows, those that nobody removed. The others are acted on."""
        for carrier, statement in known:
            if PictureFacts(carrier, statement) in now:
                continue
            verbs = {other.verb for _, _, other in said if other.face == statement.face}
            if carrier not in readable or "overruled" in verbs:  # a packet that is missing or broken says nothing
                yield PictureFacts(carrier, statement)
            elif verbs <= {"blank", "taken back"} and statement.verb == "named":
                self._doubt_or_reject(Kind.REJECT if "blank" in verbs else Kind.VANISH, statement.face, statement.name)

    def _compare_with_copies(self, photo: Photo, said: list[tuple[str, Path, RegionStatement]]) -> None:
        """A new copy whose sidecar has a nameless box, where another copy's has a name: perhaps that was cleared."""
        blank = {own.face for carrier, _, own in said if carrier == SIDECAR and own.verb == "blank"}
        blank -= {own.face for _, _, own in said if own.verb != "blank"}
        for carrier, claim, name in photos.heard_in_copies(self._db, photo, self._picture.id) if blank else ():
            if carrier == SIDECAR and (statement := self._placed(claim, name)) and statement.face in blank:
                self._doubt_or_reject(Kind.VANISH, statement.face, name)

    def _doubt_or_reject(self, kind: Kind, face: int, name: str) -> None:
        label_state = identities.read_label_state(self._db, self._picture)
        person = identities.stated(self._db, self._pack, name, [face])
        known = label_state.registry.get(person.id)
        if not label_state.is_rejected(face, known.id if known else "") and (
            kind == Kind.REJECT or face not in label_state.doubted
        ):
            decisions.decide(self._db, kind, Source.VIEWER, [face], person)

    def _ever_claimed(self) -> list[RegionStatement]:
        claims = (claim for picture in self._places for claim in decisions.claims_about(self._db, picture))
        return [statement for claim in claims if (statement := self._placed(claim, claim.split(" ", 4)[4]))]

    def _claim(self, statement: RegionStatement) -> str:
        x, y = self._faces[statement.face].centre
        return f"{self._picture.fingerprint} {x:.2f} {y:.2f} {statement.verb} {names.key(statement.name)}"

    def _placed(self, claim: str, name: str) -> RegionStatement | None:
        """A claim as a statement about one of this picture's faces. Another pack finds them a little elsewhere."""
        picture, x, y, verb, _ = claim.split(" ", 4)
        point, boxes = (float(x), float(y)), self._places.get(picture, {})
        near = [(math.dist(point, box.centre), face) for face, box in boxes.items() if _is_near(point, box)]
        return RegionStatement(min(near)[1], verb, name) if near else None


def _is_near(point: tuple[float, float], box: Box) -> bool:
    rounding = 0.005
    return all(
        abs(at - centre) <= side / 2 + rounding for at, centre, side in zip(point, box.centre, box[2:], strict=True)
    )


def _is_among(statement: RegionStatement, known: list[RegionStatement]) -> bool:
    """A name that was in doubt when it was first seen is no news when the doubt is gone."""
    verbs = {"named": ("named", "unclear", "returned"), "unclear": ("unclear", "named")}.get(
        statement.verb, (statement.verb,)
    )
    return any(
        other.face == statement.face and other.verb in verbs and names.key(other.name) == names.key(statement.name)
        for other in known
    )
