"""How one face scores against each person, whatever its state. The matcher keeps this only for a face that it names."""

from collections import defaultdict
from typing import Any

import numpy as np

from facetagd.config.schema import Config
from facetagd.domain.face import Face
from facetagd.domain.pack import Pack
from facetagd.labelling.identities import read_label_state
from facetagd.labelling.rules import rules_for
from facetagd.recognition import label_outliers
from facetagd.recognition.embedding_table import EmbeddingTable
from facetagd.recognition.match import needed_score
from facetagd.recognition.prototypes import Prototypes
from facetagd.store import evidence
from facetagd.store.database import Database

SHOWN = 3


class Candidates:
    """Scores single faces against the prototypes of every confirmed person, for `explain`."""

    def __init__(self, db: Database, config: Config, pack: Pack) -> None:
        self._label_state = label_state = read_label_state(db)
        self._limits, self._rules = pack.thresholds, rules_for(db, config, label_state)
        self._faces = faces = EmbeddingTable(pack.embedder.dimensions)
        if label_state.confirmed:
            faces.extend(evidence.faces_among(db, label_state.confirmed).fetchall())
        label_state.outliers = label_outliers.find(faces, label_state, pack.thresholds)
        rows = defaultdict(list)
        for row, person in zip(faces.rows(label_state.evidence).tolist(), label_state.evidence.values(), strict=True):
            rows[person].append(row)
        self._prototypes = Prototypes(faces, rows, {}, pack.thresholds.tuning)

    def of(self, face: Face, number: int | None, taken: float | None) -> list[dict[str, Any]]:
        """The people whom a face most resembles, the likeliest first. `number` is its id, if it is stored.

        In each entry, `needed` is the score, and `margin` the lead, that a new match asks for.
        """
        people, limits = self._prototypes.people, self._limits
        if not face.quality or not people:
            return []
        self._faces.extend([(0, 0, face.quality, taken, face.vector)])
        rows = np.full(len(people), len(self._faces) - 1)
        scores = self._prototypes.score(rows, np.arange(len(people))).scores.tolist()
        ranked = sorted(zip(scores, people, strict=True), reverse=True)[: SHOWN + 1]
        lines = []
        for score, person in ranked[:SHOWN]:
            lead = score - next((other for other, name in ranked if name != person), 0)
            needed = needed_score(limits.match, face.quality, max(lead, 0), limits.tuning)
            lines.append(
                {
                    "person": self._label_state.registry.name_of(person),
                    "score": round(score, 3),
                    "needed": round(needed, 3),
                    "lead": round(lead, 3),
                    "margin": limits.margin,
                    "ruled_out": self._why_ruled_out(person, number, taken),
                }
            )
        return lines

    def _why_ruled_out(self, person: str, face: int | None, taken: float | None) -> str | None:
        if face and self._label_state.is_rejected(face, person):
            return "rejected for this face"
        return "not born yet" if taken is not None and taken < self._rules[person].born else None
