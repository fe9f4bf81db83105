"""`status`, `faces`, `people` and `groups`."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from facetagd.cli.options import AsJson, ConfigFile, open_library


def status(as_json: AsJson = False, config_file: ConfigFile = None) -> None:
    """Show progress, problems and the next step."""
    from facetagd.reports import status as report
    from facetagd.reports.status_text import as_text
    from facetagd.service.control import is_daemon_running

    with open_library(config_file) as (db, config):
        now = report.read(db, config) | {"running": is_daemon_running(config.state_dir)}
    if as_json:
        print(json.dumps(now))
    else:
        print(f"Daemon  {'running' if now['running'] else 'not running'}\n{as_text(now)}", end="")


def faces(as_json: AsJson = False, config_file: ConfigFile = None) -> None:
    """List every face."""
    from facetagd.reports import lists

    with open_library(config_file) as (db, _):
        _print(lists.faces(db), as_json, ("id", "group", "state", "person", "score", "path"), "No faces yet.")


def people(as_json: AsJson = False, config_file: ConfigFile = None) -> None:
    """List the people who have a name."""
    from facetagd.reports import lists

    columns = ("name", "photos", "confirmed", "matched", "suggested")
    with open_library(config_file) as (db, _):
        _print(lists.people(db), as_json, columns, "Nobody has a name yet. `facetagd status` shows how to give one.")


def groups(as_json: AsJson = False, config_file: ConfigFile = None) -> None:
    """List the groups of faces that look alike, the largest first."""
    from facetagd.reports import lists
    from facetagd.review.folder import ReviewFolder

    with open_library(config_file) as (db, config):
        lines = lists.groups(db, ReviewFolder.of(config))
    _print(lines, as_json, ("id", "photos", "person", "sheet"), "No groups yet.")


def _print(lines: Iterable[Mapping[str, Any]], as_json: bool, columns: Sequence[str], if_none: str) -> None:
    if as_json:
        for line in lines:
            print(json.dumps(line))
        return
    from rich.cells import cell_len, set_cell_size

    rows = [[_cell(line[column]) for column in columns] for line in lines]
    if not rows:
        print(if_none)
        return
    rows.insert(0, [column.upper() for column in columns])
    widths = [max(map(cell_len, cells)) for cells in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join([*map(set_cell_size, row[:-1], widths), row[-1]]))


def _cell(value: object) -> str:
    """A file's name may hold anything, and must not steer the terminal."""
    text = "-" if value is None else str(value)
    return text if text.isprintable() else repr(text)
