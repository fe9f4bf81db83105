"""The lines of `faces`, `people` and `groups`."""

from collections.abc import Iterator
from typing import Any

from facetagd.config.schema import Config
from facetagd.domain.face import FaceState, grade
from facetagd.queries import why
from facetagd.store import conclusions, counts
from facetagd.store.database import Database
from facetagd.store.photos import path_of
from facetagd.store.review_folder import ReviewFolder

Line = dict[str, Any]


def faces(db: Database, only_doubtful: bool = False, with_reasons: bool = False) -> Iterator[Line]:
    for row in counts.sightings(db, only_doubtful):
        line = {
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
        }
        if with_reasons:
            line |= why.of_face(db, row["id"])
        yield line


def people(db: Database) -> list[Line]:
    """Each person's counts, the most photographed first. Someone known only from reference photos has no faces yet."""
    states = (FaceState.CONFIRMED.value, FaceState.MATCHED.value, FaceState.SUGGESTED.value)
    known = conclusions.people(db)
    lines: dict[str, Line] = {name: {"name": name, "photos": 0, **dict.fromkeys(states, 0)} for name in known}
    for name, *numbers in counts.of_people(db):
        lines[name] = {"name": name, **dict(zip(("photos", *states), numbers, strict=True))}
    return sorted(lines.values(), key=lambda line: (-line["photos"], line["name"]))


def groups(db: Database, folder: ReviewFolder) -> list[Line]:
    """A line for each visible group, with its name or suggestion, similar groups and contact sheet."""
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


def faces_to_show(db: Database, with_reasons: bool) -> Iterator[Line]:
    """All faces. The owner then counts as having seen whom each is taken for, which `accept` relies on."""
    conclusions.note_listed(db)
    return faces(db, with_reasons=with_reasons)


def groups_to_show(db: Database, config: Config) -> list[Line]:
    """All groups. The owner then counts as having seen their suggestions."""
    lines = groups(db, ReviewFolder.of(config))
    conclusions.note_listed(db, [line["id"] for line in lines if line["suggestion"]])
    return lines
