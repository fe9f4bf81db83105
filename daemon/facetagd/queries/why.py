"""Why a face has its state."""

from typing import Any

from facetagd.domain.face import grade
from facetagd.domain.label_state import BLOCKING_REASONS
from facetagd.queries.history_lines import SOURCES, line
from facetagd.store import conclusions, decisions, history, match_evidence
from facetagd.store.conclusions import Conclusion
from facetagd.store.database import Database
from facetagd.store.history import Decision


def of_face(db: Database, face: int) -> dict[str, Any]:
    face = db.value("SELECT leader_id FROM twins WHERE face_id = ?", face) or face
    own = conclusions.of_face(db, face)
    fingerprint, namespace, quality, flaws = db.execute(
        """SELECT fingerprint, namespace, quality, flaws FROM faces JOIN pictures ON pictures.id = picture_id
        WHERE faces.id = ?""",
        (face,),
    ).fetchone()
    rulings = decisions.rulings(db, namespace, [fingerprint])
    about = [history.decision(db, ruling.decision) for ruling in rulings if ruling.face == face]
    match = _match(db, face) if own.state in ("matched", "suggested") and own.score is not None else None
    reason = _reason(own, about, grade(quality), flaws)
    if own.state == "unknown" and own.group and not conclusions.person_of_group(db, own.group):
        reason += " Its group has no name yet."
    return {
        "reason": reason + (f" Look at it: {own.doubt}." if own.doubt else ""),
        "match": match,
        "decisions": [line([decision], with_counts=False) for decision in about],
    }


def _reason(own: Conclusion, about: list[Decision], graded: str, flaws: str) -> str:
    said = {decision.kind: decision for decision in about}
    if own.state == "confirmed":
        return f"Confirmed as {own.person}" + (f" {SOURCES[said['confirm'].source]}." if "confirm" in said else ".")
    if own.state == "ignored":
        direct = said.get("ignore") or said.get("stranger")
        return f"Ignored {SOURCES[direct.source]}." if direct else "Ignored, as it is in the group of a stranger."
    if own.state == "matched":
        how = (
            "an earlier match still stands"
            if own.score is None
            else "it is like their confirmed faces, and in their group"
        )
        return f"Matched to {own.person}: {how}."
    if own.state == "suggested":
        return f"Perhaps {own.person}" + (
            f", but {BLOCKING_REASONS[own.blocking_reason]}." if own.blocking_reason else "."
        )
    if graded != "clean":
        return f"No name: the face is too unclear to match ({', '.join(flaws.split())})."
    if "reject" in said:
        return f"No name: one was rejected {SOURCES[said['reject'].source]}, and nobody else is like it."
    return "No name: it is not enough like anyone who has a name and may be in this photo."


def _match(db: Database, face: int) -> dict[str, Any] | None:
    if not (found := match_evidence.read(db, face)):
        return None
    rival = conclusions.of_face(db, found.runner_up).person if found.runner_up else None
    labels = (db.value("SELECT label FROM faces WHERE id = ?", supporter) for supporter in found.supporters)
    return {
        "model": found.model,
        "thresholds": found.thresholds,
        "runner_up": rival,
        "runner_up_score": found.runner_up_score if rival else None,
        "supporters": list(filter(None, labels)),
    }
