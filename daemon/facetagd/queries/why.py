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
    """The reason for a face's state in words, the evidence for its match, and the decisions about it."""
    face = evidence.leader_of(db, face)
    conclusion, (quality, flaws) = conclusions.of_face(db, face), evidence.quality_of(db, face)
    rulings = decisions.rulings(db, notes.NAMESPACE.get(db), [evidence.place_of(db, face)[0]])
    face_decisions = [history.decision(db, ruling.decision) for ruling in rulings if ruling.face == face]
    match = (
        _match(db, face)
        if conclusion.state in (FaceState.MATCHED, FaceState.SUGGESTED) and conclusion.score is not None
        else None
    )
    reason = _reason(conclusion, face_decisions, grade(quality), flaws)
    if (
        conclusion.state == FaceState.UNKNOWN
        and conclusion.group
        and not conclusions.person_of_group(db, conclusion.group)
    ):
        reason += " Its group has no name yet."
    return {
        "reason": reason + (f" Look at it: {conclusion.doubt}." if conclusion.doubt else ""),
        "match": match,
        "decisions": [line([decision], with_counts=False) for decision in face_decisions],
    }


def _reason(conclusion: Conclusion, face_decisions: list[Decision], graded: str, flaws: list[str]) -> str:
    said = {decision.kind: decision for decision in face_decisions}
    if conclusion.state == FaceState.CONFIRMED:
        if Kind.CONFIRM in said:
            return f"Confirmed as {conclusion.person} {SOURCES[said[Kind.CONFIRM].source]}."
        return f"Confirmed as {conclusion.person}."
    if conclusion.state == FaceState.IGNORED:
        direct = said.get(Kind.IGNORE) or said.get(Kind.STRANGER)
        return f"Ignored {SOURCES[direct.source]}." if direct else "Ignored, as it is in the group of a stranger."
    if conclusion.state == FaceState.MATCHED:
        how = (
            "an earlier match still stands"
            if conclusion.score is None
            else "it is like their confirmed faces, and in their group"
        )
        return f"Matched to {conclusion.person}: {how}."
    if conclusion.state == FaceState.SUGGESTED:
        if conclusion.blocking_reason:
            return f"Perhaps {conclusion.person}, but {BLOCKING_REASONS[conclusion.blocking_reason]}."
        return f"Perhaps {conclusion.person}."
    if graded != "clean":
        return f"No name: the face is too unclear to match ({', '.join(flaws)})."
    if Kind.REJECT in said:
        return f"No name: one was rejected {SOURCES[said[Kind.REJECT].source]}, and nobody else is like it."
    return "No name: it is not enough like anyone who has a name and may be in this photo."


def _match(db: Database, face: int) -> dict[str, Any] | None:
    """The stored evidence for a face's match: the model, thresholds, runner-up and supporting faces."""
    if not (stored := match_evidence.read(db, face)):
        return None
    runner_up = conclusions.of_face(db, stored.runner_up).person if stored.runner_up else None
    labels = (evidence.label_of(db, supporter) for supporter in stored.supporters)
    return {
        "model": stored.model,
        "thresholds": stored.thresholds,
        "runner_up": runner_up,
        "runner_up_score": stored.runner_up_score if runner_up else None,
        "supporters": list(filter(None, labels)),
    }
