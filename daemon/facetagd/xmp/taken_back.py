"""The entries of our record for names that a file had, and has no more.

They hold a hash instead of the name. With them, a rejection outlasts the state folder, and a name that comes back
from a viewer's stale copy is known for what it is.
"""

from facetagd.domain import names
from facetagd.domain.geometry import SAME_FACE
from facetagd.xmp.record import Entry, EntryState, Record
from facetagd.xmp.wanted import Tag


def entries(old: Record, tags: list[Tag], new: Record, allowed_hashes: frozenset[str] | None) -> list[Entry]:
    """One for each entry of the `old` record whose name the `new` one lacks. The tags' boxes are stored ones."""
    found: list[Entry] = []
    for earlier in old.entries:
        digest = names.name_hash(earlier.person) if earlier.is_written else earlier.person
        here = [tag for tag in tags if tag.box.overlap(earlier.box) >= SAME_FACE]
        kept = (entry for entry in new.entries if entry.box.overlap(earlier.box) >= SAME_FACE)
        if any(names.name_hash(entry.person) == digest for entry in kept):
            continue
        # With no tag on it, the face is not known, and there is nothing new to say of it.
        state = EntryState.WITHDRAWN if here or earlier.is_written else earlier.state
        entry = _why(Entry(digest, earlier.box, state), here)
        entry.decided = max((tag.decided for tag in here), default=earlier.decided)
        if allowed_hashes is not None and entry.person not in allowed_hashes:
            entry.person = ""
        if not any((other.person, other.box) == (entry.person, entry.box) for other in found):
            found.append(entry)
    return found


def _why(entry: Entry, tags: list[Tag]) -> Entry:
    """Fill in the state, from the tags on the entry's face."""
    for tag in tags:
        if tag.state == EntryState.FORGOTTEN:
            return Entry("", entry.box, tag.state)
        if tag.state == EntryState.REJECTED and entry.person in (tag.digest, *tag.former, *tag.aliases):
            return Entry(tag.digest, entry.box, tag.state)
    state = next((tag.state for tag in tags if tag.state in (EntryState.IGNORED, EntryState.DOUBTED)), entry.state)
    return Entry(entry.person, entry.box, state)
