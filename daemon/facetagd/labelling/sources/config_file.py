"""Reading who is who from `people:` and `ignore_groups:` in the config."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial

from facetagd.config.schema import Config
from facetagd.domain import names
from facetagd.domain.decision import Kind, Source
from facetagd.domain.pack import Pack
from facetagd.domain.person import Subject
from facetagd.labelling import identities, lookup, person_decisions
from facetagd.labelling.sources.claims import ALIAS, SPELLING, Claims, Statement
from facetagd.store import decisions, people
from facetagd.store.database import Database


def read_config(db: Database, config: Config, pack: Pack) -> list[str]:
    """Bring the config's decisions about faces up to date. Returns notices for the owner, of unknown ids."""
    notices: list[str] = []

    def statement(kind: Kind, where: str, find: Callable[[], list[int]]) -> Statement:
        def faces() -> list[int]:
            try:
                return find()
            except lookup.UnknownIdError as error:
                notices.append(f"{where}: {error}")
                return []

        return Statement(kind, cache(faces))

    entries: dict[str, dict[str, Statement]] = defaultdict(dict)
    for name, person in config.people.items():
        for face in person.not_:  # first, so that naming the group passes these over
            faces = partial(lookup.faces_of, db, face)
            entries[name][f"not {face}"] = statement(Kind.REJECT, f"people.{name}.not", faces)
        for group in person.groups:
            faces = partial(lookup.faces_shown, db, group)
            entries[name][f"group {group}"] = statement(Kind.CONFIRM, f"people.{name}.groups", faces)
    for group in config.ignore_groups:
        entries[""][f"ignore {group}"] = statement(Kind.STRANGER, "ignore_groups", partial(lookup.faces_of, db, group))
    with decisions.batch(db):
        Claims(db, pack, Source.CONFIG).follow(entries)
    return notices


def read_spellings(db: Database, config: Config, pack: Pack) -> None:
    """Spell each person as the config does, and join them with those who go by their aliases."""
    with decisions.batch(db):
        claims, stated = Claims(db, pack, Source.CONFIG), set()
        for name, person in identities.in_config(db, config).items():
            keys = {names.key(text) for text in (name, *config.people[name].aliases)}
            for claim in claims.made(SPELLING) + claims.made(ALIAS):
                target = people.read(db).get(claim.target_id or claim.person_id)
                is_as_stated = names.key(claim.name or "") in keys and (claim.key == ALIAS or claim.new_name == name)
                if target and target.id == person.id and is_as_stated:
                    stated.add(claim.decision)
        claims.keep_only(stated, claims.made(SPELLING) + claims.made(ALIAS))
        # One that was undone by hand is not made again.
        made = {(c.key, c.person_id) for c in claims.made(SPELLING) + claims.made(ALIAS) if c.decision in stated}
        for name, person in identities.in_config(db, config).items():
            spellings = (name, *config.people[name].aliases)
            is_respelt = person.name != name and names.key(person.name) in map(names.key, spellings)
            if is_respelt and not person.renamed_by and (SPELLING, person.id) not in made:
                people.rename(db, identities.subject_of(person), name, Source.CONFIG, SPELLING)
            for alias in config.people[name].aliases:
                other = people.read(db).called(alias)
                if other and other is not people.read(db).get(person.id) and (ALIAS, other.id) not in made:
                    person_decisions.merge(
                        db, identities.subject_of(other), Subject(person.id, name), Source.CONFIG, ALIAS
                    )
