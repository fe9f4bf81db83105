"""The other choices of `clustering.method`. Each gives a label for every vector, or -1 for an outlier."""

from collections.abc import Callable

import numpy as np

from facetagd.recognition.index import Ints, Vectors, similar_pairs

NEIGHBOURS = 10
MOST_FACES = {"hdbscan": 10_000, "kmeans": 100_000}  # their time, and HDBSCAN's memory, grow with the square


def hdbscan(vectors: Vectors, threshold: float) -> Ints:
    """Cluster by density, with scikit-learn. The threshold is not used."""
    from sklearn.cluster import HDBSCAN

    # Between unit vectors, distances are in the order of cosines.
    return np.asarray(HDBSCAN(min_cluster_size=2, min_samples=2, algorithm="brute", copy=True).fit_predict(vectors))


def threshold_graph(vectors: Vectors, threshold: float) -> Ints:
    """Label the connected components of the graph that links neighbours whose cosine reaches the threshold."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    similarity, first, second = similar_pairs(vectors, np.arange(len(vectors)), NEIGHBOURS, threshold)
    graph = coo_array((similarity, (first, second)), shape=(len(vectors),) * 2)
    return np.asarray(connected_components(graph, directed=False)[1], np.int64)


def kmeans(vectors: Vectors, threshold: float) -> Ints:
    """Cluster by spherical k-means. A vector whose cosine to its centre is under the threshold is an outlier.

    Nobody knows how many people a library has, so k is the number of the threshold graph's components.
    """
    import faiss

    count = int(threshold_graph(vectors, threshold).max()) + 1
    means = faiss.Kmeans(vectors.shape[1], count, spherical=True, min_points_per_centroid=1, seed=0)
    means.train(vectors)
    similarity, labels = means.assign(vectors)
    return np.where(similarity >= threshold, labels, -1)


METHODS: dict[str, Callable[[Vectors, float], Ints]] = {
    "hdbscan": hdbscan,
    "kmeans": kmeans,
    "threshold-graph": threshold_graph,
}
