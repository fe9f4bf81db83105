"""`models` and `models evaluate`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facetagd.cli.options import AsJson, ConfigFile, check_folders, config_or_defaults, open_library
from facetagd.cli.table import form, print_lines
from facetagd.errors import UsageError

if TYPE_CHECKING:
    from facetagd.domain.pack import Pack
    from facetagd.queries.labelled_faces import Labelled


app = typer.Typer(rich_markup_mode=None)


@app.callback(invoke_without_command=True)
def models(context: typer.Context, as_json: AsJson = False, config_file: ConfigFile = None) -> None:
    """List the model packs, or evaluate the one in use."""
    context.obj = config_file
    if context.invoked_subcommand:
        return
    from facetagd.queries import packs

    lines = list(packs.lines(config_or_defaults(config_file)))
    print_lines(lines, form(as_json), list(lines[0]), "")


@app.command()
def evaluate(
    context: typer.Context,
    folder: Annotated[
        Path | None, typer.Argument(help="One folder of photos for each person. Without it, your confirmed faces.")
    ] = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw the scores.")] = None,
    as_json: AsJson = False,
    config_file: ConfigFile = None,
) -> None:
    """Measure how well the pack tells people apart, and recommend thresholds."""
    import numpy as np

    from facetagd.recognition.calibration import Scores
    from facetagd.render import evaluation_report

    pack, labelled = _labelled(folder, plot, config_file or context.obj)
    vectors = [vector for person_vectors in labelled.values() for vector in person_vectors]
    people = np.repeat(np.arange(len(labelled)), [len(person_vectors) for person_vectors in labelled.values()])
    near_copy = pack.thresholds.tuning.near_copy
    scores = Scores.of(np.array(vectors, np.float32).reshape(-1, pack.embedder.dimensions), people, near_copy)
    if not len(scores.same) or not len(scores.different):
        remedy = f"Give each person a folder in {folder}" if folder else "Name more faces, or give a FOLDER"
        raise UsageError(f"That needs two people, and two different photos of one of them. {remedy}.")
    summary = evaluation_report.summary(pack, scores, len(vectors))
    if plot:
        evaluation_report.plot(summary, scores, plot)
    print(json.dumps(summary) if as_json else "\n".join(evaluation_report.as_text(summary, scores)))


def _labelled(folder: Path | None, plot: Path | None, config_file: Path | None) -> "tuple[Pack, Labelled]":
    from facetagd.cli.progress_bar import counted
    from facetagd.queries import labelled_faces, readiness
    from facetagd.queries.unstored_analysis import UnstoredAnalysis
    from facetagd.render import outputs

    config = config_or_defaults(config_file)
    outputs.check(plot, config)
    if folder:
        check_folders([folder])
        analysis = UnstoredAnalysis(config, config.models.load())
        return analysis.pack, labelled_faces.faces_in(
            counted(labelled_faces.labelled_photos(folder.expanduser())), analysis
        )
    with open_library(config_file) as (db, config):
        pack = readiness.scanned_pack(db, config)
        return pack, labelled_faces.confirmed_faces(db, pack)
