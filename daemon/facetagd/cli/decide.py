"""`name`, `reject` and `undo`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facetagd import ids, names
from facetagd.cli.options import ConfigFile, open_library
from facetagd.errors import FacetagdError, UsageError

if TYPE_CHECKING:
    from facetagd.config.schema import Config
    from facetagd.store.database import Database

SOURCE = "command"


def name(
    words: Annotated[list[str], typer.Argument(metavar="ID... NAME", help="Ids of groups or faces, then the name.")],
    config_file: ConfigFile = None,
) -> None:
    """Say who some groups or faces are."""
    from facetagd.reports.status import plural
    from facetagd.service import deciding

    if len(words) < 2:
        raise UsageError('Give at least one id and then the name, like: facetagd name g7k2mq "Maya Rao"')
    labels = _labels(words[:-1], (ids.GROUP, ids.FACE), " Put a name with spaces in quotes.")
    try:
        person = names.checked(words[-1])
    except ValueError as error:
        raise UsageError(f"That name cannot be used: {error}.") from None
    with _deciding(config_file) as (db, config):
        if deciding.is_id(db, person):
            raise UsageError(f"{person} is an id. Put the name after it.")
        count = deciding.confirm(db, config, labels, person, SOURCE)
        print(f"Confirmed {plural(count, 'face')} as {deciding.read_verdicts(db, config).person(person)}.")


def reject(
    words: Annotated[list[str], typer.Argument(metavar="ID...", help="Ids of faces.")], config_file: ConfigFile = None
) -> None:
    """Say that some faces have the wrong name."""
    from facetagd.service import deciding

    labels = _labels(words, (ids.FACE,))
    with _deciding(config_file) as (db, _):
        by_person = defaultdict(list)
        for label in labels:
            by_person[deciding.person_of(db, label)].append(label)
        for person, own in by_person.items():
            deciding.reject(db, own, person, SOURCE)
            print(f"Not {person}: {', '.join(own)}.")


def undo(config_file: ConfigFile = None) -> None:
    """Take back the latest decision."""
    from facetagd.reports.status import plural
    from facetagd.store import decisions

    with _deciding(config_file) as (db, _):
        if not (latest := decisions.latest(db)):
            raise FacetagdError("There is no decision to take back.")
        number, kind, source, person, faces = latest
        decisions.undo(db, number, SOURCE)
        print(f"Took back: {kind} {plural(faces, 'face')}{f' as {person}' if person else ''} (from: {source}).")


@contextmanager
def _deciding(config_file: Path | None) -> "Iterator[tuple[Database, Config]]":
    from facetagd.service.scan import deciding

    db, config = open_library(config_file)
    with deciding(db, config) as running:
        yield db, config
    print("The files are being updated." if running else "Run `facetagd scan` to update the files.")


def _labels(words: Sequence[str], kinds: tuple[str, ...], hint: str = "") -> list[str]:
    try:
        return [ids.checked(word, *kinds) for word in words]
    except ValueError as error:
        raise UsageError(f"{error}.{hint}") from None
