"""The graph of who appears with whom."""

from typing import Any, TypeAlias

import networkx as nx
import numpy as np

from facetagd.queries.appearances import Appearances
from facetagd.recognition.cooccurrence import pairs

COMPANIONS, BEST_CONNECTED = 3, 10


Line = dict[str, Any]
Graph: TypeAlias = "nx.Graph[Any]"


def build(appearances: Appearances, only_named: bool, most: int) -> Graph:
    """The co-occurrence graph, with an edge between any two people or groups who share a picture.

    It has at most `most` nodes: people before groups, and then the most photographed.
    """
    counts = appearances.picture_counts().tolist()
    wanted = [number for number, who in enumerate(appearances.members) if not (who.is_group and only_named)]
    kept = sorted(wanted, key=lambda n: (appearances.members[n].is_group, -counts[n], appearances.members[n].name))[
        :most
    ]
    graph: Graph = nx.Graph(left_out=len(wanted) - len(kept))
    names, positions = [appearances.members[number].name for number in kept], np.full(len(appearances.members) + 1, -1)
    positions[kept] = np.arange(len(kept))
    for name, number in zip(names, kept, strict=True):
        graph.add_node(
            name, label=name, named=not appearances.members[number].is_group, photos=counts[number], community=0
        )
    columns = (
        part.tolist() for part in pairs(appearances.pictures, positions[appearances.who], appearances.duplicate_of)
    )
    for first, second, photos, weight in zip(*columns, strict=True):
        graph.add_edge(names[first], names[second], photos=photos, weight=round(weight, 3))
    _add_communities(graph)
    return graph


def _add_communities(graph: Graph) -> None:
    """Give each node its Louvain community's number: from 1, the largest first, or 0 if always alone."""
    if graph.number_of_edges():
        # With names for nodes, the order of sets, and so the result, would differ from run to run.
        names, numbered = list(graph), nx.convert_node_labels_to_integers(graph)
        communities = nx.community.louvain_communities(numbered, seed=0)
        for number, members in enumerate(
            sorted((c for c in communities if len(c) > 1), key=lambda c: (-len(c), min(c))), 1
        ):
            graph.add_nodes_from((names[member] for member in members), community=number)


def summary(graph: Graph) -> Line:
    """The graph as `graph --json` prints it."""
    people = [_person(graph, name) for name in graph]
    connected = sorted((p for p in people if p["connections"]), key=lambda p: (-p["connections"], -p["weight"]))
    count = max((person["community"] for person in people), default=0)
    edges = ({"source": one, "target": other, **facts} for one, other, facts in graph.edges(data=True))
    return {
        "nodes": people,
        "edges": sorted(edges, key=lambda edge: -edge["weight"]),
        "best_connected": [person["id"] for person in connected[:BEST_CONNECTED]],
        "communities": [[p["id"] for p in people if p["community"] == number + 1] for number in range(count)],
        "left_out": graph.graph["left_out"],
    }


def _person(graph: Graph, name: str) -> Line:
    closest = sorted(graph[name].items(), key=lambda pair: -pair[1]["weight"])
    return {
        "id": name,
        **{key: graph.nodes[name][key] for key in ("named", "photos", "community")},
        "connections": len(closest),
        "weight": round(sum(facts["weight"] for _, facts in closest), 3),
        "companions": [{"id": other, **facts} for other, facts in closest[:COMPANIONS]],
    }
