"""The entries of our record for names that we once wrote to a file, and have since removed.

They hold a hash instead of the name. With them, a rejection outlasts the state folder, and a name that comes back
from a viewer's stale copy is known for what it is.
"""

from facetagd.domain import names
from facetagd.domain.geometry import SAME_FACE
from facetagd.xmp.record import EntryState, Record, RecordEntry
from facetagd.xmp.wanted import Tag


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


def rejections(tags: list[Tag]) -> list[RecordEntry]:
    """An entry for each rejection, for a file whose record was about another picture, as after a swap or an edit.

    The file that held these rejections is being rewritten too, so otherwise only the state folder would know them.
    """
    rejected = (tag for tag in tags if tag.state == EntryState.REJECTED)
    return [RecordEntry(tag.digest, tag.box, tag.state, decided=tag.decided) for tag in rejected]


def _why(entry: RecordEntry, tags: list[Tag]) -> RecordEntry:
    """The entry with the reason for the removal as its state, going by the tags on its face."""
    for tag in tags:
        if tag.state == EntryState.FORGOTTEN:
            return RecordEntry("", entry.box, tag.state)
        if tag.state == EntryState.REJECTED and entry.person in (tag.digest, *tag.former, *tag.aliases):
            return RecordEntry(tag.digest, entry.box, tag.state)
    state = next((tag.state for tag in tags if tag.state in (EntryState.IGNORED, EntryState.DOUBTED)), entry.state)
    return RecordEntry(entry.person, entry.box, state)
