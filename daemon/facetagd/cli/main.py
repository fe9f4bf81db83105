"""The `facetagd` command."""

import io
import logging
import os
import sys
from typing import Annotated

import typer

from facetagd import logs
from facetagd.cli import decide, demo, doctor, explain, find, graph, init, models, review, show, take_back, work
from facetagd.errors import DamagedStateError, FacetagdError

REBUILDING = "FACETAGD_REBUILDING"  # a database that is damaged again at once needs the owner

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (  # in the order of --help
    init.init,
    doctor.doctor,
    work.run,
    work.scan,
    work.retry,
    review.review,
    show.status,
    show.faces,
    show.people,
    show.groups,
    show.history,
    decide.name,
    decide.accept,
    decide.reject,
    decide.ignore,
    decide.split,
    decide.undo,
    decide.redo,
    take_back.rename,
    take_back.merge,
    take_back.forget,
    take_back.untag,
    take_back.retag,
    work.restore,
    find.find,
    find.export,
    graph.graph,
    explain.explain,
    explain.compare,
    demo.demo,
):
    app.command()(command)
app.add_typer(models.app, name="models")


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


def _start_again(variable: str) -> None:
    """Replace this process with the same command, with this environment variable set to 1."""
    os.execve(sys.executable, sys.orig_argv, os.environ | {variable: "1"})


def main() -> None:
    if sys.getfilesystemencoding() != "utf-8":  # in another locale, the folder "Zoë" would give a garbled name
        _start_again("PYTHONUTF8")
    logs.to_stderr(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a file's name need not be UTF-8
    try:
        app(prog_name="facetagd")
    except FacetagdError as error:
        if (
            isinstance(error, DamagedStateError)
            and sys.argv[1] in ("run", "scan", "review")
            and not os.environ.get(REBUILDING)
        ):
            _start_again(REBUILDING)
        print(error, file=sys.stderr)
        sys.exit(error.exit_status)
    except OSError as error:
        sys.exit(f"facetagd had to stop: {error}. Check the free space and the permissions there.")
