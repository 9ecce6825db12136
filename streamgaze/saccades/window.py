"""Cluster the recent saccades of all viewers again and again, keeping each cluster's id."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from streamgaze.kernels import Floats, Ints, kernel
from streamgaze.messages import Cluster, Clusters, MergedSaccade
from streamgaze.saccades.clustering import cluster_saccades
from streamgaze.saccades.merger import direction_deg
from streamgaze.saccades.options import ClusterSettings

MAX_WINDOW_SACCADES = 100_000
MAX_LIVE_CLUSTERS = 2_000

_TIME, _SERIAL, _VIEWER = 0, 1, 2
_SEGMENT = slice(3, 7)


class Snapshot(NamedTuple):
    """All that one re-clustering needs, safe to hand to another thread."""

    t: float
    stimulus: str
    rows: Floats
    viewers: Sequence[str]
    settings: ClusterSettings


class SaccadeWindow:
    """The newest saccades on one stimulus. More than the window are kept, so that it can be widened."""

    def __init__(self, first_serial: int = 0) -> None:
        self._rows = np.empty((0, 7))  # written once each, so that snapshots need no copy
        self._count = 0
        self._new: list[tuple[float, ...]] = []
        self._serial = first_serial

    def add(self, saccade: MergedSaccade, time: float, viewer: int) -> None:
        self._new.append((time, self._serial, viewer, saccade.x0, saccade.y0, saccade.x1, saccade.y1))
        self._serial += 1
        if len(self._new) >= 5_000:
            self._gather()

    def since(self, start: float, end: float = np.inf) -> Floats:
        self._gather()
        rows = self._kept()
        wanted = (rows[:, _TIME] > start) & (rows[:, _TIME] <= end)
        return rows if wanted.all() else rows.compress(wanted, axis=0)

    def _kept(self) -> Floats:
        return self._rows[: self._count][-MAX_WINDOW_SACCADES:]

    def _gather(self) -> None:
        if not self._new:
            return
        if self._count + len(self._new) > len(self._rows):
            kept = self._kept()
            self._rows, self._count = np.empty((len(kept) * 5 // 4 + len(self._new), 7)), len(kept)
            self._rows[: len(kept)] = kept
        self._rows[self._count : self._count + len(self._new)] = self._new
        self._count, self._new = self._count + len(self._new), []


class Reclusterer:
    """Runs on snapshots, one at a time. A cluster inherits the id with which it shares most members."""

    def __init__(self) -> None:
        self._previous: dict[str, tuple[Floats, Ints]] = {}
        self._next_id = 0

    def run(self, snapshot: Snapshot) -> Clusters:
        rows = snapshot.rows
        labels = label_segments(rows[:, _SEGMENT], snapshot.settings)
        serials, members = rows[labels >= 0, _SERIAL], labels[labels >= 0]
        old_serials, old_ids = self._previous.get(snapshot.stimulus, (serials[:0], members[:0]))
        _, now, before = np.intersect1d(serials, old_serials, assume_unique=True, return_indices=True)
        ids = _inherit(members[now], old_ids[before], int(labels.max(initial=-1)) + 1)
        fresh = ids < 0
        ids[fresh] = self._next_id + np.arange(fresh.sum())
        self._next_id += int(fresh.sum())
        self._previous[snapshot.stimulus] = (serials, ids[members])
        viewers = rows[:, _VIEWER].astype(np.int64)
        clusters = summarise(
            rows[:, _SEGMENT], labels, ids, viewers, snapshot.viewers, snapshot.settings, MAX_LIVE_CLUSTERS
        )
        return Clusters(snapshot.t, snapshot.stimulus, snapshot.settings.window_s, len(rows), clusters)


def label_segments(segments: Floats, settings: ClusterSettings) -> Ints:
    return cluster_saccades(
        segments,
        angle_cutoff_deg=settings.angle_cutoff_deg,
        angle_linkage=settings.angle_linkage,
        directed=settings.directed,
        distance_cutoff_px=settings.distance_cutoff_px,
        distance_linkage=settings.distance_linkage,
        min_size=settings.min_size,
    )


def summarise(
    segments: Floats,
    labels: Ints,
    ids: Ints,
    viewers: Ints,
    names: Sequence[str],
    settings: ClusterSettings,
    most: int | None = None,
) -> list[Cluster]:
    """Each cluster's size, viewers and mean segment, the largest first. `ids` has one entry per label."""
    segments, viewers, labels = segments[labels >= 0], viewers[labels >= 0], labels[labels >= 0]
    if not len(labels):
        return []
    if not settings.directed:
        segments = _pointing_one_way(segments, labels)
    sizes = np.bincount(labels)
    means = np.column_stack([np.bincount(labels, column) for column in segments.T]) / sizes[:, None]
    # Sorting arrays lets the event loop run meanwhile, which np.unique and sorting each cluster's names do not.
    by_name = sorted(range(len(names)), key=names.__getitem__)
    pairs = np.sort(labels * len(names) + np.argsort(by_name)[viewers])
    owner, viewer = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], len(names))
    edges = np.searchsorted(owner, np.arange(len(sizes) + 1))
    named = np.array(names, object)[by_name][viewer]
    order = np.argsort(-sizes, kind="stable")[:most]
    columns = (ids[order], sizes[order], edges[order], edges[order + 1], means[order])
    return [
        Cluster(number, size, named[start:stop].tolist(), x0, y0, x1, y1, direction_deg(x0, y0, x1, y1))
        for number, size, start, stop, (x0, y0, x1, y1) in zip(*(c.tolist() for c in columns), strict=True)
    ]


def _pointing_one_way(segments: Floats, labels: Ints) -> Floats:
    """Turn segments along their cluster's axis, or there and back again would average to a point."""
    angles = np.arctan2(segments[:, 3] - segments[:, 1], segments[:, 2] - segments[:, 0])
    axes = np.arctan2(np.bincount(labels, np.sin(2 * angles)), np.bincount(labels, np.cos(2 * angles))) / 2
    backward = np.cos(angles - axes[labels]) < 0
    return np.where(backward[:, None], segments[:, [2, 3, 0, 1]], segments)


def _inherit(labels: Ints, old_ids: Ints, count: int) -> Ints:
    """The old id for each new label, or -1, given both for every saccade that is in both windows."""
    known, old = np.unique(old_ids, return_inverse=True)
    pairs, shared = np.unique(old * count + labels, return_counts=True)
    return _claim(pairs[np.argsort(-shared, kind="stable")], known, count)


@kernel
def _claim(pairs: Ints, known: Ints, count: int) -> Ints:
    ids, taken = np.full(count, -1), np.zeros(len(known), np.bool_)
    for pair in pairs:
        old, label = divmod(pair, count)
        if ids[label] < 0 and not taken[old]:
            ids[label], taken[old] = known[old], True
    return ids
