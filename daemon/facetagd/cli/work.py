"""`run`, `scan`, `retry` and `restore`."""

import logging
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facetagd import logs
from facetagd.cli.options import ConfigFile, Folders, check_folders, find_config, open_library
from facetagd.errors import UsageError
from facetagd.wording import plural

if TYPE_CHECKING:
    from facetagd.config.schema import Config
    from facetagd.queries.status import Status
    from facetagd.store.database import Database


def run(folders: Folders = None, config_file: ConfigFile = None) -> None:
    """Watch the folders, and keep the names in them up to date."""
    from facetagd.store.review_folder import ReviewFolder
    from facetagd.web.server import Server

    check_folders(folders)
    try:
        config = find_config(config_file, folders)
    except UsageError as error:
        if config_file and config_file.is_file():  # for an owner who has no shell
            with suppress(OSError):
                ReviewFolder(config_file.parent / "review", config_file).write_status(f"Not running.\n\n{error}\n")
        raise
    run_daemon(config, folders, Server().follow)


def run_daemon(config: "Config", folders: list[Path] | None, on_config: "Callable[[Config], None]") -> None:
    """Run the daemon in this process until it is stopped. `on_config` is called at the start and at each reload."""
    from facetagd.runtime.control import guarded
    from facetagd.runtime.daemon import Daemon

    with guarded(config.state_dir):
        Daemon(config, partial(find_config, config.file, folders) if config.file else lambda: config, on_config).run()


def scan(folders: Folders = None, config_file: ConfigFile = None) -> None:
    """Do everything that is to be done, and exit."""
    from facetagd.runtime import control

    check_folders(folders)
    config = find_config(config_file, folders)
    with control.guarded(config.state_dir):
        _scan_and_report(control.open_for_work(config.state_dir), config)


def retry(
    paths: Annotated[list[Path] | None, typer.Argument(metavar="[PATH]...", help="Photos or folders.")] = None,
    config_file: ConfigFile = None,
) -> None:
    """Read the photos that failed again: all, or those at these paths."""
    from facetagd.pipeline.retry import queue_failed

    with open_library(config_file) as (db, config):
        print(f"Reading {plural(queue_failed(db, paths or ()), 'photo')} again.")
        _scan_and_report(db, config)


def restore(
    journal_file: Annotated[Path, typer.Argument(metavar="JOURNAL", help="A backup of journal.jsonl.")],
    config_file: ConfigFile = None,
) -> None:
    """Bring back the decisions in a backed-up journal. Later ones are kept."""
    from facetagd.labelling import undoing
    from facetagd.runtime import control

    config = find_config(config_file)
    with control.guarded(config.state_dir):
        db = control.open_for_work(config.state_dir)
        print(f"Brought back {plural(undoing.restore(db, journal_file), 'decision')}.")
        _scan_and_report(db, config)


def _scan_and_report(db: "Database", config: "Config") -> None:
    from facetagd.render import status_text

    report, summary = scan_with_progress(db, config)
    print(summary, status_text.as_text(report, after_scan=True), sep="\n", end="")


def scan_with_progress(db: "Database", config: "Config") -> "tuple[Status, str]":
    """Scan while showing progress. Returns the status afterwards, and a line on what was done."""
    from facetagd.cli.progress_bar import display
    from facetagd.pipeline import machine
    from facetagd.queries import readiness, status
    from facetagd.runtime import control
    from facetagd.runtime.progress import Progress
    from facetagd.runtime.scan import scan as scan_library

    machine.yield_to_others()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    logs.to_stderr(logging.INFO).addFilter(lambda record: not hasattr(record, "in_status"))
    analysed_before, written_before = status.work_done(db)
    with display() as shown:
        progress = Progress(db, shown)
        scan_library(db, config, progress.tick)
        progress.finish()
    report = status.read_to_show(db, config, "daemon" if control.is_daemon_running(config.state_dir) else None)
    if not report["photos"]:
        readiness.check_not_all_offline(db)
    analysed, written = report["analysed"] - analysed_before, report["written"] - written_before
    return report, f"Analysed {plural(analysed, 'picture')} and wrote {plural(written, 'file')}.\n"
