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
        explained = explanation.explain(db, config, photo.expanduser().resolve())
    print(json.dumps(explained.facts) if as_json else "\n".join(explanation_text.as_text(explained.facts)))
    if image:
        from facetagd.render import explanation_picture

        if explained.pixels is None:
            raise FacetagdError(f"{photo} cannot be read, so {image} was not drawn.")
        explanation_picture.draw(explained.facts, explained.pixels, explained.neighbours, image)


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
    comparison = analysis.compare(*faces)
    if as_json:
        sides = zip("ab", (one, other), faces, (comparison.one, comparison.other), strict=True)
        photos = {
            key: {"path": str(path), "faces": len(photo_faces), "box": face.box}
            for key, path, photo_faces, face in sides
        }
        print(
            json.dumps(
                {"same": comparison.same, "score": comparison.score, "threshold": comparison.threshold, **photos}
            )
        )
        return
    verdict = "The same person" if comparison.same else "Different people"
    print(f"{verdict}: the score is {comparison.score}, and the threshold {comparison.threshold}.")
    for path, photo_faces, face in zip((one, other), faces, (comparison.one, comparison.other), strict=True):
        if len(photo_faces) > 1:
            place = "{:.0%} from the left and {:.0%} from the top".format(*face.box.centre)
            print(f"Of {plural(len(photo_faces), 'face')} in {printable(str(path))}, the closest is {place}.")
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
