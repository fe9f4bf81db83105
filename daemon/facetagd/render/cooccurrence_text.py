"""Who appears with whom, as a table, as remarks and as GraphML."""

import io
from collections.abc import Iterator

import networkx as nx

from facetagd.queries.cooccurrence_graph import Graph, Line
from facetagd.render.outputs import SIGNATURE
from facetagd.wording import plural

LISTED = 12  # names of a community, in text


COLUMNS = ("person", "photos", "community", "closest companions (photos together)")


def table(summary: Line) -> Iterator[Line]:
    """The rows of the table that `graph` prints, from the graph's summary."""
    for person in summary["nodes"]:
        companions = [f"{other['id']} ({other['photos']:,})" for other in person["companions"]]
        yield person | {"person": person["id"], COLUMNS[-1]: companions}


def remarks(summary: Line) -> Iterator[str]:
    """The text below the table: who is left out, who is best connected, and the communities."""
    connections = {person["id"]: person["connections"] for person in summary["nodes"]}
    if summary["left_out"]:
        yield f"{summary['left_out']:,} more are left out. For those too, raise --most."
    if not summary["edges"]:
        if connections:
            yield "\nNo two of them are in one photo."
        return
    yield "\nBest connected:"
    for place, name in enumerate(summary["best_connected"], 1):
        yield f"{place:4}. {name}, seen with {plural(connections[name], 'other')}"
    yield "\nCommunities:"
    for number, members in enumerate(summary["communities"], 1):
        more = f" and {len(members) - LISTED:,} more" if len(members) > LISTED else ""
        yield f"{number:4}. {', '.join(members[:LISTED])}{more}"


def as_graphml(graph: Graph) -> bytes:
    output, signed = io.BytesIO(), graph.copy()
    signed.graph["creator"] = SIGNATURE
    nx.write_graphml(signed, output, named_key_ids=True)
    return output.getvalue()
