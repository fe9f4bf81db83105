"""Our own record in a file as a source of names. It knows more than a state folder that was lost or restored.

Entries of our record that the ledger does not know are noted as the files are read. Before the next recognition
they become decisions, unless the state folder has later ones: first the renames, and then the rest.
"""

from collections.abc import Mapping, Sequence

from facetagd.domain import ids, names
from facetagd.domain.decision import BY_HAND, CLAIMING, Kind, Source
from facetagd.domain.file_tags import Recorded, best_face
from facetagd.domain.geometry import SAME_FACE, Box
from facetagd.domain.pack import Pack
from facetagd.domain.person import Subject, hash_of, hashed_name
from facetagd.labelling import identities
from facetagd.store import conclusions, decisions, evidence, history, ledger, people, recorded
from facetagd.store.database import Database
from facetagd.store.decisions import FaceChange
from facetagd.xmp.record import WRITTEN, EntryState, Record

KINDS: dict[str, Kind] = {
    EntryState.CONFIRMED: Kind.CONFIRM,
    EntryState.MATCHED: Kind.INHERIT,
    EntryState.WITHDRAWN: Kind.WITHDRAW,
    EntryState.REJECTED: Kind.REJECT,
    EntryState.IGNORED: Kind.IGNORE,
    EntryState.DOUBTED: Kind.VANISH,
    EntryState.FORGOTTEN: Kind.FORGET,
}


def note(db: Database, picture: evidence.Picture, faces: Mapping[int, Box], entries: Sequence[Recorded]) -> None:
    """Queue those entries of a file's record that the ledger has no write for."""
    written = [Record.from_json(own) for own in ledger.records_of(db, picture.fingerprint)] if entries else []
    for entry in entries:
        if (face := best_face(entry.box, faces)[1]) is None or entry.state not in KINDS:
            continue
        here = [own for record in written for own in record.entries if own.box.overlap(entry.stored_box) >= SAME_FACE]
        said = entry.person, entry.state, entry.decided, entry.renamed
        if all((own.person, own.state, own.decided, own.renamed) != said for own in here):
            is_outdated = any(own.decided > entry.decided for own in here)
            recorded.add(db, face, (*entry, is_outdated))


def apply(db: Database, pack: Pack) -> None:
    """Turn the queued entries into decisions."""
    with db.transaction():
        noted = [(face, Recorded(*fields), is_outdated) for face, (*fields, is_outdated) in recorded.take(db)]
        for face, entry, _ in sorted(noted, key=lambda own: own[1].renamed):
            if entry.state in WRITTEN and entry.former:
                _follow_rename(db, pack, face, entry)
        # Whether an entry is news is judged before any of them is taken in. A face's name comes last.
        news = [(face, entry) for face, entry, is_outdated in noted if not is_outdated and _is_news(db, face, entry)]
        made = set()
        for face, entry in sorted(news, key=lambda own: (own[1].decided, own[1].state in WRITTEN)):
            if (key := (face, entry.person, entry.state, entry.decided)) not in made:
                made.add(key)
                _decide(db, pack, face, entry)


def changes_of(changes: list[FaceChange], box: Box) -> list[FaceChange]:
    """Those of a picture's decisions that are about the face in this box."""
    return [change for change in changes if change.box.overlap(box) >= SAME_FACE]


def _changes(db: Database, face: int) -> list[FaceChange]:
    picture, box = evidence.place_of(db, face)
    return changes_of(decisions.changes_in(db, picture), box)


def _is_news(db: Database, face: int, entry: Recorded) -> bool:
    """Whether an entry is later than all that the state folder knows of its face.

    A claim's decision is dated when it was read, which in a restored state folder is long after it was written. So
    claims do not count as later. But a name that rests only on a claim that we know must go when that claim does.
    """
    changes = _changes(db, face)
    if entry.state == EntryState.FORGOTTEN:
        return True
    if entry.state == EntryState.WITHDRAWN and not _was_undone(changes, entry):
        return False
    sources = {change.source for change in changes if not change.is_undone}
    if entry.claimed and sources and sources <= set(CLAIMING):
        return False
    own = [c for c in changes if c.source not in CLAIMING or c.is_undone or c.time == entry.decided]
    if entry.state == EntryState.REJECTED:  # a viewer's edit since then says nothing of an earlier rejection
        own = [change for change in own if change.source != Source.VIEWER or change.time <= entry.decided]
    return all(change.time < entry.decided for change in own)


def _was_undone(changes: list[FaceChange], entry: Recorded) -> bool:
    """For an entry with no decision: whether the file is later than every decision that we know of its face."""
    return bool(changes) and all(change.time < entry.decided for change in changes)


def _decide(db: Database, pack: Pack, face: int, entry: Recorded) -> None:
    kind, when = KINDS[entry.state], entry.decided or None
    if kind in (Kind.FORGET, Kind.IGNORE):
        decisions.decide(db, kind, Source.RECORD, [face], when=when)
        return
    if not entry.person:
        return
    with decisions.batch(db):
        if entry.state in WRITTEN:
            person = _named(db, pack, face, entry)
        else:
            known = people.read(db).with_hash(entry.person)
            person = identities.subject_of(known) if known else Subject(ids.new_person(), hashed_name(entry.person))
        if entry.claimed and any(change.source in CLAIMING and not change.is_undone for change in _changes(db, face)):
            kind = Kind.RECLAIM
        if kind == Kind.INHERIT and _was_undone(_changes(db, face), entry):
            decisions.decide(db, Kind.WITHDRAW, Source.RECORD, [face], person, when=when)
        decisions.decide(db, kind, Source.RECORD, [face], person, when=when)


def _named(db: Database, pack: Pack, face: int, entry: Recorded) -> Subject:
    """Whom an entry's name means. The file may be older than a rename, and the name someone else's by now."""
    registry = people.read(db)
    renamed_since = [
        person for person in registry.once_called(entry.person) if person.renamed > max(entry.renamed, entry.decided)
    ]
    holder = registry.called(entry.person)
    candidates = [holder, *renamed_since] if holder and renamed_since else renamed_since
    person = next((own for own in candidates if _is_theirs(db, pack, face, own.id)), holder)
    return Subject(person.id if person else ids.new_person(), entry.person)


def _follow_rename(db: Database, pack: Pack, face: int, entry: Recorded) -> None:
    """Rename or merge whoever has this face and one of its person's former names, unless they got that name later."""
    for digest in entry.former:
        registry, when = people.read(db), entry.renamed or None
        holder = registry.called(entry.person)
        earlier = next((own for own in registry if hash_of(own.name) == digest and own is not holder), None)
        if earlier and _was_first_named_after(db, pack, earlier.id, entry.renamed):
            continue
        if earlier and earlier.renamed < entry.renamed and _is_theirs(db, pack, face, earlier.id):
            subject = identities.subject_of(earlier)
        elif not (holder and digest in holder.hashes) and not registry.with_hash(digest):
            subject = Subject(ids.new_person(), hashed_name(digest))  # so that the old name is still known as theirs
            if not holder and registry.once_called(entry.person):  # the file is older than a rename that we know
                continue
        else:
            continue
        if holder:
            people.merge(db, subject, identities.subject_of(holder), Source.RECORD, when=when)
        elif names.is_usable(entry.person):
            people.rename(db, subject, entry.person, Source.RECORD, when=when)
        _reconsider_later_tags(db, pack, subject, entry.renamed)


def _was_first_named_after(db: Database, pack: Pack, person_id: str, time: float) -> bool:
    """Whether the owner first named this person after that time. Claims do not count, being dated when read."""
    rulings = decisions.rulings(db, pack.namespace, people=[person_id])
    confirmations = [history.decision(db, ruling.decision) for ruling in rulings if ruling.kind == Kind.CONFIRM]
    is_later = [own.source in (*BY_HAND, Source.RECORD) and own.time > time for own in confirmations]
    return bool(is_later) and all(is_later)


def _reconsider_later_tags(db: Database, pack: Pack, renamed: Subject, since: float) -> None:
    """Another program's tags with the old name may have been imported before we learned that it was given up.

    On a face that is unlike the person's, such a tag means whoever has the name now.
    """
    rulings = [r for r in decisions.rulings(db, pack.namespace, people=[renamed.id]) if r.kind == Kind.CONFIRM]
    late = [r for r in rulings if r.source == Source.VIEWER and history.decision(db, r.decision).time > since]
    late_decisions = {ruling.decision for ruling in late}
    earlier_faces = [r.face for r in rulings if r.face and r.decision not in late_decisions]
    for ruling in late if since else ():
        faces = [ruling.face] if ruling.face else []
        if identities.are_alike(db, pack, faces, earlier_faces) is False:
            holder = people.read(db).called(renamed.name)
            meant = Subject(holder.id if holder else ids.new_person(), renamed.name)
            with decisions.batch(db):
                decisions.revise(db, Kind.UNDO, ruling.decision, Source.RECORD)
                decisions.decide(db, Kind.CONFIRM, Source.VIEWER, faces, meant)


def _is_theirs(db: Database, pack: Pack, face: int, person_id: str) -> bool:
    person = people.read(db).get(person_id)
    taken_for = people.read(db).get(conclusions.of_face(db, face).person_id)
    return person is not None and (taken_for is person or identities.resembles(db, pack, [face], person))
