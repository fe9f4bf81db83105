"""How well a pack tells labelled faces apart, and the thresholds that suit it."""

from typing import NamedTuple, TypeVar

import numpy as np

from facetagd.domain.pack import MainThresholds
from facetagd.recognition.index import Ints, Vectors

MOST_FACES, MOST_EACH = 3000, 50  # that are compared, in all and of one person
FEWEST_PEOPLE, FEWEST_PAIRS = 5, 1000  # behind a recommendation. The pairs are those of two people.
# Where the default pack's thresholds lie, in standard deviations above the mean score of two people
DEVIATIONS = {"alike": 3.8, "group": 4.9, "look": 2.4, "match": 3.0, "keep": 2.7}
MARGIN = 0.8  # in the same standard deviations
WORST_REJECTS = 0.5  # the share of false rejects at `match` past which nothing is recommended

Item = TypeVar("Item")


class ErrorRates(NamedTuple):
    """The shares of pairs that one threshold accepts or rejects wrongly."""

    threshold: float
    false_accepts: float
    false_rejects: float

    @property
    def accuracy(self) -> float:
        """The balanced accuracy, as if there were as many pairs of one person as of two."""
        return 1 - (self.false_accepts + self.false_rejects) / 2


class Scores(NamedTuple):
    """The cosines of all pairs of labelled faces, of the same and of different people, in ascending order."""

    same: Vectors
    different: Vectors
    people: int
    near_copy: float  # pairs of one person from this cosine on were left out

    @classmethod
    def of(cls, vectors: Vectors, people: Ints, near_copy: float) -> "Scores":
        """Score every pair of `vectors`, whose labels are `people`.

        Pairs with a cosine of `near_copy` or more are left out, since they would flatter any pack.
        """
        first, second = np.triu_indices(len(vectors), 1)
        scores, same = (vectors @ vectors.T)[first, second], people[first] == people[second]
        genuine, impostor = scores[same & (scores < near_copy)], scores[~same]
        return cls(np.sort(genuine), np.sort(impostor), len(set(people.tolist())), near_copy)

    def errors(self, threshold: float) -> ErrorRates:
        accepted = len(self.different) - np.searchsorted(self.different, np.float32(threshold))
        rejected = np.searchsorted(self.same, np.float32(threshold))
        return ErrorRates(threshold, float(accepted / len(self.different)), float(rejected / len(self.same)))

    def best(self) -> ErrorRates:
        """The error rates at the most accurate threshold, in steps of 0.01."""
        return max((self.errors(step / 100) for step in range(100)), key=lambda errors: errors.accuracy)

    def recommend(self) -> MainThresholds:
        """The thresholds that suit these scores. Raises ValueError with the reason if there are none."""
        if self.people < FEWEST_PEOPLE or len(self.different) < FEWEST_PAIRS:
            raise ValueError(f"that needs about 50 faces of {FEWEST_PEOPLE} or more people")
        mean = float(self.different.mean())
        # Where a few pairs score far above the rest, as those of children do, they set the scale.
        deviation = max(
            float(self.different.std()), (float(np.quantile(self.different, 0.999)) - mean) / DEVIATIONS["alike"]
        )
        values = {name: round(max(mean + count * deviation, 0.01), 2) for name, count in DEVIATIONS.items()}
        if values["group"] >= self.near_copy or self.errors(values["match"]).false_rejects > WORST_REJECTS:
            raise ValueError("this pack hardly tells these people apart. Check the labels, and the manifest's recipe")
        return MainThresholds(
            **values, margin=max(round(MARGIN * deviation, 2), 0.01), same_shot=round((1 + values["group"]) / 2, 2)
        )


def sample(by_person: dict[str, list[Item]]) -> dict[str, list[Item]]:
    """Choose at most MOST_FACES items, evenly spaced among each person's, starting with the people who have most."""
    chosen, room = {}, MOST_FACES
    for person, items in sorted(by_person.items(), key=lambda entry: (-len(entry[1]), entry[0])):
        if count := min(len(items), MOST_EACH, room):
            chosen[person] = [items[position * len(items) // count] for position in range(count)]
            room -= count
    return chosen
