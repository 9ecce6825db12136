"""Saccade clustering as the thesis prints it, with whole matrices and SciPy's trees."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform


def angle_matrix(segments, directed):
    x0, y0, x1, y1 = segments.T
    angles = np.degrees(np.arctan2(y1 - y0, x1 - x0))
    apart = np.abs(angles[:, None] - angles)
    if directed:
        return np.where(apart <= 180, apart, 360 - apart)
    return np.select([apart <= 90, apart <= 270], [apart, np.abs(180 - apart)], 360 - apart)


def distance_matrix(segments):
    starts, ends = segments[:, 0] + 1j * segments[:, 1], segments[:, 2] + 1j * segments[:, 3]

    def from_points(points):
        u = ((points[:, None] - starts) / (ends - starts)).real
        nearest = np.select([u <= 0, u >= 1], [starts, ends], starts + u * (ends - starts))
        return np.abs(points[:, None] - nearest)

    one_way = np.minimum(from_points(starts), from_points(ends))
    return np.minimum(one_way, one_way.T)


def cut(matrix, method, cutoff):
    if len(matrix) == 1:
        return np.ones(1, int)
    return fcluster(linkage(squareform(matrix, checks=False), method), cutoff, "distance")


def partition(ids):
    return {frozenset(np.flatnonzero(ids == cluster).tolist()) for cluster in set(ids.tolist()) - {-1}}


def scipy_partition(
    segments,
    angle_cutoff_deg=10,
    angle_linkage="complete",
    directed=True,
    distance_cutoff_px=25,
    distance_linkage="single",
    min_size=1,
):
    clusters = set()
    for group in partition(cut(angle_matrix(segments, directed), angle_linkage, angle_cutoff_deg)):
        rows = np.array(sorted(group))
        for part in partition(cut(distance_matrix(segments[rows]), distance_linkage, distance_cutoff_px)):
            if len(part) >= min_size:
                clusters.add(frozenset(rows[list(part)].tolist()))
    return clusters
