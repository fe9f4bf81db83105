"""`rename`, `merge`, `forget`, `untag` and `retag`. Each returns once every file that can be reached is up to date."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facetagd.cli.options import ConfigFile, Yes, open_library
from facetagd.cli.work import scan_with_progress
from facetagd.domain.decision import Source
from facetagd.errors import FacetagdError
from facetagd.wording import plural, printable

if TYPE_CHECKING:
    from facetagd.config.schema import Config
    from facetagd.store.database import Database

LISTED = 10  # photos that keep another program's name


def rename(old: str, new: str, config_file: ConfigFile = None) -> None:
    """Change a person's name in every file."""
    from facetagd.labelling import identities, lookup, person_decisions

    with _changing(config_file) as (db, config, messages):
        new, person = lookup.checked_name(db, new), identities.known_person(db, config, old)
        person_decisions.rename(db, person, new, Source.COMMAND)
        messages.append(f"{person.name} is now {new}.")
        messages += _left_in_photos(db, config, person.name)


def merge(
    source: Annotated[str, typer.Argument(metavar="FROM")],
    target: Annotated[str, typer.Argument(metavar="INTO")],
    config_file: ConfigFile = None,
) -> None:
    """Say that two names are one person, and keep the second."""
    from facetagd.labelling import person_decisions

    with _changing(config_file) as (db, config, messages):
        person, kept = person_decisions.pair_to_merge(db, config, source, target)
        messages.append(f"{person.name} is now part of {kept.name}.")
        if disputed := person_decisions.merge(db, person, kept, Source.COMMAND):
            messages.append(f"Once rejected as one of the two, and now waiting for you: {plural(disputed, 'face')}.")
        messages += _left_in_photos(db, config, person.name)


def forget(name: str, yes: Yes = False, config_file: ConfigFile = None) -> None:
    """Take a name out of every file, and erase that person's faces."""
    from facetagd.labelling import identities, person_decisions
    from facetagd.queries import foreign_names

    with _changing(config_file) as (db, config, messages):
        person = identities.known_person(db, config, name)
        count = len(person_decisions.faces_to_forget(db, person))
        _ask(f"This erases {plural(count, 'face')} of {person.name}, and cannot be undone.", yes)
        messages.append(f"{person.name} is forgotten.")
        if theirs := foreign_names.left_by_forget(db, person.name):
            messages += _listing(
                "Another program wrote the name for these, and it is left for you to remove there:", theirs
            )
        person_decisions.forget(db, person, Source.COMMAND)


def untag(yes: Yes = False, config_file: ConfigFile = None) -> None:
    """Take everything that facetagd wrote out of every file."""
    from facetagd.labelling import untagging

    with _changing(config_file) as (db, _, _):
        _ask("This restores every photo and sidecar that facetagd changed, and deletes the sidecars that it made.", yes)
        untagging.untag(db, Source.COMMAND)


def retag(config_file: ConfigFile = None) -> None:
    """Write the names again, after `untag`."""
    from facetagd.labelling import untagging

    with _changing(config_file) as (db, _, _):
        untagging.retag(db, Source.COMMAND)


@contextmanager
def _changing(config_file: Path | None) -> "Iterator[tuple[Database, Config, list[str]]]":
    """Open the library for a decision, then update the files, report and exit.

    The list that it yields is for the lines to print once the files are up to date.
    """
    from facetagd.render import status_text
    from facetagd.runtime.scan import deciding

    messages: list[str] = []
    with open_library(config_file) as (db, config):
        with deciding(db, config):
            yield db, config, messages
        status, summary = scan_with_progress(db, config)
    if outdated := status["outdated"]:
        print(f"{plural(len(outdated), 'file')} could not be reached, and may still have a name that was taken back:")
        print(*(f"  {printable(file['reason'])}." for file in outdated), sep="\n")
        messages = ["Your decision is kept, and these are finished as soon as they can be.\n", *messages[1:]]
    print(
        *messages,
        summary,
        status_text.as_text(status | {"outdated": []}, next_step=False, after_scan=True),
        sep="\n",
        end="",
    )
    raise typer.Exit(bool(outdated))


def _left_in_photos(db: "Database", config: "Config", name: str) -> list[str]:
    from facetagd.queries import foreign_names

    if not (paths := foreign_names.left_by_rename(db, config, name)):
        return []
    title = "Another program put the old name into these originals, which only write.target: embedded changes:"
    return _listing(title, paths)


def _listing(title: str, paths: list[str]) -> list[str]:
    more = [f"  and {len(paths) - LISTED:,} more"] if len(paths) > LISTED else []
    return [title, *(f"  {printable(path)}" for path in paths[:LISTED]), *more]


def _ask(warning: str, yes: bool) -> None:
    if not yes:
        try:
            agreed = input(f"{warning} Go on? [y/N] ").strip().lower() in ("y", "yes")
        except EOFError:
            agreed = False
        if not agreed:
            raise FacetagdError("Nothing was changed. To go on without being asked, add --yes.")
