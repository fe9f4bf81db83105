"""Forming groups, and keeping their ids."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence

import numpy as np

from facetagd.faces.pack import Thresholds
from facetagd.people.cluster import NEIGHBOURS, Constraints, link
from facetagd.people.index import Ints
from facetagd.people.population import GOOD, Population
from facetagd.people.verdicts import Verdicts

Groups = list[str | None]  # by row


def recluster(
    faces: Population, old: Groups, verdicts: Verdicts, thresholds: Thresholds, new_id: Callable[[], str]
) -> Groups:
    """Start again from single faces, and from each person's confirmed looks."""
    evidence = verdicts.evidence
    confirmed = faces.rows(evidence)
    # A person's confirmed faces start together only where they are somewhat alike. As one cluster,
    # a baby and a teenager would have a mean that resembles neither.
    identities = [Constraints(identity=person) for person in evidence.values()]
    looks = link(faces.vectors[confirmed], np.arange(len(confirmed)), identities, thresholds.look)
    start: dict[int, Hashable] = {row: row for row in np.flatnonzero(_eligible(faces, verdicts)).tolist()}
    start |= {row: ("look", look) for row, look in zip(confirmed.tolist(), looks.tolist(), strict=True)}
    return _regroup(faces, start, old, [None] * len(old), verdicts, thresholds, new_id)


def extend(
    faces: Population, old: Groups, fresh: Ints, verdicts: Verdicts, thresholds: Thresholds, new_id: Callable[[], str]
) -> Groups:
    """Carry on the clustering around new faces."""
    eligible = _eligible(faces, verdicts)
    fresh = fresh[eligible[fresh]]
    near = np.union1d(fresh, faces.index.near(faces.vectors[fresh], NEIGHBOURS + 1, thresholds.group))
    start: dict[int, Hashable] = {row: row for row in near[eligible[near]].tolist()}
    touched = {old[row] for row in start} - {None}
    start |= {row: group for row, group in enumerate(old) if group in touched}
    return _regroup(faces, start, old, list(old), verdicts, thresholds, new_id)


def _eligible(faces: Population, verdicts: Verdicts) -> np.ndarray:
    eligible = faces.quality >= GOOD
    eligible[faces.rows(verdicts.evidence)] = True
    eligible[faces.rows(verdicts.twins)] = False
    return eligible


def _regroup(
    faces: Population,
    start: dict[int, Hashable],
    old: Groups,
    result: Groups,
    verdicts: Verdicts,
    thresholds: Thresholds,
    new_id: Callable[[], str],
) -> Groups:
    """Cluster the rows in `start`, where those with equal values begin together, and enter them in `result`."""
    # Rejected faces join in afterwards. One that went in first could keep a whole group away from its person.
    evidence = verdicts.evidence
    late = set(
        faces.rows(face for face, people in verdicts.rejected.items() if people and face not in evidence).tolist()
    )
    clusters = _link(faces, {row: first for row, first in start.items() if row not in late}, verdicts, thresholds)
    if late := late & start.keys():
        clusters = _link(faces, {**clusters, **{row: ("late", row) for row in late}}, verdicts, thresholds)
    named = _inherit_ids([old[row] for row in clusters], list(clusters.values()), new_id)
    for row, cluster in clusters.items():
        result[row] = named.get(cluster)
    return result


def _link(
    faces: Population, start: Mapping[int, Hashable], verdicts: Verdicts, thresholds: Thresholds
) -> dict[int, int]:
    rows, evidence = sorted(start), verdicts.evidence
    numbers: dict[Hashable, int] = {}
    first = [numbers.setdefault(start[row], len(numbers)) for row in rows]
    constraints = [Constraints() for _ in numbers]
    for number, face, picture in zip(first, faces.ids[rows].tolist(), faces.pictures[rows].tolist(), strict=True):
        own = constraints[number]
        own.pictures.add(picture)
        own.identity = evidence.get(face, own.identity)
        own.denied.update(verdicts.rejected.get(face, ()))
    clusters = link(faces.vectors[rows], np.array(first, np.int64), constraints, thresholds.group)
    return dict(zip(rows, clusters.tolist(), strict=True))


def _inherit_ids(old: Sequence[str | None], clusters: list[int], new_id: Callable[[], str]) -> dict[int, str]:
    """An id follows the largest part of its group. A face on its own is in no group."""
    sizes = Counter(clusters)
    named: dict[int, str] = {}
    offered = set()
    for (group, cluster), _ in Counter(zip(old, clusters, strict=True)).most_common():
        if group and group not in offered and sizes[cluster] > 1:
            offered.add(group)
            named.setdefault(cluster, group)
    return {cluster: named.get(cluster) or new_id() for cluster, size in sizes.items() if size > 1}
