"""`init`: asking the first questions, and writing a config and a systemd unit from the answers."""

import os
import pwd
import shlex
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from facetagd.cli.options import ConfigFile, Yes, check_folders
from facetagd.domain.viewers import VIEWERS, blind_to_sidecars
from facetagd.errors import FacetagdError, UsageError

if TYPE_CHECKING:
    from facetagd.setup.starter import Choices

Answer = TypeVar("Answer")


def init(
    folders: Annotated[list[Path] | None, typer.Argument(metavar="[FOLDER]...", help="Without these, it asks.")] = None,
    viewer: Annotated[list[str] | None, typer.Option(metavar="NAME", help=f"Any of {', '.join(VIEWERS)}.")] = None,
    embedded: Annotated[bool | None, typer.Option("--embedded/--sidecars", help="Where names go.")] = None,
    lan: Annotated[bool, typer.Option("--lan", help="Open the review page to the home network.")] = False,
    systemd: Annotated[bool, typer.Option("--systemd", help="Install the unit too. This needs root.")] = False,
    user: Annotated[str | None, typer.Option(help="Of the unit. By default, the owner of the first folder.")] = None,
    unit_file: Annotated[Path | None, typer.Option("--unit", metavar="FILE", help="Put the unit here.")] = None,
    yes: Yes = False,
    config_file: ConfigFile = None,
) -> None:
    """Write a first config, and a systemd unit if you like."""
    from facetagd.config.schema import default_files
    from facetagd.setup import starter, unit

    check_folders(folders)
    viewers = _viewers(" ".join(viewer or []))
    systemd = systemd or bool(user or unit_file)
    asking = not folders
    _check_new(config_file)
    if not folders:
        folders = _ask_folders()
    if asking and not yes:
        viewers = viewers or _ask(f"Which viewers do you use, if any? ({', '.join(VIEWERS)})\n> ", _viewers)
    blind = blind_to_sidecars(viewers)
    if blind and embedded is None and not yes and (asking or sys.stdin.isatty()):
        print(f"{', '.join(blind)} shows only names that are in the photo itself, and not those in a sidecar.")
        embedded = _agreed("Write names into the photos? The picture is kept exactly, but backups see a change.")
    if asking and not yes:
        lan = lan or _agreed("Open the page for naming faces to your home network? It needs a secret link.")
        can_install = os.geteuid() == 0 and os.path.isdir("/run/systemd/system")
        systemd = systemd or (can_install and _agreed("Install a systemd unit, which starts facetagd at boot?"))
    roots = [folder.expanduser().resolve() for folder in folders]
    file = (config_file or default_files()[systemd]).expanduser().absolute()
    _write(file, starter.Choices(roots, viewers, bool(embedded), lan, systemd), user, unit_file or unit.PATH)
    if blind and not embedded:
        print(f"{', '.join(blind)} will show no names until you set write.target to embedded.")


def _write(file: Path, choices: "Choices", user: str | None, unit_file: Path) -> None:
    """Write the config, and the unit if it was chosen, after checking both. Then print the next steps."""
    from facetagd.config.load import parse
    from facetagd.fs import files
    from facetagd.setup import starter, unit

    _check_new(file, unit_file if choices.systemd else None)
    try:
        data = starter.text(choices).encode()
        owner = _owner(user, choices.folders[0]) if choices.systemd else None
        unit_text = owner and unit.text(file, choices.folders, *owner)
    except ValueError as error:
        raise UsageError(f"A folder's name cannot be used: {error}. Rename it.") from None
    parse(data, file)
    if owner and os.geteuid() and (owner[0] != os.geteuid() or not os.access(unit_file.parent, os.W_OK)):
        raise FacetagdError("Only root can install the unit. Run this again with sudo, or leave out --systemd.")
    if unit_text and not unit_file.parent.is_dir():
        raise UsageError(f"There is no {unit_file.parent}. Without systemd, see docs/containers.md.")
    made = [folder for folder in (file.parent, file.parent / "review") if not folder.exists()] if owner else []
    for folder in (file.parent, *made):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    files.replace(file, data, None, like=None)
    print(f"Wrote {file}.")
    option = f" --config {shlex.quote(str(file))}"
    if not owner or not unit_text:
        print(f"\nNext:\n  facetagd doctor{option}\n  facetagd review{option}")
        print("The second starts the import, and prints the link to the page where you name faces.")
        return
    for path in (*made, file):
        os.chown(path, *owner)
    files.replace(unit_file, unit_text.encode(), None, like=None)
    unit_file.chmod(0o644)
    print(f"Wrote {unit_file}, for the user {pwd.getpwuid(owner[0]).pw_name}.")
    print(f"\nNext:\n  systemctl daemon-reload && systemctl enable --now {shlex.quote(unit_file.stem)}")
    print(f"  facetagd review{option}\nThe second prints the link to the page where you name faces.")


def _owner(user: str | None, folder: Path) -> tuple[int, int]:
    """The uid and gid for the unit: those of `user`, or else of the folder's owner."""
    if not user and folder.stat().st_uid == 0:
        raise UsageError(f"{folder} belongs to root. Say with --user who owns the photos, and should run facetagd.")
    try:
        entry = pwd.getpwnam(user) if user and not user.isdigit() else pwd.getpwuid(int(user or folder.stat().st_uid))
    except (KeyError, OverflowError):
        raise UsageError(f"There is no user {user or folder.stat().st_uid} here. Name one with --user.") from None
    return entry.pw_uid, entry.pw_gid


def _check_new(*paths: Path | None) -> None:
    for path in paths:
        if path and os.path.lexists(path):
            raise FacetagdError(f"{path} exists, and is left as it is. Edit it, or move it away and run this again.")


def _viewers(text: str) -> list[str]:
    chosen = list(dict.fromkeys(word for word in text.lower().replace(",", " ").split() if word != "none"))
    if unknown := [name for name in chosen if name not in VIEWERS]:
        raise UsageError(f"{unknown[0]} is not known. Choose from {', '.join(VIEWERS)}.")
    return chosen


def _ask_folders() -> list[Path]:
    def folder(text: str) -> Sequence[Path]:
        typed = [Path(text.strip("'\""))] if text else []
        check_folders(typed)
        return typed

    folders: list[Path] = []
    while not folders:
        folders += _ask("Which folder holds the photos?\n> ", folder)
    while more := _ask("Another one? If not, just press Enter.\n> ", folder):
        folders += more
    return folders


def _agreed(question: str) -> bool:
    def yes_or_no(text: str) -> bool:
        if text.lower() not in ("y", "yes", "n", "no", ""):
            raise UsageError("Type y or n.")
        return text.lower().startswith("y")

    return _ask(f"{question} [y/N] ", yes_or_no)


def _ask(question: str, read: Callable[[str], Answer]) -> Answer:
    """Ask until `read` accepts the answer, which it refuses by raising UsageError."""
    while True:
        try:
            return read(input(question).strip())
        except EOFError:
            raise UsageError("\nNothing was written. To be asked nothing, run: facetagd init FOLDER") from None
        except UsageError as error:
            print(error)
