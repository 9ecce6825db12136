"""Saccade clustering against fastcluster, on real saccades."""

import math
from pathlib import Path

import fastcluster
import numba
import numpy as np
import polars as pl
from common import Row, best_seconds
from scipy.cluster.hierarchy import fcluster

from streamgaze.kernels import Floats, Ints
from streamgaze.saccades.clustering import cluster_saccades
from streamgaze.saccades.segment_distance import segment_at, segment_distance

THESIS_COUNT = 5_501
LARGE_COUNT = 100_000


@numba.njit
def angle_matrix(angles: Floats) -> Floats:
    matrix, place = np.empty(len(angles) * (len(angles) - 1) // 2), 0
    for a in range(len(angles)):
        row, later = matrix[place:], angles[a + 1 :]
        for b in range(len(later)):
            apart = math.fabs(angles[a] - later[b])
            row[b] = min(apart, 360 - apart)
        place += len(later)
    return matrix


@numba.njit
def distance_matrix(segments: Floats) -> Floats:
    matrix, place = np.empty(len(segments) * (len(segments) - 1) // 2), 0
    for a in range(len(segments)):
        for b in range(a + 1, len(segments)):
            matrix[place] = segment_distance(segment_at(segments, a), segment_at(segments, b))
            place += 1
    return matrix


def with_fastcluster(segments: Floats) -> Ints:
    """The default settings the usual way: a compiled distance matrix, a tree and a cut at each stage."""
    x0, y0, x1, y1 = segments.T
    matrix = angle_matrix(np.degrees(np.arctan2(y0 - y1, x1 - x0)))
    groups = fcluster(fastcluster.linkage(matrix, "complete", preserve_input=False), 10, "distance")
    ids = groups.astype(np.int64) * len(segments)
    for group in np.flatnonzero(np.bincount(groups) > 1):
        rows = np.flatnonzero(groups == group)
        tree = fastcluster.linkage(distance_matrix(segments[rows]), "single", preserve_input=False)
        ids[rows] += fcluster(tree, 25, "distance")
    return ids


def measure(data: Path) -> list[Row]:
    real = pl.read_csv(data / "gazecom" / "saccades.csv").select("x0", "y0", "x1", "y1").to_numpy(order="c")
    real = real[(real[:, :2] != real[:, 2:]).any(axis=1)]
    few = real[:THESIS_COUNT]
    # There are not enough real saccades. Noise keeps the redrawn ones from being mere copies.
    random = np.random.default_rng(0)
    many = random.choice(real, LARGE_COUNT) + random.normal(0, 5, (LARGE_COUNT, 4))

    ids, peer_ids = cluster_saccades(few), with_fastcluster(few)
    assert len(set(zip(ids, peer_ids, strict=True))) == len(set(ids)) == len(set(peer_ids)), (
        "fastcluster gives another partition"
    )
    peer = best_seconds(lambda: with_fastcluster(few), 5)
    ours = best_seconds(lambda: cluster_saccades(few), 50)
    large = best_seconds(lambda: cluster_saccades(many), 10)
    return [
        (
            f"Clustering {len(few):,} real saccades",
            f"{ours * 1e3:.1f} ms",
            f"fastcluster, {peer * 1e3:.0f} ms",
            f"{peer / ours:.0f}x (target 100x)",
            peer / ours >= 100,
        ),
        (
            f"Clustering {LARGE_COUNT:,} saccades (real ones redrawn with 5 px of noise)",
            f"{large * 1e3:.0f} ms",
            f"ours on {len(few):,}, {ours * 1e3:.1f} ms",
            f"{large / ours:.0f}x the time (target at most 40x)",
            large / ours <= 40,
        ),
    ]
