"""What the people of one library have in common, which is therefore no sign of being one person.

Babies resemble each other, and so do profiles. And the more strangers there are, the closer the closest
of them comes. So each likeness is judged against what chance would give that very face in this library.
"""

import numpy as np

from facetagd.recognition.index import Vectors, unit

UNSEEN = 100  # strangers that are assumed on top of those seen, so that a small library is not credulous
DAMPING = 0.03  # a direction that holds this share of the crowd's variance counts half
TAIL = 0.625  # the closest of n strangers lies TAIL * ln(n) standard deviations above their mean
# While a library is young, a look-alike has no group of their own yet, and nothing shows how common a look is.
CAUTION, MOST_CAUTION = 4, 0.16  # over the number of faces
MOST = 5_000  # centres that are looked at. Past so many strangers, a family's members are no harder to find.


class Cohort:
    def __init__(self, centres: Vectors, faces: int) -> None:
        """One vector for each cluster, whatever its size, and the number of faces that nobody confirmed."""
        centres = unit(centres[:: -(-len(centres) // MOST) or 1])
        count, dimensions = len(centres) + UNSEEN, centres.shape[1]
        shares, directions = np.linalg.eigh(centres.T @ centres / count)
        self._whitening = (directions / np.sqrt(shares + DAMPING)).astype(np.float32)
        seen = self.view(centres)
        self._mean, self._moments = seen.sum(axis=0) / count, seen.T @ seen / count
        self._least_variance = 1 / dimensions  # that of random directions
        self._correction = (UNSEEN * self._least_variance - 1) / count  # whoever is judged is no stranger to themself
        self.caution = min(CAUTION / (faces + 1), MOST_CAUTION)
        self._closest = TAIL * float(np.log(count))

    def view(self, vectors: Vectors) -> Vectors:
        """As unit vectors, with what is common played down."""
        views: Vectors = vectors @ self._whitening
        views /= np.maximum(np.sqrt(np.einsum("...i,...i", views, views)), 1e-9)[..., None]
        return views

    def chance(self, views: Vectors) -> Vectors:
        """The cosine that the closest stranger is expected to reach."""
        mean = views @ self._mean
        variance = np.einsum("...i,...i", views @ self._moments, views) - mean**2 + self._correction
        return np.asarray(mean + self._closest * np.sqrt(np.maximum(variance, self._least_variance)))
