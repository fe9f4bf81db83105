"""`name`, `accept`, `reject` and `undo`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facetagd import ids
from facetagd.cli.options import ConfigFile, checked_name, open_library
from facetagd.errors import FacetagdError, UsageError
from facetagd.people.verdicts import COMMAND

if TYPE_CHECKING:
    from facetagd.config.schema import Config
    from facetagd.store.database import Database


FaceIds = Annotated[list[str], typer.Argument(metavar="ID...", help="Ids of faces.")]


def name(
    words: Annotated[list[str], typer.Argument(metavar="ID... NAME", help="Ids of groups or faces, then the name.")],
    config_file: ConfigFile = None,
) -> None:
    """Say who some groups or faces are."""
    from facetagd.reports.status_text import plural
    from facetagd.service import deciding

    if len(words) < 2:
        raise UsageError('Give at least one id and then the name, like: facetagd name g7k2mq "Maya Rao"')
    labels = _labels(words[:-1], (ids.GROUP, ids.FACE), " Put a name with spaces in quotes.")
    person = checked_name(words[-1])
    with _deciding(config_file) as (db, config):
        if deciding.is_id(db, person):
            raise UsageError(f"{person} is an id. Put the name after it.")
        count = deciding.confirm(db, config, labels, person, COMMAND)
        print(f"Confirmed {plural(count, 'face')} as {deciding.read_verdicts(db, config).person(person)}.")


def accept(words: FaceIds, config_file: ConfigFile = None) -> None:
    """Confirm some faces as the person they are taken for."""
    from facetagd.service import deciding

    with _deciding(config_file) as (db, config):
        for person, labels in _by_person(db, words).items():
            deciding.confirm(db, config, labels, person, COMMAND)
            print(f"Confirmed as {person}: {', '.join(labels)}.")


def reject(words: FaceIds, config_file: ConfigFile = None) -> None:
    """Say that some faces have the wrong name."""
    from facetagd.service import deciding

    with _deciding(config_file) as (db, _):
        for person, labels in _by_person(db, words).items():
            deciding.reject(db, labels, person, COMMAND)
            print(f"Not {person}: {', '.join(labels)}.")


def undo(config_file: ConfigFile = None) -> None:
    """Take back the latest decision."""
    from facetagd.reports.status_text import plural
    from facetagd.store import decisions

    with _deciding(config_file) as (db, _):
        if not (latest := decisions.latest(db)):
            raise FacetagdError("There is no decision to take back.")
        number, kind, source, person, faces = latest
        if kind == "forget":
            raise FacetagdError(
                f"The latest decision was to forget {person}, and what is erased cannot be brought back."
            )
        decisions.undo(db, number, COMMAND)
        what = [kind, *([plural(faces, "face"), "as" * bool(person)] if faces else []), person]
        print(f"Took back: {' '.join(filter(None, what))} (from: {source}).")


@contextmanager
def _deciding(config_file: Path | None) -> "Iterator[tuple[Database, Config]]":
    from facetagd.service.scan import deciding

    with open_library(config_file) as (db, config), deciding(db, config) as running:
        yield db, config
    print("The files are being updated." if running else "Run `facetagd scan` to update the files.")


def _by_person(db: "Database", words: Sequence[str]) -> dict[str, list[str]]:
    from facetagd.service import deciding

    by_person = defaultdict(list)
    for label in _labels(words, (ids.FACE,)):
        by_person[deciding.person_of(db, label)].append(label)
    return by_person


def _labels(words: Sequence[str], kinds: tuple[str, ...], hint: str = "") -> list[str]:
    try:
        return [ids.checked(word, *kinds) for word in words]
    except ValueError as error:
        raise UsageError(f"{error}.{hint}") from None
