"""The options that commands share, and finding the library that they mean."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facetagd.errors import UsageError

if TYPE_CHECKING:
    from facetagd.config.schema import Config
    from facetagd.store.database import Database

ConfigFile = Annotated[
    Path | None, typer.Option("--config", "-c", envvar="FACETAGD_CONFIG", metavar="FILE", help="The YAML config.")
]
Folders = Annotated[
    list[Path] | None, typer.Argument(metavar="[FOLDER]...", help="Folders of photos. With these, no config is needed.")
]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, one object a line.")]
AsCsv = Annotated[bool, typer.Option("--csv", help="Print CSV.")]


class NoLibraryError(UsageError):
    """No config and no folders were given, and none were used before."""


def find_config(file: Path | None, folders: Sequence[Path] | None = None) -> "Config":
    """Load the config that a command means, with `folders` added to it.

    Without a file: the one last used with the default state folder, one that `init` made, or the last folders.
    """
    from facetagd.config.load import load
    from facetagd.config.schema import Config, default_files, default_state_dir
    from facetagd.store import last_used

    given = [folder.expanduser().resolve() for folder in folders or ()]
    last_file, last_folders = (None, []) if file else last_used.load(default_state_dir())
    if file := file or last_file or next((path for path in default_files() if os.access(path, os.R_OK)), None):
        config = load(file)
        return config.model_copy(update={"folders": (*config.folders, *given)})
    if not given and not last_folders:
        raise NoLibraryError("There is no library yet. Start with `facetagd init`, or give --config FILE.")
    return Config.model_construct(folders=tuple(given or last_folders))


def config_or_defaults(file: Path | None) -> "Config":
    """The config, or the defaults if there is none, for commands that need no library."""
    from facetagd.config.schema import Config

    try:
        return find_config(file)
    except NoLibraryError:
        return Config.model_construct(folders=())


def check_folders(folders: Sequence[Path] | None) -> None:
    for folder in folders or ():
        if folder.suffix.lower() in (".yaml", ".yml") and not folder.is_dir():
            raise UsageError(f"{folder} is not a folder. For a config, write --config {folder}")
        if not folder.expanduser().is_dir():
            raise UsageError(f"{folder} is not a folder. Check the path.")


@contextmanager
def open_library(file: Path | None) -> "Iterator[tuple[Database, Config]]":
    """Yield the database and the config, with disk and database errors turned into messages."""
    from facetagd.runtime.control import guarded
    from facetagd.store import database

    config = find_config(file)
    with guarded(config.state_dir):
        yield database.connect(config.state_dir), config
