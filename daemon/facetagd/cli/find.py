"""`find` and `export`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facetagd.cli import filters as by
from facetagd.cli.options import AsCsv, AsJson, ConfigFile, open_library
from facetagd.cli.table import form, print_lines
from facetagd.wording import plural, printable

if TYPE_CHECKING:
    from facetagd.integrations.export import Export
    from facetagd.queries.ranking import Ranking

log = logging.getLogger(__name__)

LISTED = 10  # problems


def find(
    people: by.Names = None,
    any_of_them: by.AnyOfThem = False,
    without: by.Without = None,
    suggested: by.Suggested = False,
    no_faces: by.NoFaces = False,
    start: by.Start = None,
    end: by.End = None,
    folders: by.Within = None,
    like: by.Like = None,
    least: by.Least = None,
    most: by.Most = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw the scores and their knee.")] = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    config_file: ConfigFile = None,
) -> None:
    """List the photos of some people, or of someone in an example."""
    from facetagd.cli.progress_bar import counted
    from facetagd.queries import photo_search, selection
    from facetagd.render import outputs

    output_form, similarity = form(as_json, as_csv), photo_search.SimilaritySearch(like or (), least, most, bool(plot))
    with open_library(config_file) as (db, config):
        outputs.check(plot, config)
        scope = photo_search.scope(config, start, end, folders)
        chosen = photo_search.selection(db, config, people, any_of_them, without, suggested, no_faces, scope)
        result = photo_search.find(db, config, chosen, similarity, counted)
        columns = ("score", "taken", "people", "path") if result.ranking else ("taken", "people", "path")
        print_lines(selection.lines(db, result.hits, result.scores, suggested), output_form, columns, result.if_none)
    if not result.hits and output_form != "table":
        log.info("%s", result.if_none)
    if result.hits and result.ranking and not similarity.has_window and output_form == "table":
        print(f"\n{_about_the_cut(result.ranking)}")
    if plot and result.ranking:
        from facetagd.render import ranking_plot

        ranking_plot.draw(result.ranking, plot)


def export(
    destination: Annotated[Path, typer.Argument(metavar="DEST", help="A folder outside the library.")],
    people: by.Names = None,
    any_of_them: by.AnyOfThem = False,
    without: by.Without = None,
    suggested: by.Suggested = False,
    no_faces: by.NoFaces = False,
    start: by.Start = None,
    end: by.End = None,
    folders: by.Within = None,
    like: by.Like = None,
    least: by.Least = None,
    most: by.Most = None,
    by_person: Annotated[bool, typer.Option("--by-person", help="A folder for each person or group.")] = False,
    link: Annotated[bool, typer.Option("--link", help="Make symbolic links, and not copies.")] = False,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    config_file: ConfigFile = None,
) -> None:
    """Copy the photos that `find` would list, with their sidecars."""
    from facetagd.cli.progress_bar import counted
    from facetagd.integrations.export import Export
    from facetagd.queries import photo_search

    output_form = form(as_json, as_csv)
    with open_library(config_file) as (db, config):
        job, scope = Export(destination, config, link), photo_search.scope(config, start, end, folders)
        chosen = photo_search.selection(db, config, people, any_of_them, without, suggested, no_faces, scope)
        result = photo_search.find(db, config, chosen, photo_search.SimilaritySearch(like or (), least, most), counted)
        places = [(hit, "") for hit in result.hits]
        if by_person:
            from facetagd.integrations import albums

            places = albums.lay_out(db, job.destination, result.hits, chosen)
    lines = (job.add(*place) for place in counted(places))
    if output_form == "table" and places:
        problems = [line["problem"] for line in lines if line["problem"]]
        print(_summary(job, link), *map(printable, problems[:LISTED]), sep="\n")
        if len(problems) > LISTED:
            print(f"And {len(problems) - LISTED:,} more. With --csv, all are listed.")
    else:
        print_lines(lines, output_form, ("result", "path", "target", "problem"), result.if_none)
    raise typer.Exit(bool(job.counts["failed"]))


def _about_the_cut(ranking: "Ranking") -> str:
    """A sentence on where the ranking was cut off, and how to see the doubtful photos beyond."""
    if not ranking.doubtful:
        return "These lie above the knee of the scores, and no other comes close."
    window = f"--min {ranking.doubtful_from} --max {ranking.scores[ranking.sure]}"
    return f"These lie above the knee of the scores. For {plural(ranking.doubtful, 'doubtful picture')}, add {window}"


def _summary(job: "Export", link: bool) -> str:
    counts = job.counts
    text = (
        f"{'Linked' if link else 'Copied'} {plural(counts['new'], 'photo')} and {plural(counts['sidecars'], 'sidecar')}"
    )
    text += f" to {job.destination}."
    if counts["there"]:
        text += f" Already there: {counts['there']:,}."
    if counts["failed"]:
        text += f" Left out, or with a sidecar left out: {counts['failed']:,}."
    return text
