"""What `explain` prints."""

from collections.abc import Iterator
from typing import Any

from facetagd.queries.history_lines import SOURCES
from facetagd.wording import plural, printable

Line = dict[str, Any]

TURNED = {
    1: "not turned",
    2: "mirrored",
    3: "turned by 180°",
    4: "mirrored top to bottom",
    5: "turned to the right and mirrored",
    6: "turned to the right",
    7: "turned to the left and mirrored",
    8: "turned to the left",
}
LANDMARKS = ("eyes", slice(0, 2)), ("nose", slice(2, 3)), ("mouth", slice(3, 5))
SINCE = {"unchanged": "", "changed": ", and changed by another program since", "gone": ", and gone since"}


def as_text(facts: Line) -> Iterator[str]:
    yield f"{printable(facts['path'])}\n{facts['standing']}"
    if not (decoded := facts["decoded"]):
        return
    yield ""
    yield from _part("Decoded", _decoding(decoded))
    yield from _part("Found", [f"{plural(len(facts['faces']), 'face')}, by {decoded['pack']}"])
    for number, face in enumerate(facts["faces"], 1):
        yield f"\nFace {number}" + (f", {face['id']}" if face["id"] else "") + f". {face['reason']}"
        yield from _part("Where", _place(face, *decoded["upright_size"]))
        yield from _part("Quality", [quality(face) + f". The detector's score is {face['detector_score']}"])
        yield from _part("Group", [face["group"] or "none"])
        yield from _part("Nearest", [f"{neighbour(n)}  {n['id']}  {n['path'] or ''}" for n in face["nearest"]])
        yield from _part("People", list(scores(face)))
        said = [
            f"{d['what']} {SOURCES[d['source']]}, {d['time'][:10]} (number {d['number']})" for d in face["decisions"]
        ]
        yield from _part("Decisions", said or ["none"])
    yield ""
    yield from _part("Written", list(writes(facts)))


def quality(face: Line) -> str:
    return f"{face['quality']:.2f}, {face['grade']}" + (f" ({', '.join(face['flaws'])})" if face["flaws"] else "")


def neighbour(face: Line) -> str:
    """A similar face's score, and its name or group."""
    who = f"{face['person']} ({face['state']})" if face["person"] else face["group"] or "no group"
    return f"{face['score']:.2f} {who}"


def scores(face: Line) -> Iterator[str]:
    """A line for each person that the face may be: the score, and why they are ruled out or what a match needs."""
    for place, candidate in enumerate(face["candidates"]):
        line = f"{candidate['score']:.2f} {candidate['person']}"
        if candidate["ruled_out"]:
            line += f": {candidate['ruled_out']}"
        elif place == 0:
            line += f" (a match needs {candidate['needed']:.2f}), {candidate['lead']:.2f} ahead of the next"
            line += f" (it needs {candidate['margin']:.2f})"
        yield line


def writes(facts: Line) -> Iterator[str]:
    """Lines on what was written to the photo's files, and on what was not."""
    for write in facts["written"]:
        where = "the photo itself" if write["embedded"] else write["file"]
        yield f"{', '.join(write['names']) or 'No names'} in {where}, on {write['time'][:10]}{SINCE[write['since']]}"
    yield from facts["not_written"]
    if not facts["written"] and not facts["not_written"]:
        yield "nothing"


def _decoding(decoded: Line) -> list[str]:
    orientation, working = decoded["orientation"], decoded["working_size"]
    by = f", as its {decoded['turned_by']} says" if orientation != 1 and decoded["turned_by"] else ""
    return [
        f"{decoded['format'] or 'Stored'}, " + "{} x {} pixels".format(*decoded["stored_size"]),
        f"Orientation {orientation}: {TURNED[orientation]}{by}",
        *(["Looked at in {} x {} pixels".format(*working)] if working else []),
        f"Taken {decoded['taken'].replace('T', ' ')}" if decoded["taken"] else "No date",
    ]


def _place(face: Line, width: int, height: int) -> list[str]:
    x, y, w, h = face["box"]
    points = [f"{across * width:.0f},{down * height:.0f}" for across, down in face["landmarks"]]
    return [
        f"{w * width:.0f} x {h * height:.0f} pixels at {x * width:.0f},{y * height:.0f} of the upright picture",
        "; ".join(f"{part} {' and '.join(points[which])}" for part, which in LANDMARKS),
    ]


def _part(title: str, lines: list[str]) -> Iterator[str]:
    """Indented lines, with the title beside the first."""
    for number, line in enumerate(lines):
        yield f"  {'' if number else title:11}{printable(line)}"
