"""Why a face has its state."""

from typing import Any

from facetagd.domain.decision import Kind
from facetagd.domain.face import FaceState, grade
from facetagd.domain.label_state import BLOCKING_REASONS
from facetagd.queries.history_lines import SOURCES, line
from facetagd.store import conclusions, decisions, evidence, history, match_evidence, notes
from facetagd.store.conclusions import Conclusion
from facetagd.store.database import Database
from facetagd.store.history import Decision


def of_face(db: Database, face: int) -> dict[str, Any]:
    face = evidence.leader_of(db, face)
    own, (quality, flaws) = conclusions.of_face(db, face), evidence.quality_of(db, face)
    rulings = decisions.rulings(db, notes.NAMESPACE.get(db), [evidence.place_of(db, face)[0]])
    about = [history.decision(db, ruling.decision) for ruling in rulings if ruling.face == face]
    match = (
        _match(db, face) if own.state in (FaceState.MATCHED, FaceState.SUGGESTED) and own.score is not None else None
    )
    reason = _reason(own, about, grade(quality), flaws)
    if own.state == FaceState.UNKNOWN and own.group and not conclusions.person_of_group(db, own.group):
        reason += " Its group has no name yet."
    return {
        "reason": reason + (f" Look at it: {own.doubt}." if own.doubt else ""),
        "match": match,
        "decisions": [line([decision], with_counts=False) for decision in about],
    }


def _reason(own: Conclusion, about: list[Decision], graded: str, flaws: list[str]) -> str:
    said = {decision.kind: decision for decision in about}
    if own.state == FaceState.CONFIRMED:
        return f"Confirmed as {own.person}" + (
            f" {SOURCES[said[Kind.CONFIRM].source]}." if Kind.CONFIRM in said else "."
        )
    if own.state == FaceState.IGNORED:
        direct = said.get(Kind.IGNORE) or said.get(Kind.STRANGER)
        return f"Ignored {SOURCES[direct.source]}." if direct else "Ignored, as it is in the group of a stranger."
    if own.state == FaceState.MATCHED:
        how = (
            "an earlier match still stands"
            if own.score is None
            else "it is like their confirmed faces, and in their group"
        )
        return f"Matched to {own.person}: {how}."
    if own.state == FaceState.SUGGESTED:
        return f"Perhaps {own.person}" + (
            f", but {BLOCKING_REASONS[own.blocking_reason]}." if own.blocking_reason else "."
        )
    if graded != "clean":
        return f"No name: the face is too unclear to match ({', '.join(flaws)})."
    if Kind.REJECT in said:
        return f"No name: one was rejected {SOURCES[said[Kind.REJECT].source]}, and nobody else is like it."
    return "No name: it is not enough like anyone who has a name and may be in this photo."


def _match(db: Database, face: int) -> dict[str, Any] | None:
    if not (found := match_evidence.read(db, face)):
        return None
    rival = conclusions.of_face(db, found.runner_up).person if found.runner_up else None
    labels = (evidence.label_of(db, supporter) for supporter in found.supporters)
    return {
        "model": found.model,
        "thresholds": found.thresholds,
        "runner_up": rival,
        "runner_up_score": found.runner_up_score if rival else None,
        "supporters": list(filter(None, labels)),
    }
