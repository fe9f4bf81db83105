"""All that there is to ask, counted in the background, since in a large library that takes longer than a view may."""

import threading
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from typing import NamedTuple

from facetagd.store import conclusions, notes, photos
from facetagd.store.database import Database

PATIENCE = 0.08  # seconds that a view waits for new counts, before it makes do with the old


@dataclass(slots=True)
class Tally:
    """A group, or a person."""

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
    photos: int  # that its answer may name
    kind: str  # group or suggestions
    key: str


@dataclass
class Agenda:
    last_decision: int  # that has gone into it
    unnamed: list[Tally]  # these lists have the most photographed first
    ignored: list[Tally]
    people: list[Tally]
    named: dict[str, str]  # by group
    guesses: dict[str, str]  # by group
    merges: list[tuple[str, str]]  # the second has no name
    questions: list[Question]


class Agendas:
    def __init__(self, db: Callable[[], Database]) -> None:
        self._db, self._lock, self._counter = db, threading.Lock(), ThreadPoolExecutor(1)
        self._last: Agenda | None = None
        self._version: object = None
        self._next: Future[Agenda]
        self._order()

    def get(self) -> Agenda:
        """Never older than the last that was given, and the newest if that can be had quickly."""
        wait([coming := self._order()], PATIENCE if self._last else None)
        with self._lock:
            if coming is self._next and coming.done():
                self._last = coming.result()
            return self._last or coming.result()

    def _order(self) -> Future[Agenda]:
        db = self._db()
        version = (
            notes.CONCLUDED.get(db),
            notes.CLUSTERED.get(db),
            db.value("SELECT count(*) FROM photos"),
            photos.folders(db),
        )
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
    last_decision = notes.CONCLUDED.get(db)["last_decision"]  # first, so that the rest is no older
    groups: dict[str, Tally] = {}
    people = {name: Tally(name) for name in conclusions.people(db)}
    for group, state, person, pictures, doubts, quality, cover in db.execute(
        """SELECT group_id, state, person, count(DISTINCT picture_id), count(doubt), max(quality), label
        FROM sightings WHERE coalesce(group_id, person) IS NOT NULL AND id NOT IN (SELECT face_id FROM twins)
        GROUP BY group_id, state, person"""
    ).fetchall():
        if group:
            entry = groups.get(group) or groups.setdefault(group, Tally(group))
            entry.add(state, pictures, quality, cover)
            entry.photos += pictures
            entry.guesses.update({person: pictures} if state == "suggested" else {})
        if person:
            entry = people.setdefault(person, Tally(person))
            entry.add(state, pictures, quality - (state == "suggested") / 2 * (1 + quality), cover)
            entry.photos += pictures * (state != "suggested")
            entry.doubts += doubts
    named = conclusions.named_groups(db)
    ranked = sorted((g for g in groups.values() if g.key not in named), key=lambda g: (-g.photos, -g.quality, g.key))
    ignored = [group for group in ranked if 2 * group.states["ignored"] >= group.photos]
    unnamed = [g for g in ranked if 2 * g.states["ignored"] < g.photos and g.states["unknown"] + g.states["suggested"]]
    merges = _merges(
        [pair[:2] for pair in conclusions.proposals(db)], {group.key: group.photos for group in unnamed}, named
    )
    guesses = {other: named[one] for one, other in reversed(merges) if one in named}
    guesses |= {group.key: group.guesses.most_common(1)[0][0] for group in unnamed if group.guesses}
    questions = [Question(group.photos, "group", group.key) for group in unnamed]
    questions += [Question(n, "suggestions", p.key) for p in people.values() if (n := p.states["suggested"])]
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


def _merges(proposals: list[tuple[str, str]], unnamed: dict[str, int], named: dict[str, str]) -> list[tuple[str, str]]:
    by_gain = defaultdict(list)
    for pair in proposals:
        one, other = sorted(pair, key=lambda group: (group not in named, -unnamed.get(group, 0)))
        if other in unnamed and (one in named or one in unnamed):
            by_gain[unnamed[other] + unnamed.get(one, 0)].append((one, other))
    return [pair for gain in sorted(by_gain, reverse=True) for pair in by_gain[gain]]
