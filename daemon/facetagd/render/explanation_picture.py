"""What `explain --image` draws: the photo with its faces marked, and a line for each of them."""

import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from facetagd.domain.face import FaceState
from facetagd.media.pixels import Pixels, shrunk
from facetagd.render import explanation_text, figures
from facetagd.render.explanation_text import Line
from facetagd.vision.align import aligned
from facetagd.wording import printable

MOST = 16  # lines, for the largest faces
WIDTH, TALLEST, LINE, FOOT = 12, 6.5, 1.55, 0.9  # inches
COLOURS: dict[str, str] = {
    FaceState.CONFIRMED: "#1a9850",
    FaceState.MATCHED: "#1a9850",
    FaceState.SUGGESTED: "#c77700",
    FaceState.UNKNOWN: "#2166ac",
    FaceState.IGNORED: "#666",
}


def draw(facts: Line, pixels: Pixels, neighbours: Sequence[Sequence[bytes]], file: Path) -> None:
    """Draw the facts of `explain` into a file. `neighbours` holds the crops of each face's nearest faces."""
    faces, (height, width) = facts["faces"], pixels.shape[:2]
    shown = sorted(sorted(range(len(faces)), key=lambda n: -faces[n]["box"][2])[:MOST])
    heights = [min(WIDTH * height / width, TALLEST) + 0.5, *[LINE] * len(shown), FOOT]
    figure = figures.new(WIDTH, sum(heights))
    grid = figure.add_gridspec(len(heights), 6, height_ratios=heights, width_ratios=[1, 4.6, 1, 1, 1, 1])
    _photo(figure.add_subplot(grid[0, :]), facts, pixels)
    for line, number in enumerate(shown, 1):
        face = faces[number]
        crop = aligned(pixels, np.multiply(face["landmarks"], (width, height), dtype=np.float32))
        _tile(figure.add_subplot(grid[line, 0]), crop[..., ::-1], f"{number + 1}, aligned\n{face['id'] or ''}")
        lines = [face["reason"], f"Quality {explanation_text.quality(face)}", *explanation_text.scores(face)]
        _text(figure.add_subplot(grid[line, 1]), lines, 88)
        for column, (other, jpeg) in enumerate(zip(face["nearest"], neighbours[number], strict=True), 2):
            caption = "\n".join(textwrap.wrap(explanation_text.neighbour(other), 22, max_lines=2, placeholder="…"))
            _tile(figure.add_subplot(grid[line, column]), figures.crop(jpeg), caption)
    more = [f"The {len(faces) - MOST} smallest faces have no line here."] if len(faces) > MOST else []
    _text(figure.add_subplot(grid[-1, :]), [*more, "Written:", *explanation_text.writes(facts)], 180)
    figures.save(figure, file)


def _photo(axes: Axes, facts: Line, pixels: Pixels) -> None:
    view = shrunk(pixels, min(1600 / max(pixels.shape), 1))
    height, width = view.shape[:2]
    axes.imshow(view[..., ::-1], extent=(0, width, height, 0))
    for number, face in enumerate(facts["faces"], 1):
        (x, y, w, h), colour = np.array(face["box"]) * (width, height, width, height), COLOURS[face["state"]]
        axes.add_patch(Rectangle((x, y), w, h, fill=False, color=colour, linewidth=1.6))
        axes.plot(*(np.array(face["landmarks"]) * (width, height)).T, ".", color="#ffff33", markersize=2.5)
        doubt = "?" if face["state"] == FaceState.SUGGESTED else ""
        name = f" {face['person']}{doubt}" if face["person"] else ""
        backing = {"facecolor": colour, "linewidth": 0, "pad": 1.5}
        axes.text(x, y + h + 3, f"{number}{name}", color="white", size=8, va="top", bbox=backing, clip_on=True)
    turned = explanation_text.TURNED[facts["decoded"]["orientation"]]
    axes.set(xlim=(0, width), ylim=(height, 0))
    axes.set_title(f"{printable(Path(facts['path']).name)}, {turned}\n{facts['standing']}", size=10)
    axes.set_axis_off()


def _tile(axes: Axes, picture: np.ndarray, caption: str) -> None:
    axes.imshow(picture)
    axes.set(xticks=[], yticks=[])
    axes.set_xlabel(caption, size=7.5)


def _text(axes: Axes, lines: Iterable[str], width: int) -> None:
    text = "\n".join(textwrap.fill(printable(line), width) for line in lines)
    axes.text(0, 1, text, size=8.5, va="top", linespacing=1.5, in_layout=False)
    axes.set_axis_off()
