"""`explain` and `compare`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facetagd.cli.options import AsJson, ConfigFile, config_or_defaults, open_library
from facetagd.errors import BadPhotoError, FacetagdError
from facetagd.wording import plural, printable

if TYPE_CHECKING:
    from facetagd.domain.face import Face
    from facetagd.queries.unstored_analysis import UnstoredAnalysis


def explain(
    photo: Annotated[Path, typer.Argument(metavar="PHOTO")],
    image: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw it too.")] = None,
    as_json: AsJson = False,
    config_file: ConfigFile = None,
) -> None:
    """Say why a photo has, or lacks, a name."""
    from facetagd.queries import explanation
    from facetagd.render import explanation_text, outputs

    with open_library(config_file) as (db, config):
        outputs.check(image, config)
        found = explanation.explain(db, config, photo.expanduser().resolve())
    print(json.dumps(found.facts) if as_json else "\n".join(explanation_text.as_text(found.facts)))
    if image:
        from facetagd.render import explanation_picture

        if found.pixels is None:
            raise FacetagdError(f"{photo} cannot be read, so {image} was not drawn.")
        explanation_picture.draw(found.facts, found.pixels, found.neighbours, image)


def compare(
    one: Annotated[Path, typer.Argument(metavar="A", help="A photo.")],
    other: Annotated[Path, typer.Argument(metavar="B", help="Another.")],
    as_json: AsJson = False,
    config_file: ConfigFile = None,
) -> None:
    """Say whether two photos show the same person."""
    from facetagd.queries.unstored_analysis import UnstoredAnalysis

    config = config_or_defaults(config_file)
    analysis = UnstoredAnalysis(config, config.models.load())
    faces = [_faces(analysis, path.expanduser()) for path in (one, other)]
    found = analysis.compare(*faces)
    if as_json:
        sides = zip("ab", (one, other), faces, (found.one, found.other), strict=True)
        photos = {key: {"path": str(path), "faces": len(own), "box": face.box} for key, path, own, face in sides}
        print(json.dumps({"same": found.same, "score": found.score, "threshold": found.threshold, **photos}))
        return
    verdict = "The same person" if found.same else "Different people"
    print(f"{verdict}: the score is {found.score}, and the threshold {found.threshold}.")
    for path, own, face in zip((one, other), faces, (found.one, found.other), strict=True):
        if len(own) > 1:
            place = "{:.0%} from the left and {:.0%} from the top".format(*face.box.centre)
            print(f"Of {plural(len(own), 'face')} in {printable(str(path))}, the closest is {place}.")
    if not analysis.pack.calibrated:
        print(f"{analysis.pack.name} has no thresholds of its own. `facetagd models evaluate` recommends some.")


def _faces(analysis: "UnstoredAnalysis", path: Path) -> "list[Face]":
    try:
        faces = analysis.usable_faces(path)
    except BadPhotoError as error:
        raise FacetagdError(f"Cannot read {path}: {error}.") from None
    if not faces:
        raise FacetagdError(f"There is no clear face in {path}. Give a sharper or closer photo.")
    return faces
