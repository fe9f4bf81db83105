"""The label state: what the decisions in force add up to for each face, such as confirmed, rejected or ignored."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from facetagd.domain.decision import BY_HAND, CLAIMING, Kind, Ruling, Source
from facetagd.domain.face import BlockingReason
from facetagd.domain.person import People

DOUBTS: dict[str, str] = {
    Kind.VANISH: "its region vanished from the file",
    Kind.UNCLEAR: "it is unclear which face or name a region in the file means",
    Kind.RETURN: "this name was taken back, and another program wrote it again",
    Kind.DISPUTE: "it was rejected as someone who has since been merged with this person",
}
OVERRULING = (*BY_HAND, Source.CONFIG, Source.RECORD)  # the sources whose word changes another program's name in a file
CORRECTIONS = (Kind.CONFIRM, Kind.REJECT, Kind.IGNORE, Kind.STRANGER)  # may take a confirmed face from its person
BLOCKING_REASONS: dict[str, str] = {
    BlockingReason.GROUP: "no confirmed face of theirs is in its group",
    BlockingReason.QUALITY: "the face is too unclear",
    BlockingReason.SCORE: "the likeness is too weak",
    BlockingReason.MARGIN: "someone else is nearly as likely",
    BlockingReason.SUPPORT: "it does not belong to their group firmly enough",
    BlockingReason.TWICE: "another face in the photo is nearly as likely to be them",
    BlockingReason.UNCALIBRATED: "the model pack has no thresholds of its own",
    BlockingReason.MANUAL: "automatic naming is off for them",
}


@dataclass
class LabelState:
    """The result of `fold`. Faces and people are both given by their ids."""

    confirmed: dict[int, str] = field(default_factory=dict)
    rejected: dict[int, set[str]] = field(default_factory=lambda: defaultdict(set))
    ignored: set[int] = field(default_factory=set)
    strangers: set[int] = field(default_factory=set)  # ignored as a person, and so in new photos too
    sides: dict[int, set[int]] = field(default_factory=lambda: defaultdict(set))  # of splits: n is apart from -n
    from_viewers: set[int] = field(default_factory=set)  # confirmed only by another program's tag
    from_claims: set[int] = field(default_factory=set)  # confirmed only by the config or as a reference photo
    claims: dict[int, str] = field(default_factory=dict)  # whom the latest claim in force takes a face for
    doubted: dict[int, tuple[str, str]] = field(default_factory=dict)  # a person, and why it waits for review
    inherited: dict[int, str] = field(default_factory=dict)  # matched in the files, before the state was lost
    carried: dict[int, tuple[str, bool]] = field(default_factory=dict)  # matched by an earlier pack; see `carry`
    forgotten: set[int] = field(default_factory=set)
    named: set[str] = field(default_factory=set)  # not merely learned from other programs
    allowed: set[str] | None = None  # after `untag`: only those whom the owner has named since
    untagged_by: int = 0  # that decision
    # By face, the people whom the owner has confirmed or rejected since another program last named it
    overruling: dict[int, set[str]] = field(default_factory=lambda: defaultdict(set))
    outliers: dict[int, str | None] = field(default_factory=dict)  # confirmed, but no evidence; and why, if in doubt
    raw_pairs: Mapping[int, int] = field(
        default_factory=dict
    )  # from a RAW file's face to the JPEG's, which stands for both
    registry: People = field(default_factory=People)

    @property
    def evidence(self) -> dict[int, str]:
        """The confirmed faces that other faces may be matched against, each with its person."""
        return {face: person for face, person in self.confirmed.items() if face not in self.outliers}

    @property
    def people(self) -> set[str]:
        """The ids of the people who have at least one face."""
        return {*self.confirmed.values(), *self.inherited.values(), *(person for person, _ in self.carried.values())}

    def carry(self, matches: Iterable[tuple[int, str, int]], setbacks: Iterable[tuple[str, int]]) -> None:
        """Take on an earlier pack's matches, each with the last decision that had been made by then.

        A match is firm unless a later decision took back something about its person, on which it may rest.
        """
        last: dict[str, int] = defaultdict(int)
        for person_id, decision in setbacks:
            if person := self.registry.get(person_id):
                last[person.id] = max(last[person.id], decision)
        known = self.people
        for face, person_id, since in matches:
            if not (person := self.registry.get(person_id)):
                continue
            firm = last[person.id] <= since
            if firm or person.id in known:
                self.carried[face] = person.id, firm
            if firm and person.id not in known:  # their confirmed faces are not analysed yet, or their photos are gone
                self.named.add(person.id)

    def is_rejected(self, face: int, person: str) -> bool:
        return person in self.rejected.get(self.raw_pairs.get(face, face), ())


def fold(rulings: Iterable[Ruling], registry: People, raw_pairs: Mapping[int, int] | None = None) -> LabelState:
    """Add up the rulings, which come oldest first. The latest about a face wins."""
    label_state = LabelState(raw_pairs=raw_pairs or {}, registry=registry)
    corrected: set[str] = set()  # the people who lost a confirmed face since their last inherited match
    for decision, kind, source, person_id, own_face in rulings:
        if own_face is None:
            label_state.allowed, label_state.untagged_by = set(), decision
            label_state.overruling.clear()
            continue
        face, person = label_state.raw_pairs.get(own_face, own_face), registry.get(person_id)
        if kind == Kind.INHERIT and person:
            corrected.discard(person.id)
        was = label_state.confirmed.get(face)
        if kind == Kind.FORGET:
            label_state.forgotten.add(own_face)
        elif kind in (Kind.SPLIT, Kind.REMAIN):  # the second follows the first in the log
            label_state.sides[face].add(decision if kind == Kind.SPLIT else 1 - decision)
        elif kind in (Kind.IGNORE, Kind.STRANGER):
            _ignore(label_state, face, as_stranger=kind == Kind.STRANGER)
        elif person:
            _rule(label_state, kind, source, person.id, face)
        if kind in CORRECTIONS and was and was != label_state.confirmed.get(face):
            corrected.add(was)
    # An inherited match may have rested on the face that was corrected, and must now hold up on today's evidence.
    label_state.inherited = {face: own for face, own in label_state.inherited.items() if own not in corrected}
    return label_state


def _ignore(label_state: LabelState, face: int, as_stranger: bool) -> None:
    label_state.ignored.add(face)
    label_state.confirmed.pop(face, None)
    if as_stranger:
        label_state.strangers.add(face)


def _rule(label_state: LabelState, kind: str, source: str, person: str, face: int) -> None:
    """Apply one decision that is about a face and a person."""
    if kind == Kind.RECLAIM:
        _reopen(label_state, person, face)
        if label_state.claims.get(face) == person:
            _rule(label_state, Kind.CONFIRM, Source.CONFIG, person, face)
        return
    _note_overruling(label_state, kind, source, person, face)
    if kind == Kind.CONFIRM:
        _confirm(label_state, source, person, face)
        return
    if kind == Kind.INHERIT:
        label_state.inherited[face] = person
        label_state.named.add(person)  # or it would not have been written
        return
    if label_state.confirmed.get(face) == person and kind not in (Kind.UNCLEAR, Kind.RETURN):
        del label_state.confirmed[face]
    if kind in (Kind.REJECT, Kind.WITHDRAW) and label_state.doubted.get(face, ("",))[0] == person:
        del label_state.doubted[face]
    if kind == Kind.REJECT:
        label_state.rejected[face].add(person)
    elif kind in (Kind.WITHDRAW, Kind.DISPUTE):
        _reopen(label_state, person, face)
    if kind in DOUBTS and (
        face not in label_state.confirmed or (kind == Kind.RETURN and label_state.confirmed[face] != person)
    ):
        label_state.doubted[face] = person, DOUBTS[kind]


def _note_overruling(label_state: LabelState, kind: str, source: str, person: str, face: int) -> None:
    """Keep track of whether the owner or another program had the last word on a name."""
    if source == Source.VIEWER and kind not in (Kind.REJECT, Kind.VANISH):  # clearing a name brings back no other
        label_state.overruling.pop(face, None)
    elif source in OVERRULING and kind in (Kind.CONFIRM, Kind.REJECT):
        label_state.overruling[face].add(person)
        theirs = label_state.confirmed.get(face) if face in label_state.from_viewers else None
        # A corrected name counts as rejected, so that it does not return if the new one is rejected in turn.
        if kind == Kind.CONFIRM and theirs and theirs != person:
            label_state.rejected[face].add(theirs)
            label_state.overruling[face].add(theirs)


def _confirm(label_state: LabelState, source: str, person: str, face: int) -> None:
    if source != Source.VIEWER:
        label_state.named.add(person)
        label_state.from_viewers.discard(face)
    elif label_state.confirmed.get(face) != person:
        label_state.from_viewers.add(face)
    if source not in CLAIMING:
        label_state.from_claims.discard(face)
    else:
        label_state.claims[face] = person
        if label_state.confirmed.get(face) != person:
            label_state.from_claims.add(face)
    if label_state.allowed is not None and source in (*BY_HAND, Source.CONFIG):
        label_state.allowed.add(person)
    label_state.confirmed[face] = person
    label_state.doubted.pop(face, None)
    _reopen(label_state, person, face)


def _reopen(label_state: LabelState, person: str, face: int) -> None:
    """Let the face be this person again."""
    label_state.ignored.discard(face)
    label_state.strangers.discard(face)
    label_state.rejected.get(face, set()).discard(person)
