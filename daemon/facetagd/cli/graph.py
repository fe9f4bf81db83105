"""`graph`: who appears with whom, as a table, JSON, CSV, GraphML or a picture."""

import json
from pathlib import Path
from typing import Annotated

import typer

from facetagd.cli import filters as by
from facetagd.cli.options import AsJson, ConfigFile, open_library
from facetagd.cli.table import form, print_lines
from facetagd.errors import FacetagdError


def graph(
    start: by.Start = None,
    end: by.End = None,
    folders: by.Within = None,
    named: Annotated[bool, typer.Option("--named", help="Leave out the groups that have no name.")] = False,
    most: Annotated[int, typer.Option(min=2, max=2000, help="How many people and groups.")] = 300,
    image: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw it, with faces for nodes.")] = None,
    graphml: Annotated[Path | None, typer.Option(metavar="FILE", help="Write it as GraphML.")] = None,
    as_json: AsJson = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print the pairs as CSV.")] = False,
    config_file: ConfigFile = None,
) -> None:
    """Show who appears with whom."""
    from facetagd.queries import appearances, cooccurrence_graph, photo_search, readiness
    from facetagd.render import cooccurrence_text, outputs

    output_form = form(as_json, as_csv)
    with open_library(config_file) as (db, config):
        outputs.check(image, config)
        outputs.check(graphml, config, (".graphml", ".xml"))
        readiness.warn_if_unfinished(db)
        present = appearances.in_scope(db, photo_search.scope(config, start, end, folders))
        built = cooccurrence_graph.build(present, named, most)
        summary = cooccurrence_graph.summary(built)
        if output_form == "json":
            print(json.dumps(summary))
        elif output_form == "csv":
            print_lines(summary["edges"], output_form, ("source", "target", "photos", "weight"), "")
        else:
            print_lines(
                cooccurrence_text.table(summary),
                output_form,
                cooccurrence_text.COLUMNS,
                "Nobody who is known is in these photos.",
            )
            for remark in cooccurrence_text.remarks(summary):
                print(remark)
        if graphml:
            outputs.write(graphml, cooccurrence_text.as_graphml(built))
        if image and not built:
            raise FacetagdError(f"There is nobody to draw, so {image} was not written. Choose more photos.")
        if image:
            from facetagd.render import cooccurrence_picture

            cooccurrence_picture.draw(built, appearances.crops_of(db, present, built), image)
