"""What `models evaluate` prints and plots."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from facetagd.domain.pack import Pack
from facetagd.recognition.calibration import ErrorRates, Scores

BAR = 24  # characters


def summary(pack: Pack, scores: Scores, faces: int) -> dict[str, Any]:
    """The JSON of `models evaluate`: counts, error rates, and the recommended thresholds or why there are none."""
    try:
        recommended, why_not = scores.recommend(), None
    except ValueError as error:
        recommended, why_not = None, str(error)
    return {
        "pack": pack.name,
        "calibrated": pack.calibrated,
        "people": scores.people,
        "faces": faces,
        "same_pairs": len(scores.same),
        "different_pairs": len(scores.different),
        "best": _errors(scores.best()),
        "in_use": _errors(scores.errors(pack.thresholds.alike)),
        "at_recommended": recommended and _errors(scores.errors(recommended.alike)),
        "recommended": recommended and recommended.model_dump(),
        "why_not": why_not,
    }


def _errors(errors: ErrorRates) -> dict[str, float]:
    return {name: round(value, 6) for name, value in (errors._asdict() | {"accuracy": errors.accuracy}).items()}


def as_text(found: dict[str, Any], scores: Scores) -> Iterator[str]:
    """The lines that show a `summary` in the terminal, ending with config to copy."""
    yield (
        "{pack} on {faces:,} faces of {people:,} people: "
        "{same_pairs:,} pairs of one person, and {different_pairs:,} of two.\n"
    ).format(**found)
    yield from _histogram(scores)
    yield "\n               Threshold  Accuracy  False accepts  False rejects"
    for key, title in (("best", "Most accurate"), ("in_use", "In use"), ("at_recommended", "Recommended")):
        if found[key]:
            yield f"{title:15}" + "{threshold:9.2f}{accuracy:10.2%}{false_accepts:15.3%}{false_rejects:15.2%}".format(
                **found[key]
            )
    yield "These judge one pair of faces alone, by the threshold `alike`. A written name needs more evidence.\n"
    if not found["recommended"]:
        yield f"No thresholds are recommended: {found['why_not']}."
        return
    if found["calibrated"]:
        yield "This pack has thresholds already. To replace them with the recommended ones, add to the config:"
    else:
        yield "This pack only suggests. To have it write names, add to the config:"
    values = ", ".join(f"{name}: {value}" for name, value in found["recommended"].items())
    yield f"  models:\n    thresholds:\n      {found['pack']!r}: {{{values}}}"


def _histogram(scores: Scores) -> Iterator[str]:
    edges = np.arange(-2, 11) / 10
    shares = [np.histogram(np.clip(part, -0.2, 1), edges)[0] / len(part) for part in (scores.different, scores.same)]
    yield f"Score  {'Two people':{BAR + 2}}One person"
    for edge, *pair in zip(edges, *shares, strict=False):
        bars = [_bar(float(share), np.max(shares)) for share in pair]
        yield f"{edge:5.1f}  {bars[0]:{BAR + 2}}{bars[1]}".rstrip()


def _bar(share: float, largest: float) -> str:
    """One bar of the histogram. A share too small for one character shows as a dot."""
    if length := round(BAR * share / largest):
        return "#" * length
    return "." if share > 0 else ""


def plot(found: dict[str, Any], scores: Scores, file: Path) -> None:
    """Draw both distributions of scores, with the thresholds of a `summary`, into an image file."""
    from facetagd.render import figures

    figure = figures.new(8, 4.5)
    axes = figure.subplots()
    for part, label in ((scores.different, "two people"), (scores.same, "one person")):
        heights, edges = np.histogram(part, 60, density=True)
        axes.stairs(heights, edges, fill=True, alpha=0.6, label=f"{label} ({len(part):,} pairs)")
    for key, label, style in (("in_use", "in use", "-"), ("at_recommended", "recommended", "--")):
        if found[key]:
            axes.axvline(
                found[key]["threshold"], color="black", linestyle=style, label=f"{label}: {found[key]['threshold']}"
            )
    axes.set(xlabel="cosine of two faces", ylabel="density")
    axes.set_title(found["pack"])
    axes.legend()
    figures.save(figure, file)
