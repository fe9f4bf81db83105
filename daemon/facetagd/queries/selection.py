"""Which photos a question means, by the people in them."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

from facetagd.store import search
from facetagd.store.database import Database
from facetagd.store.search import Hit, Scope


class Who(NamedTuple):
    """A person's name, or a group's id."""

    name: str
    is_group: bool = False


class Selection(NamedTuple):
    people: tuple[Who, ...] = ()
    any_of_them: bool = False
    without: tuple[Who, ...] = ()
    suggested: bool = False  # a suggestion counts as a name
    faceless: bool = False
    scope: Scope = Scope()


def pictures(db: Database, selection: Selection) -> set[int]:
    """Those of people may include some outside the scope."""

    def showing(who: Who) -> set[int]:
        if who.is_group:
            return search.pictures_of_group(db, who.name)
        return search.pictures_of(db, who.name, selection.suggested)

    each = list(map(showing, selection.people)) or [search.analysed(db, selection.scope, selection.faceless)]
    found = each[0].union(*each[1:]) if selection.any_of_them else each[0].intersection(*each[1:])
    return found.difference(*map(showing, selection.without))


def lines(db: Database, hits: list[Hit], scores: Mapping[int, float], suggested: bool) -> Iterator[dict[str, Any]]:
    names = search.names_in(db, {hit.picture for hit in hits}, suggested)
    for path, picture, taken, _ in hits:
        line = {"path": path, "taken": clock(taken), "people": sorted(set(names.get(picture, ())))}
        yield line | {"score": scores[picture]} if scores else line


def clock(taken: float | None) -> str | None:
    """As the camera showed it."""
    return None if taken is None else datetime.fromtimestamp(taken, UTC).isoformat(timespec="seconds")[:19]
