"""The `facetagd` command."""

import io
import logging
import os
import sqlite3
import sys
from typing import Annotated

import typer

from facetagd import logs
from facetagd.cli import ask, decide, demo, work
from facetagd.errors import FacetagdError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    *(work.run, work.scan),
    *(ask.status, ask.faces, ask.people, ask.groups),
    *(decide.name, decide.reject, decide.undo),
    demo.demo,
):
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"facetagd {version('facetagd')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Find the faces in a photo library, and write the names that you confirm into XMP face regions."""


def main() -> None:
    if sys.getfilesystemencoding() != "utf-8":  # in another locale, the folder "Zoë" would give a garbled name
        os.execve(sys.executable, sys.orig_argv, os.environ | {"PYTHONUTF8": "1"})
    logs.to_stderr(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a file's name need not be UTF-8
    try:
        app(prog_name="facetagd")
    except FacetagdError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_status)
    except (sqlite3.OperationalError, OSError) as error:
        sys.exit(f"facetagd had to stop: {error}. Check the free space and permissions there and in the state folder.")
