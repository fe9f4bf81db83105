"""`name`, `accept`, `reject`, `ignore`, `split`, `undo` and `redo`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facetagd.cli.options import ConfigFile, open_library
from facetagd.domain import ids
from facetagd.domain.decision import Source
from facetagd.errors import UsageError
from facetagd.wording import plural

if TYPE_CHECKING:
    from facetagd.config.schema import Config
    from facetagd.store.database import Database


Ids = Annotated[list[str], typer.Argument(metavar="ID...", help="Ids of faces or groups.")]
Number = Annotated[int | None, typer.Argument(min=1, max=2**62, help="From `facetagd history`.")]


def name(
    words: Annotated[list[str], typer.Argument(metavar="ID... NAME", help="Ids of groups or faces, then the name.")],
    config_file: ConfigFile = None,
) -> None:
    """Say who some groups or faces are."""
    from facetagd.labelling import face_decisions

    if len(words) < 2:
        raise UsageError('Give at least one id and then the name, like: facetagd name g7k2mq "Maya Rao"')
    labels = _labels(words[:-1], (ids.GROUP, ids.FACE), " Put a name with spaces in quotes.")
    with _deciding(config_file) as (db, config):
        person, count = face_decisions.name(db, config, labels, words[-1], Source.COMMAND)
        print(f"Confirmed {plural(count, 'face')} as {person}.")


def accept(words: Ids, config_file: ConfigFile = None) -> None:
    """Confirm some faces or groups as the person they are taken for."""
    from facetagd.labelling import face_decisions

    labels = _labels(words, (ids.GROUP, ids.FACE))
    with _deciding(config_file) as (db, _):
        for person, decided in face_decisions.accept_guesses(db, labels, Source.COMMAND).items():
            print(f"Confirmed as {person}: {', '.join(decided)}.")


def reject(words: Ids, config_file: ConfigFile = None) -> None:
    """Say that some faces or groups are not who they are taken for."""
    from facetagd.labelling import face_decisions

    labels = _labels(words, (ids.GROUP, ids.FACE))
    with _deciding(config_file) as (db, _):
        for person, decided in face_decisions.reject_guesses(db, labels, Source.COMMAND).items():
            print(f"Not {person}: {', '.join(decided)}.")


def ignore(words: Ids, config_file: ConfigFile = None) -> None:
    """Never ask about these strangers, or these things that are no faces, again."""
    from facetagd.labelling import face_decisions

    labels = _labels(words, (ids.GROUP, ids.FACE))
    with _deciding(config_file) as (db, _):
        print(f"Ignored {plural(face_decisions.ignore(db, labels, Source.COMMAND), 'face')}.")


def split(
    words: Annotated[list[str], typer.Argument(metavar="ID...", help="Ids of faces in one group.")],
    config_file: ConfigFile = None,
) -> None:
    """Say that some faces are not the same person as the rest of their group."""
    from facetagd.labelling import face_decisions

    labels = _labels(words, (ids.FACE,))
    with _deciding(config_file) as (db, _):
        group = face_decisions.split(db, labels, Source.COMMAND)
        print(f"Split {group}. Its other faces go to the side that they are more like.")


def undo(number: Number = None, config_file: ConfigFile = None) -> None:
    """Take back all that the latest action decided, or an earlier one."""
    from facetagd.labelling import undoing
    from facetagd.queries.history_lines import SOURCES, in_words

    with _deciding(config_file) as (db, _):
        batch = undoing.undo(db, number, Source.COMMAND)
        print(f"Took back what was decided {SOURCES[batch[0].source]}: {in_words(batch)}.")


def redo(number: Number = None, config_file: ConfigFile = None) -> None:
    """Take back the last undo, or that of an earlier action."""
    from facetagd.labelling import undoing
    from facetagd.queries.history_lines import SOURCES, in_words

    with _deciding(config_file) as (db, _):
        batch = undoing.redo(db, number, Source.COMMAND)
        print(f"Brought back what was decided {SOURCES[batch[0].source]}: {in_words(batch)}.")


@contextmanager
def _deciding(config_file: Path | None) -> "Iterator[tuple[Database, Config]]":
    """Open the library for one decision, and afterwards say how it will reach the files."""
    from facetagd.runtime.scan import deciding

    with open_library(config_file) as (db, config), deciding(db, config) as running:
        yield db, config
    print("The files are being updated." if running else "Run `facetagd scan` to update the files.")


def _labels(words: Sequence[str], kinds: tuple[str, ...], hint: str = "") -> list[str]:
    """Check that each word is an id of one of these kinds. `hint` is added to the error."""
    try:
        return [ids.checked(word, *kinds) for word in words]
    except ValueError as error:
        raise UsageError(f"{error}.{hint}") from None
