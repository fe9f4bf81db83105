"""Storing what each match and suggestion rested on, for `faces --why`."""

import json
from collections.abc import Mapping
from typing import NamedTuple

from facetagd.domain.pack import Pack
from facetagd.store.database import Database


class StoredMatchEvidence(NamedTuple):
    """The model namespace, thresholds and confirmed faces behind one face's match or suggestion."""

    model: str
    thresholds: dict[str, float]
    runner_up_score: float
    runner_up: int | None  # the id of their nearest face, since a name may change
    supporters: list[int]  # the ids of the person's nearest prototypes


def update(db: Database, pack: Pack, facts: Mapping[int, str]) -> None:
    """Store the evidence of some faces, with the pack's namespace and thresholds.

    `facts` has `encode`'s text by face.
    """
    recipe = pack.namespace, pack.thresholds.model_dump_json()
    db.execute("INSERT OR IGNORE INTO recipes VALUES (NULL, ?, ?)", recipe)
    number = db.value("SELECT id FROM recipes WHERE (model, thresholds) = (?, ?)", *recipe)
    db.executemany("INSERT OR REPLACE INTO grounds VALUES (?, ?, ?)", ((f, number, text) for f, text in facts.items()))


def encode(runner_up_score: float, faces: list[int]) -> str:
    """The stored form of one face's evidence, a JSON list.

    `faces` are the ids of the runner-up's face and then of the supporters, with -1 for a missing one.
    """
    return str([round(runner_up_score, 3), *faces])


def read(db: Database, face: int) -> StoredMatchEvidence | None:
    """The evidence that was last stored for a face, if any."""
    sql = "SELECT model, thresholds, facts FROM grounds JOIN recipes ON id = recipe_id WHERE face_id = ?"
    if not (row := db.execute(sql, (face,)).fetchone()):
        return None
    score, rival, *supporters = json.loads(row["facts"])
    thresholds = json.loads(row["thresholds"])
    return StoredMatchEvidence(
        row["model"], thresholds, score, rival if rival >= 0 else None, [f for f in supporters if f >= 0]
    )
