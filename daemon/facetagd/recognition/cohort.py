"""Score normalisation: judging each cosine against what a stranger would score with that face in this library.

What the people of one library have in common is no sign of being one person. Babies resemble each other, and so do
profiles. And the more strangers there are, the closer the closest of them comes. The library's own clusters are the
cohort from which both effects are estimated.
"""

import math

import numpy as np

from facetagd.domain.pack import Tuning
from facetagd.recognition.index import Vectors, unit

UNSEEN = 100  # strangers that are assumed on top of those seen, so that a small library is not credulous
MAX_CENTRES = 5_000  # that are sampled. Past so many strangers, a family's members are no harder to find.


class Cohort:
    """The statistics of a library's clusters, which stand in for strangers."""

    def __init__(self, centres: Vectors, unconfirmed_faces: int, tuning: Tuning) -> None:
        """`centres` has one vector for each cluster, whatever its size."""
        self.tuning = tuning
        step = max(math.ceil(len(centres) / MAX_CENTRES), 1)
        centres = unit(centres[::step])
        count, dimensions = len(centres) + UNSEEN, centres.shape[1]
        shares, directions = np.linalg.eigh(centres.T @ centres / count)
        self._whitening = (directions / np.sqrt(shares + tuning.whitening_damping)).astype(np.float32)
        seen = self.whiten(centres)
        self._mean, self._moments = seen.sum(axis=0) / count, seen.T @ seen / count
        self._least_variance = 1 / dimensions  # that of random directions
        # Adds the variance of the unseen strangers, and takes out the judged cluster's cosine of 1 with itself.
        self._correction = (UNSEEN * self._least_variance - 1) / count
        self._deviations_to_closest = tuning.impostor_tail * float(np.log(count))
        # In a small library, a look-alike has no group of their own yet, and nothing shows how common a look is.
        self.small_library_penalty = min(
            tuning.small_library_penalty / (unconfirmed_faces + 1), tuning.max_small_library_penalty
        )

    def whiten(self, vectors: Vectors) -> Vectors:
        """Scale down the directions that are common in the cohort, and return unit vectors."""
        whitened: Vectors = vectors @ self._whitening
        whitened /= np.maximum(np.sqrt(np.einsum("...i,...i", whitened, whitened)), 1e-9)[..., None]
        return whitened

    def impostor_score(self, whitened: Vectors) -> Vectors:
        """For each whitened vector, the cosine that the closest stranger is expected to reach."""
        mean = whitened @ self._mean
        variance = np.einsum("...i,...i", whitened @ self._moments, whitened) - mean**2 + self._correction
        return np.asarray(mean + self._deviations_to_closest * np.sqrt(np.maximum(variance, self._least_variance)))
