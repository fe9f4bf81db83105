"""What the decisions in force add up to."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from facetagd import names


@dataclass
class Verdicts:
    """Faces are ids, and each person has one spelling."""

    confirmed: dict[int, str] = field(default_factory=dict)
    rejected: dict[int, set[str]] = field(default_factory=lambda: defaultdict(set))
    ignored: set[int] = field(default_factory=set)
    spellings: dict[str, str] = field(default_factory=dict)  # by the key of each name and alias

    def person(self, name: str) -> str:
        return self.spellings.get(names.key(name), name)

    def is_rejected(self, face: int, name: str) -> bool:
        return self.person(name) in self.rejected.get(face, ())


def fold(rulings: Iterable[tuple[int, str, str, str | None, int]], spellings: Mapping[str, str]) -> Verdicts:
    """The latest decision about a face wins. A person is spelled as in `spellings`, or else as first named."""
    verdicts = Verdicts(spellings=dict(spellings))
    for _, kind, _, name, face in rulings:
        if name is None:
            verdicts.confirmed.pop(face, None)
            verdicts.ignored.add(face)
            continue
        person = verdicts.spellings.setdefault(names.key(name), name)
        if kind == "confirm":
            verdicts.confirmed[face] = person
            verdicts.ignored.discard(face)
            verdicts.rejected.get(face, set()).discard(person)
        else:
            verdicts.rejected[face].add(person)
            if verdicts.confirmed.get(face) == person:
                del verdicts.confirmed[face]
    return verdicts
