"""The lines of `faces`, `people` and `groups`."""

from collections.abc import Iterator
from typing import Any

from facetagd.domain.face import grade
from facetagd.queries import why
from facetagd.store import conclusions
from facetagd.store.database import Database
from facetagd.store.photos import path_of
from facetagd.store.review_folder import ReviewFolder

Line = dict[str, Any]


def faces(db: Database, only_doubtful: bool = False, with_reasons: bool = False) -> Iterator[Line]:
    where = "WHERE id IN (SELECT face_id FROM conclusions WHERE doubt IS NOT NULL)" if only_doubtful else ""
    for row in db.execute(f"SELECT * FROM sightings {where} ORDER BY folder, directory, name, x"):
        yield {
            "id": row["label"],
            "path": path_of(row["folder"], row["directory"], row["name"]),
            "box": [row[side] for side in "xywh"],
            "quality": row["quality"],
            "grade": grade(row["quality"]),
            "flaws": row["flaws"].split(),
            "group": row["group_id"],
            "person": row["person"],
            "state": row["state"],
            "score": row["score"],
            "doubt": row["doubt"],
            **(why.of_face(db, row["id"]) if with_reasons else {}),
        }


def people(db: Database) -> list[Line]:
    """The most photographed first. Someone known only from reference photos has no faces yet."""
    states = ("confirmed", "matched", "suggested")
    known = conclusions.people(db)
    lines: dict[str, Line] = {name: {"name": name, "photos": 0, **dict.fromkeys(states, 0)} for name in known}
    for name, *counts in db.execute(
        """SELECT person, count(DISTINCT CASE WHEN state != 'suggested' THEN photo_id END),
        sum(state = 'confirmed'), sum(state = 'matched'), sum(state = 'suggested')
        FROM sightings WHERE person IS NOT NULL GROUP BY person"""
    ):
        lines[name] = {"name": name, **dict(zip(("photos", *states), counts, strict=True))}
    return sorted(lines.values(), key=lambda line: (-line["photos"], line["name"]))


def groups(db: Database, folder: ReviewFolder) -> list[Line]:
    drawn, suggestions, visible = folder.sheets(), conclusions.suggestions(db), conclusions.visible_groups(db)
    like: dict[str, list[str]] = {group.id: [] for group in visible}
    for one, other, _ in conclusions.proposals(db):
        if one in like and other in like:
            like[one].append(other)
            like[other].append(one)
    return [
        {
            "id": group.id,
            "faces": len(group.faces),
            "photos": group.photos,
            "person": group.person,
            "suggestion": None if group.person else suggestions.get(group.id),
            "like": like[group.id],
            "sheet": str(folder.sheet(group.id)) if group.id in drawn else None,
        }
        for group in visible
    ]
