"""Reading who is who from the config and from people_dir."""

import os
from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial

from facetagd.config.schema import Config
from facetagd.domain import names
from facetagd.domain.decision import Kind, Source
from facetagd.domain.pack import Pack
from facetagd.labelling import face_decisions, identities, person_decisions
from facetagd.labelling.sources.claims import ALIAS, SPELLING, Claims, Statement
from facetagd.recognition.embedding_table import as_vectors
from facetagd.recognition.shared_face import own_faces
from facetagd.store import decisions, evidence, people, photos
from facetagd.store.database import Database
from facetagd.store.decisions import Subject

References = dict[str, dict[str, tuple[str, int]]]  # by name and fingerprint: the path and the picture's id


def read_config(db: Database, config: Config, pack: Pack) -> list[str]:
    """Returns what the owner should be told."""
    notices: list[str] = []

    def statement(kind: Kind, where: str, find: Callable[[], list[int]]) -> Statement:
        def faces() -> list[int]:
            try:
                return find()
            except face_decisions.UnknownIdError as error:
                notices.append(f"{where}: {error}")
                return []

        return Statement(kind, cache(faces))

    entries: dict[str, dict[str, Statement]] = defaultdict(dict)
    for name, person in config.people.items():
        for face in person.not_:  # first, so that naming the group passes these over
            faces = partial(face_decisions.faces_of, db, face)
            entries[name][f"not {face}"] = statement(Kind.REJECT, f"people.{name}.not", faces)
        for group in person.groups:
            faces = partial(face_decisions.faces_shown, db, group)
            entries[name][f"group {group}"] = statement(Kind.CONFIRM, f"people.{name}.groups", faces)
    for group in config.ignore_groups:
        entries[""][f"ignore {group}"] = statement(
            Kind.STRANGER, "ignore_groups", partial(face_decisions.faces_of, db, group)
        )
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


def read_references(db: Database, pack: Pack) -> list[str] | None:
    """Returns what the owner should be told, or None while people_dir cannot be read as a whole."""
    folder = next((folder for folder in photos.folders(db) if folder.role == "people"), None)
    if folder is None:
        return []
    if folder.offline or photos.any_pending(db, photos.REFERENCE):
        return None
    references, notices = _reference_photos(db, folder)
    with decisions.batch(db):
        claims = Claims(db, pack, Source.PEOPLE_DIR)
        picked = _pick_faces(db, pack, claims, references, notices)
        entries = {
            name: {key: Statement(Kind.CONFIRM, partial(list, picked.get((name, key), []))) for key in own}
            for name, own in references.items()
        }
        claims.follow(entries)
    return notices


def _pick_faces(
    db: Database, pack: Pack, claims: Claims, references: References, notices: list[str]
) -> dict[tuple[str, str], list[int]]:
    """By name and fingerprint, the face that a reference photo means. Where that is unclear, it adds a notice."""
    chosen = defaultdict(list)
    for name, every in references.items():
        own = {key: photo for key, photo in every.items() if not claims.is_forgotten(key)}
        faces = [evidence.vectors_in(db, picture, pack.namespace) for _, picture in own.values()]
        picks = own_faces([as_vectors(f.values(), pack.embedder.dimensions) for f in faces], pack.thresholds)
        for (key, (path, _)), found, pick in zip(own.items(), faces, picks, strict=True):
            if pick is not None:
                chosen[list(found)[pick]].append((name, key, path))
            elif not claims.is_standing(key):
                problem = f"it is unclear which of its {len(found)} faces is {name}" if found else "it shows no face"
                notices.append(f"{path} is skipped: {problem}. Add a clear photo of {name} alone.")
    picked = {}
    for face, ((name, key, path), *rivals) in chosen.items():
        if rivals:
            notices.append(f"{path} is also in the folder of {rivals[0][0]}. Remove the wrong one.")
        else:
            picked[name, key] = [face]
    return picked


def _reference_photos(db: Database, folder: photos.Folder) -> tuple[References, list[str]]:
    """Each person's photos, and notices of those that name nobody."""
    references: References = defaultdict(dict)
    spellings: dict[str, str] = {}
    notices = []
    for directory, file, picture, fingerprint in evidence.reference_photos(db):
        path = photos.path_of(os.fsencode(folder.path), directory, file)
        top = os.fsdecode(directory).partition("/")[0]
        try:
            name = names.checked(top)
        except ValueError as error:
            notices.append(
                f"{folder.path / top} is skipped: {error}." if top else f"Move {path} into a person's folder."
            )
            continue
        if picture is not None:
            references[spellings.setdefault(names.key(name), name)][fingerprint] = path, picture
    return references, list(dict.fromkeys(notices))
