"""The sorted scores of `find`, with the knee."""

from pathlib import Path

import numpy as np
from matplotlib.ticker import StrMethodFormatter

from facetagd.queries.ranking import FACELESS, Ranking
from facetagd.render import figures

POINTS = 1500  # that are drawn, however many pictures there are
LINEAR_UP_TO = 500  # pictures


def draw(ranking: Ranking, file: Path) -> None:
    scores, figure = ranking.scores, figures.new(9, 5)
    axes, count = figure.subplots(), len(scores)
    ends = [0, ranking.sure, ranking.sure + ranking.doubtful, int((scores > FACELESS).sum()), count]
    regions = {"sure": "#a6dba0", "doubtful": "#fee08b", "someone else": "#f2f2f2", "no face": "#b8c8e0"}
    for (label, colour), start, end in zip(regions.items(), ends, ends[1:], strict=False):
        axes.axvspan(start + 0.5, end + 0.5, color=colour, linewidth=0, label=f"{label}: {end - start:,}")
    spaced = np.geomspace(1, max(count, 1), POINTS).round().astype(int)
    ranks = np.unique([*spaced, *ends, *np.add(ends, 1)])
    ranks = ranks[(ranks >= 1) & (ranks <= count)]
    axes.plot(ranks, scores[ranks - 1], ".-" if count <= LINEAR_UP_TO else "-", color="#222222", markersize=3)
    if knee := ranking.knee:
        axes.plot(knee.rank, knee.score, "o", color="#c51b1b", markersize=9, label=f"knee: {knee.score:.2f}")
    if count > LINEAR_UP_TO:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.set(xlim=(0.5, max(count, 1) + 0.5), ylim=(-1.05, 1.05), xlabel="photos, the best first", ylabel="score")
    axes.set_title("Likeness to the references" if ranking.sure else "Likeness to the references: no clear match")
    axes.legend(loc="lower left", framealpha=1)
    figures.save(figure, file)
