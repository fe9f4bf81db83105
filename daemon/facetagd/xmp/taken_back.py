"""The entries of our record for names that we once wrote to a file, and have since removed.

They hold a hash instead of the name. With them, a rejection outlasts the state folder, and a name that comes back
from a viewer's stale copy is known for what it is.
"""

from facetagd.domain import names
from facetagd.domain.geometry import SAME_FACE
from facetagd.xmp.record import EntryState, Record, RecordEntry
from facetagd.xmp.wanted import Tag, Wanted


def entries(old: Record, tags: list[Tag], new: Record, allowed_hashes: frozenset[str] | None) -> list[RecordEntry]:
    """The taken-back entries for the `new` record: one for each entry of the `old` one whose name it lacks.

    The tags' boxes are in the stored frame. If `allowed_hashes` is given, any other hash is left out of its entry.
    """
    found: list[RecordEntry] = []
    for earlier in old.entries:
        digest = names.name_hash(earlier.person) if earlier.is_written else earlier.person
        here = [tag for tag in tags if tag.box.overlap(earlier.box) >= SAME_FACE]
        kept = (entry for entry in new.entries if entry.box.overlap(earlier.box) >= SAME_FACE)
        if any(names.name_hash(entry.person) == digest for entry in kept):
            continue
        # With no tag on it, the face is not known, and there is nothing new to say of it.
        state = EntryState.WITHDRAWN if here or earlier.is_written else earlier.state
        entry = _why(RecordEntry(digest, earlier.box, state), here)
        entry.decided = max((tag.decided for tag in here), default=earlier.decided)
        if allowed_hashes is not None and entry.person not in allowed_hashes:
            entry.person = ""
        if not any((other.person, other.box) == (entry.person, entry.box) for other in found):
            found.append(entry)
    return found


def from_other_files(wanted: Wanted, tags: list[Tag], new: Record) -> list[RecordEntry]:
    """What was taken back of a picture, for a file whose record was about another one, as after a swap or an edit.

    The file that held these entries is being rewritten too, so otherwise only the state folder would know them.
    """
    latest = next((record for record in wanted.history.other_records if record.picture == wanted.picture), Record())
    earlier = [entry for entry in latest.entries if not entry.is_written]
    rejected = [RecordEntry(tag.digest, tag.box, tag.state) for tag in tags if tag.state == EntryState.REJECTED]
    return entries(Record(entries=earlier + rejected), tags, new, wanted.allowed_hashes)


def _why(entry: RecordEntry, tags: list[Tag]) -> RecordEntry:
    """The entry with the reason for the removal as its state, going by the tags on its face."""
    for tag in tags:
        if tag.state == EntryState.FORGOTTEN:
            return RecordEntry("", entry.box, tag.state)
        if tag.state == EntryState.REJECTED and entry.person in (tag.digest, *tag.former, *tag.aliases):
            return RecordEntry(tag.digest, entry.box, tag.state)
    state = next((tag.state for tag in tags if tag.state in (EntryState.IGNORED, EntryState.DOUBTED)), entry.state)
    return RecordEntry(entry.person, entry.box, state)
