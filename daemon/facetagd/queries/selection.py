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
    """Which photos are wanted: with whom, without whom, and in which dates and folders."""

    people: tuple[Who, ...] = ()
    any_of_them: bool = False
    without: tuple[Who, ...] = ()
    suggested: bool = False  # a suggestion counts as a name
    faceless: bool = False
    scope: Scope = Scope()


def pictures(db: Database, selection: Selection) -> set[int]:
    """The ids of the selected pictures. If people are named, some may lie outside the scope."""

    def showing(who: Who) -> set[int]:
        if who.is_group:
            return search.pictures_of_group(db, who.name)
        return search.pictures_of(db, who.name, selection.suggested)

    per_person = list(map(showing, selection.people)) or [search.analysed(db, selection.scope, selection.faceless)]
    matching = (
        per_person[0].union(*per_person[1:]) if selection.any_of_them else per_person[0].intersection(*per_person[1:])
    )
    return matching.difference(*map(showing, selection.without))


def lines(db: Database, hits: list[Hit], scores: Mapping[int, float], suggested: bool) -> Iterator[dict[str, Any]]:
    """The lines that `find` prints, with a score if the hits were ranked."""
    names = search.names_in(db, {hit.picture for hit in hits}, suggested)
    for path, picture, taken, _ in hits:
        line = {"path": path, "taken": clock(taken), "people": sorted(set(names.get(picture, ())))}
        yield line | {"score": scores[picture]} if scores else line


def clock(taken: float | None) -> str | None:
    """A time of capture in ISO format with no zone, as the camera's clock showed it."""
    return None if taken is None else datetime.fromtimestamp(taken, UTC).isoformat(timespec="seconds")[:19]
