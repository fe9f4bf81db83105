"""What the files of one picture should say, from the conclusions and the decisions."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from facetagd.domain.decision import Kind
from facetagd.domain.geometry import Box
from facetagd.domain.label_state import LabelState
from facetagd.domain.person import HASHED, Person, hash_of
from facetagd.labelling.identities import read_label_state
from facetagd.labelling.sources.record_import import changes_of
from facetagd.store import conclusions, decisions, evidence, ledger, notes, people
from facetagd.store.conclusions import Conclusion
from facetagd.store.database import Database
from facetagd.store.evidence import Picture
from facetagd.store.photos import Photo
from facetagd.store.scrub import UNCACHED
from facetagd.xmp.record import WRITTEN, EntryState, Record
from facetagd.xmp.wanted import History, Tag, Wanted


def for_picture(db: Database, picture: Picture) -> Wanted:
    """The names that belong on a picture's faces, and for each face without one, the reason."""
    faces = conclusions.in_picture(db, picture.id, notes.NAMESPACE.get(db))
    changes, tags = decisions.changes_in(db, picture.fingerprint), []
    label_state = read_label_state(db, picture) if faces else LabelState()
    for face, (box, own) in faces.items():
        decided = max((change.time for change in changes_of(changes, box) if change.kind != Kind.INHERIT), default=0)
        tags += [
            tag._replace(decided=decided)
            for tag in _tags_of(label_state.raw_pairs.get(face, face), box, own, label_state)
        ]
    tags += [Tag("", c.box, EntryState.FORGOTTEN, c.time) for c in changes if c.kind == Kind.FORGET]
    return Wanted(
        picture.fingerprint,
        picture.frame,
        tuple(tags),
        picture.description,
        edited_from=evidence.edited_from(db, picture.id),
        allowed_hashes=allowed_hashes(db),
    )


def for_file(db: Database, wanted: Wanted, path: Path) -> Wanted:
    """Add to a picture's wanted tags what the ledger knows of one of its files."""
    last = ledger.last_record(db, path)
    others = (record for picture in (wanted.picture, *wanted.edited_from) for record in ledger.records_of(db, picture))
    history = History(
        Record.from_json(last) if last else None, tuple(map(Record.from_json, others)), ledger.Originals(db)
    )
    return replace(wanted, history=history)


def allowed_hashes(db: Database) -> frozenset[str] | None:
    """Once anyone is forgotten, the only name hashes that may stay in a file. Until then, None for all."""
    if not decisions.in_force(db, Kind.FORGET):
        return None
    return frozenset(digest for person in people.read(db) for digest in person.hashes)


def tag_for(person: Person, box: Box, state: str) -> Tag:
    former = frozenset((person.former | person.once_had) - {hash_of(person.name)})
    return Tag(
        person.name,
        box,
        state,
        renamed=person.renamed if former else 0,
        former=former,
        aliases=frozenset(person.aliases),
    )


def _tags_of(face: int, box: Box, own: Conclusion, label_state: LabelState) -> Iterator[Tag]:
    """A face's name, its rejections, and its state without a name.

    There is always one tag, so that an entry of a file's record about this face differs from one about an unknown face.
    """
    overruling, person = label_state.overruling.get(face, set()), label_state.registry.get(own.person_id)
    if person and own.state in WRITTEN:
        is_confirmed = own.state == EntryState.CONFIRMED
        renamed = person.former if is_confirmed and person.renamed_by > label_state.untagged_by else set()
        overrules = is_confirmed and person.id in overruling
        if own.written or overrules or renamed:
            tag = tag_for(person, box, own.state)._replace(claimed=is_confirmed and face in label_state.from_claims)
            yield tag._replace(overrules=overrules, replaces=frozenset(renamed), only_to_overrule=not own.written)
    for rejected in sorted(
        filter(None, map(label_state.registry.get, label_state.rejected.get(face, ()))), key=lambda p: p.name
    ):
        tag = tag_for(rejected, box, EntryState.REJECTED)._replace(overrules=rejected.id in overruling)
        yield (
            tag._replace(name="", aliases=frozenset([hash_of(rejected.name)]))
            if HASHED.fullmatch(rejected.name)
            else tag
        )
    if face in label_state.ignored:
        yield Tag("", box, EntryState.IGNORED)
    else:
        yield Tag("", box, EntryState.DOUBTED if face in label_state.doubted else EntryState.WITHDRAWN)


def with_description(wanted: Wanted, photo: Photo) -> Wanted:
    """Read the photo's description from its file, if the database has none because it holds one of our names."""
    if wanted.description != UNCACHED:
        return wanted
    from facetagd.pipeline.examine import describe

    return replace(wanted, description=describe(photo))
