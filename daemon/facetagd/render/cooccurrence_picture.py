"""The graph as a picture, with faces for nodes."""

import textwrap
from collections.abc import Mapping
from pathlib import Path

import networkx as nx
import numpy as np
from matplotlib import colormaps
from matplotlib.collections import LineCollection
from matplotlib.patches import Circle

from facetagd.queries.cooccurrence_graph import Graph
from facetagd.render import figures

MOST, MOST_LINES = 60, 6  # faces, and lines for each
# In units of one face's width
APART, MARGIN = 1.9, 1.1
INCHES = 0.7


def draw(whole: Graph, portraits: Mapping[str, bytes], file: Path) -> None:
    """Draw the graph into a file. Of a large one, only the first connected nodes, with the strongest edges of each."""
    shown = [name for name in whole if whole[name] or not whole.number_of_edges()][:MOST]
    graph: Graph = nx.Graph()
    graph.add_nodes_from(shown)
    for name in shown:
        links = sorted(((facts["weight"], other) for other, facts in whole[name].items() if other in shown))
        graph.add_weighted_edges_from((name, other, weight**0.5) for weight, other in links[-MOST_LINES:])
    places = _places(graph)
    low, high = np.min([*places.values()], axis=0) - MARGIN, np.max([*places.values()], axis=0) + MARGIN
    figure = figures.new(*np.maximum((high - low) * INCHES, 3))
    axes = figure.subplots()
    lines = [(one, other, facts["weight"]) for one, other, facts in graph.edges(data=True)]
    strength = np.array([line[2] for line in lines]) / max((line[2] for line in lines), default=1)
    ends = [(places[one], places[other]) for one, other, _ in lines]
    shades = [(0.25, 0.25, 0.3, 0.2 + 0.5 * part) for part in strength]
    axes.add_collection(LineCollection(ends, linewidths=0.4 + 5 * strength**2, colors=shades, zorder=0))
    for name, (x, y) in places.items():
        community = whole.nodes[name]["community"]
        ring = Circle((x, y), 0.5, fill=False, linewidth=3.5, color=colormaps["tab10"]((community - 1) % 10))
        face = axes.imshow(figures.crop(portraits[name]), extent=(x - 0.5, x + 0.5, y - 0.5, y + 0.5), zorder=1)
        face.set_clip_path(axes.add_patch(ring))
        label = "\n".join(textwrap.wrap(name, 16, max_lines=2, placeholder="…"))
        backing = {"facecolor": "white", "linewidth": 0, "pad": 1, "alpha": 0.85}
        axes.text(x, y - 0.58, label, ha="center", va="top", size=8.5, bbox=backing)
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    axes.set_axis_off()
    figures.save(figure, file)


def _places(graph: Graph) -> dict[str, np.ndarray]:
    """Each node's position: a spring layout, then pushed apart until no two faces or names overlap."""
    tied = graph.copy()
    tied.add_weighted_edges_from((a, b, 0.02) for a, b in nx.non_edges(graph))  # or loose parts would fly off
    layout = nx.spring_layout(tied, k=2 / len(graph) ** 0.5, iterations=300, seed=0, scale=1.2 * len(graph) ** 0.5)
    points = np.array([layout[name] for name in graph])
    for _ in range(300):
        offsets = points[:, None] - points
        distances = np.maximum(np.linalg.norm(offsets, axis=2, keepdims=True), 1e-6)
        points += (offsets / distances * np.maximum(APART - distances, 0)).sum(axis=1) / 3
    return dict(zip(graph, points, strict=True))
