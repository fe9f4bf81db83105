"""`status`, `faces`, `people`, `groups` and `history`."""

import json
from typing import Annotated

import typer

from facetagd.cli.options import AsCsv, AsJson, ConfigFile, open_library
from facetagd.cli.table import form, print_lines


def status(
    as_json: AsJson = False,
    check: Annotated[bool, typer.Option("--check", help="Fail unless a daemon runs and can work.")] = False,
    config_file: ConfigFile = None,
) -> None:
    """Show what is going on, what waits for you and what failed."""
    from facetagd.queries import status as report
    from facetagd.render.status_text import as_text
    from facetagd.runtime.control import current_runner

    read = report.read if check else report.read_to_show
    with open_library(config_file) as (db, config):
        current = read(db, config, current_runner(config.state_dir))
    if check:  # a health check's output is logged, so it must not hold the page's link
        print(
            json.dumps(current | {"page": None}) if as_json else "\n".join(current["unhealthy"] or [current["doing"]])
        )
        raise typer.Exit(bool(current["unhealthy"]))
    print(json.dumps(current) if as_json else as_text(current).rstrip())


def faces(
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    why: Annotated[bool, typer.Option("--why", help="Add the reason for each state, and its grounds.")] = False,
    config_file: ConfigFile = None,
) -> None:
    """List every face."""
    from facetagd.queries import lists

    columns = ("id", "group", "state", "person", "score", "path", *(["reason"] if why else []))
    with open_library(config_file) as (db, _):
        print_lines(lists.faces_to_show(db, why), form(as_json, as_csv), columns, "No faces yet.")


def history(
    limit: Annotated[int, typer.Option("--limit", "-n", min=0, max=10**9, help="How many, or 0 for all.")] = 30,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    config_file: ConfigFile = None,
) -> None:
    """List the decisions, the latest first."""
    from facetagd.queries import history_lines

    with open_library(config_file) as (db, _):
        lines = history_lines.latest_first(db, limit=limit or None)
        print_lines(
            lines, form(as_json, as_csv), ("number", "time", "source", "undone", "what"), "Nothing is decided yet."
        )


def people(as_json: AsJson = False, as_csv: AsCsv = False, config_file: ConfigFile = None) -> None:
    """List the people who have a name."""
    from facetagd.queries import overview

    columns = ("name", "photos", "confirmed", "matched", "suggested")
    with open_library(config_file) as (db, _):
        print_lines(
            overview.people(db),
            form(as_json, as_csv),
            columns,
            "Nobody has a name yet. `facetagd status` shows how to give one.",
        )


def groups(as_json: AsJson = False, as_csv: AsCsv = False, config_file: ConfigFile = None) -> None:
    """List the groups of faces that look alike, the largest first."""
    from facetagd.queries import lists

    with open_library(config_file) as (db, config):
        lines = lists.groups_to_show(db, config)
    print_lines(
        lines, form(as_json, as_csv), ("id", "photos", "person", "suggestion", "like", "sheet"), "No groups yet."
    )
