"""What each match and suggestion rested on."""

import json
from collections.abc import Mapping
from typing import NamedTuple

from facetagd.domain.pack import Pack
from facetagd.store.database import Database


class MatchEvidence(NamedTuple):
    model: str
    thresholds: dict[str, float]
    runner_up_score: float
    runner_up: int | None  # a face, since a name may change
    supporters: list[int]


def update(db: Database, pack: Pack, facts: Mapping[int, str]) -> None:
    recipe = pack.namespace, pack.thresholds.model_dump_json()
    db.execute("INSERT OR IGNORE INTO recipes VALUES (NULL, ?, ?)", recipe)
    number = db.value("SELECT id FROM recipes WHERE (model, thresholds) = (?, ?)", *recipe)
    db.executemany("INSERT OR REPLACE INTO grounds VALUES (?, ?, ?)", ((f, number, text) for f, text in facts.items()))


def as_facts(runner_up_score: float, faces: list[int]) -> str:
    """`faces` are the runner-up's and then the supporters, with -1 for one that there is not."""
    return str([round(runner_up_score, 3), *faces])


def read(db: Database, face: int) -> MatchEvidence | None:
    sql = "SELECT model, thresholds, facts FROM grounds JOIN recipes ON id = recipe_id WHERE face_id = ?"
    if not (row := db.execute(sql, (face,)).fetchone()):
        return None
    score, rival, *supporters = json.loads(row["facts"])
    thresholds = json.loads(row["thresholds"])
    return MatchEvidence(
        row["model"], thresholds, score, rival if rival >= 0 else None, [f for f in supporters if f >= 0]
    )
