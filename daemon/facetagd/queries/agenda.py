"""The review page's open questions. They are counted in the background, as a large library is too slow for a view."""

import threading
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from facetagd.domain.face import FaceState
from facetagd.store import conclusions, counts, decisions, notes, photo_queue
from facetagd.store.counts import FaceCount
from facetagd.store.database import Database
from facetagd.wording import plural, roughly

PATIENCE = 0.08  # seconds that a view waits for new counts, before it makes do with the old


@dataclass(slots=True)
class Tally:
    """The counts of one group or person, whose id or name is `key`."""

    key: str
    cover: str = ""  # its clearest face
    photos: int = 0
    quality: float = -1
    states: Counter[str] = field(default_factory=Counter)
    guesses: Counter[str] = field(default_factory=Counter)
    doubts: int = 0

    def add(self, state: str, count: int, quality: float, cover: str) -> None:
        self.states[state] += count
        if quality > self.quality:
            self.quality, self.cover = quality, cover


class Question(NamedTuple):
    """Something to ask the owner: who a group is, or whether a person's suggestions are right."""

    photos: int  # that its answer may name
    kind: str  # group or suggestions
    key: str


@dataclass
class Agenda:
    """The groups, people and questions that the review page lists, as they stood at one moment."""

    last_decision: int  # that has gone into it
    unnamed: list[Tally]  # these lists have the most photographed first
    ignored: list[Tally]
    people: list[Tally]
    named: dict[str, str]  # by group
    guesses: dict[str, str]  # by group
    merges: list[tuple[str, str]]  # the second has no name
    questions: list[Question]


class Agendas:
    """Keeps the latest agenda, and recounts it in a background thread when the database changes."""

    def __init__(self, db: Callable[[], Database]) -> None:
        self._db, self._lock, self._counter = db, threading.Lock(), ThreadPoolExecutor(1)
        self._last: Agenda | None = None
        self._version: object = None
        self._next: Future[Agenda]
        self._recount_if_stale()

    def get(self) -> Agenda:
        """The newest agenda that can be had quickly, and never one older than the last returned."""
        wait([coming := self._recount_if_stale()], PATIENCE if self._last else None)
        with self._lock:
            if coming is self._next and coming.done():
                self._last = coming.result()
            return self._last or coming.result()

    def _recount_if_stale(self) -> Future[Agenda]:
        """Start a recount if the last one failed or is out of date, and return the latest count's future."""
        version = counts.version(self._db())
        with self._lock:
            if self._version and self._next.done():
                if self._next.exception():
                    self._version = None
                else:
                    self._last = self._next.result()
            if not self._version or (version != self._version and self._next.done()):
                self._version, self._next = version, self._counter.submit(lambda: count(self._db()))
            return self._next


def count(db: Database) -> Agenda:
    """Build the agenda from the stored conclusions."""
    last_decision = notes.CONCLUDED.get(db)["last_decision"]  # first, so that the rest is no older
    groups: dict[str, Tally] = {}
    people = {name: Tally(name) for name in conclusions.people(db)}
    for cell in counts.face_counts(db):
        if cell.group:
            if cell.group not in groups:
                groups[cell.group] = Tally(cell.group)
            _add_to_group(groups[cell.group], cell)
        if cell.person:
            _add_to_person(people.setdefault(cell.person, Tally(cell.person)), cell)
    named, ignored_groups = conclusions.named_groups(db), conclusions.ignored_groups(db)
    ranked = sorted((g for g in groups.values() if g.key not in named), key=lambda g: (-g.photos, -g.quality, g.key))
    ignored = [group for group in ranked if group.key in ignored_groups]
    unnamed = [
        group
        for group in ranked
        if group.key not in ignored_groups and (group.states[FaceState.UNKNOWN] or group.states[FaceState.SUGGESTED])
    ]
    merges = _merges(
        [pair[:2] for pair in conclusions.proposals(db)], {group.key: group.photos for group in unnamed}, named
    )
    guesses = {other: named[one] for one, other in reversed(merges) if one in named}
    guesses |= {group.key: group.guesses.most_common(1)[0][0] for group in unnamed if group.guesses}
    questions = [Question(group.photos, "group", group.key) for group in unnamed]
    questions += [Question(n, "suggestions", p.key) for p in people.values() if (n := p.states[FaceState.SUGGESTED])]
    return Agenda(
        last_decision,
        unnamed,
        ignored,
        sorted(people.values(), key=lambda person: (-person.photos, person.key)),
        named,
        guesses,
        merges,
        sorted(questions, key=lambda question: -question.photos),
    )


def pulse(db: Database, agenda: Agenda) -> dict[str, Any]:
    """Whether the agenda is behind the decisions, a few words on the work in hand, and how many questions wait."""
    behind, text = decisions.last_id(db) > agenda.last_decision, ""
    if behind:
        text = "Updating…"
    elif pending := photo_queue.count_pending(db):
        rate = notes.PHOTOS_A_SECOND.get(db)
        text = f"{plural(pending, 'photo')} to go" + (f", {roughly(pending / rate)}" if rate else "")
    return {"behind": behind, "text": text, "questions": len(agenda.questions)}


def _add_to_group(group: Tally, cell: FaceCount) -> None:
    group.add(cell.state, cell.pictures, cell.best_quality, cell.best_face)
    group.photos += cell.pictures
    if cell.state == FaceState.SUGGESTED and cell.person:
        group.guesses[cell.person] += cell.pictures


def _add_to_person(person: Tally, cell: FaceCount) -> None:
    person.doubts += cell.doubts
    if cell.state == FaceState.SUGGESTED:  # below zero, so that it is the cover only if they have no other face
        person.add(cell.state, cell.pictures, (cell.best_quality - 1) / 2, cell.best_face)
    else:
        person.add(cell.state, cell.pictures, cell.best_quality, cell.best_face)
        person.photos += cell.pictures


def _merges(proposals: list[tuple[str, str]], unnamed: dict[str, int], named: dict[str, str]) -> list[tuple[str, str]]:
    """The proposed pairs that can be asked about, those with most unnamed photos first.

    In each pair, the named or else the larger group comes first.
    """
    by_gain = defaultdict(list)
    for pair in proposals:
        one, other = sorted(pair, key=lambda group: (group not in named, -unnamed.get(group, 0)))
        if other in unnamed and (one in named or one in unnamed):
            by_gain[unnamed[other] + unnamed.get(one, 0)].append((one, other))
    return [pair for gain in sorted(by_gain, reverse=True) for pair in by_gain[gain]]
