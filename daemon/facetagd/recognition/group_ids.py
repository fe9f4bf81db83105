"""Keeping the ids of groups through each clustering."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from facetagd.recognition.index import Ints


def as_labels(groups: Sequence[str | None]) -> Ints:
    """Turn each row's group id into a cluster label from 0, and None into -1."""
    numbers: dict[str | None, int] = {None: -1}
    return np.array([numbers.setdefault(group, len(numbers) - 1) for group in groups], np.int64)


def inherit(old: Sequence[str | None], labels: Ints, new_id: Callable[[], str], smallest: int = 2) -> dict[int, str]:
    """Give each cluster label a group id, given each row's `old` one.

    An id follows the largest part of its old group, and the other clusters get a `new_id`. A cluster with fewer than
    `smallest` faces is no group, and is left out.
    """
    sizes = np.bincount(labels[labels >= 0])
    groups = set(np.flatnonzero(sizes >= smallest).tolist())
    named: dict[int, str] = {}
    offered = set()
    for (group, label), _ in Counter(zip(old, labels.tolist(), strict=True)).most_common():
        if group and group not in offered and label in groups:
            offered.add(group)
            named.setdefault(label, group)
    return {label: named.get(label) or new_id() for label in sorted(groups)}
