"""Who appears with whom, as a table, as remarks and as GraphML."""

import io
from collections.abc import Iterator

import networkx as nx

from facetagd.queries.cooccurrence_graph import Graph, Line
from facetagd.render.outputs import SIGNATURE
from facetagd.wording import plural

LISTED = 12  # names of a community, in text


COLUMNS = ("person", "photos", "community", "closest companions (photos together)")


def table(found: Line) -> Iterator[Line]:
    for person in found["nodes"]:
        companions = [f"{other['id']} ({other['photos']:,})" for other in person["companions"]]
        yield person | {"person": person["id"], COLUMNS[-1]: companions}


def remarks(found: Line) -> Iterator[str]:
    connections = {person["id"]: person["connections"] for person in found["nodes"]}
    if found["left_out"]:
        yield f"{found['left_out']:,} more are left out. For those too, raise --most."
    if not found["edges"]:
        yield from ["\nNo two of them are in one photo."] * bool(connections)
        return
    yield "\nBest connected:"
    for place, name in enumerate(found["best_connected"], 1):
        yield f"{place:4}. {name}, seen with {plural(connections[name], 'other')}"
    yield "\nCommunities:"
    for number, members in enumerate(found["communities"], 1):
        more = f" and {len(members) - LISTED:,} more" if len(members) > LISTED else ""
        yield f"{number:4}. {', '.join(members[:LISTED])}{more}"


def as_graphml(graph: Graph) -> bytes:
    output, signed = io.BytesIO(), graph.copy()
    signed.graph["creator"] = SIGNATURE
    nx.write_graphml(signed, output, named_key_ids=True)
    return output.getvalue()
