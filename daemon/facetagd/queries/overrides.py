"""Where the config says one thing, and a later decision another."""

from collections import defaultdict
from collections.abc import Iterator

from facetagd.config.schema import Config
from facetagd.domain.decision import Kind, Ruling, Source
from facetagd.domain.label_state import LabelState
from facetagd.labelling import identities
from facetagd.queries.history_lines import SOURCES
from facetagd.store import decisions, history, notes, people
from facetagd.store.database import Database
from facetagd.wording import plural

KEYS = {"group": "groups", "not": "not"}  # in a person's entry, by the first word of a claim


def find(db: Database, config: Config) -> Iterator[str]:
    """A warning for each name or id in the config that a later decision has overridden or undone."""
    listed, registry = identities.in_config(db, config), people.read(db)
    for name, person in listed.items():
        if person.name != name:
            yield f"people.{name}: a later decision calls this person {person.name}."
    entries = {person.id: name for name, person in listed.items()}
    claims = [claim for claim in decisions.claims(db, Source.CONFIG) if " " in claim.key and not claim.suspended]
    if not claims:
        return
    label_state, rulings = identities.read_label_state(db), decisions.rulings(db, notes.NAMESPACE.get(db))
    last_decision, by_decision = {ruling.face: ruling.decision for ruling in rulings}, defaultdict(list)
    for ruling in rulings:
        by_decision[ruling.decision].append(ruling)
    for claim in claims:
        (verb, label), subject = claim.key.split(), registry.get(claim.person_id)
        if claim.person_id and not subject:  # forgotten
            continue
        where = f"people.{entries.get(subject.id, subject.name)}.{KEYS[verb]}" if subject else "ignore_groups"
        if claim.undone_by:
            number = history.decision(db, claim.decision).batch
            yield (
                f"{where}: {label} has no effect, since it was undone {SOURCES[claim.undone_by]}. "
                f"Delete it there, or run `facetagd redo {number}`."
            )
        elif lost := [
            ruling
            for ruling in by_decision[claim.decision]
            if not _holds(ruling, subject.id if subject else None, label_state)
        ]:
            later = history.decision(db, max(last_decision[ruling.face] for ruling in lost))
            if later.source != Source.CONFIG:
                yield (
                    f"{where}: {label} is overridden for {plural(len(lost), 'face')} by a later decision "
                    f"{SOURCES[later.source]}. `facetagd undo {later.batch}` takes that back."
                )


def _holds(ruling: Ruling, person: str | None, label_state: LabelState) -> bool:
    """Whether what a ruling said of its face is still the face's label."""
    face = label_state.raw_pairs.get(ruling.face or 0, ruling.face or 0)
    if ruling.kind == Kind.CONFIRM:
        return label_state.confirmed.get(face) == person
    return label_state.is_rejected(face, person or "") if ruling.kind == Kind.REJECT else face in label_state.ignored
