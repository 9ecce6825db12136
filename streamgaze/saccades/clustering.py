"""Exact two-stage hierarchical clustering of saccades: by direction, then by distance."""

from numbers import Real
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from streamgaze.errors import SettingsError
from streamgaze.kernels import Floats, Ints
from streamgaze.saccades import by_angle
from streamgaze.saccades.complete_linkage import split_chains
from streamgaze.saccades.single_linkage import find_chains

Linkage = Literal["single", "complete"]

# Squared distances overflow soon after this, so larger coordinates count as infinite.
_LARGEST_PX = 1e150


def cluster_saccades(
    segments: ArrayLike,
    angle_cutoff_deg: float = 10,
    angle_linkage: Linkage = "complete",
    directed: bool = True,
    distance_cutoff_px: float = 25,
    distance_linkage: Linkage = "single",
    min_size: int = 1,
    min_length_px: float = 0,
) -> Ints:
    """Give each row (x0, y0, x1, y1) of `segments` a cluster id, from 0 for the largest cluster.

    A saccade gets -1 if it has no length, is not finite, is shorter than `min_length_px`, or falls in
    a cluster of fewer than `min_size`. Clusters join at distances of at most the cutoffs. The ids do
    not depend on the order of the rows.
    """
    _check_at_least(0, angle_cutoff_deg=angle_cutoff_deg, distance_cutoff_px=distance_cutoff_px)
    _check_at_least(0, min_length_px=min_length_px)
    _check_at_least(1, min_size=min_size)
    _check_linkages(angle_linkage=angle_linkage, distance_linkage=distance_linkage)
    if not isinstance(directed, bool | np.bool_):
        raise SettingsError(f"directed must be true or false, not {directed!r}.")
    table = _as_table(segments)
    ids = np.full(len(table), -1, np.int64)

    rows = _usable_rows(table, min_length_px)
    if not len(rows):
        return ids
    usable = table.take(rows, axis=0)
    if not directed:
        usable = by_angle.without_direction(usable)
    angles = by_angle.angles_deg(usable)
    order = _canonical_order(usable, angles)
    link = by_angle.link_complete if angle_linkage == "complete" else by_angle.link_single
    groups = link(angles[order], 360.0 if directed else 180.0, float(angle_cutoff_deg))

    kept = np.flatnonzero(np.bincount(groups)[groups] >= min_size)
    if not len(kept):
        return ids
    kept = kept[np.argsort(groups[kept], kind="stable")]
    order = order[kept]
    clusters = _by_distance(usable.take(order, axis=0), groups[kept], distance_linkage, distance_cutoff_px)
    ids[rows[order]] = _number_by_size(clusters, min_size)
    return ids


def _check_at_least(least: int, **settings: object) -> None:
    for name, value in settings.items():
        if isinstance(value, bool) or not isinstance(value, Real) or not float(value) >= least:
            raise SettingsError(f"{name} must be a number of at least {least}, not {value!r}.")


def _check_linkages(**settings: object) -> None:
    for name, value in settings.items():
        if value not in get_args(Linkage):
            raise SettingsError(f'{name} must be "single" or "complete", not {value!r}.')


def _as_table(segments: ArrayLike) -> Floats:
    expected = "segments must be rows of four numbers (x0, y0, x1, y1)"
    try:
        table = np.asarray(segments, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise SettingsError(f"{expected}: {error}.") from error
    if table.shape != (0,) and table.shape[1:] != (4,):
        raise SettingsError(f"{expected}, not an array of shape {table.shape}.")
    return table.reshape(-1, 4)


def _usable_rows(table: Floats, min_length_px: float) -> Ints:
    x0, y0, x1, y1 = np.where(np.abs(table) < _LARGEST_PX, table, np.nan).T
    lengths = np.sqrt((x1 - x0) ** 2 + (y1 - y0) ** 2)
    return np.flatnonzero((lengths > 0) & (lengths >= min_length_px))


def _canonical_order(segments: Floats, angles: Floats) -> Ints:
    """Sort by angle, then by coordinates. Later ties are broken by this order, never by the input's."""
    order = np.argsort(angles)
    same = np.diff(angles[order]) == 0
    # Sorting everything on five keys would take as long as the clustering, and few angles are equal.
    tied = np.append(same, False) | np.append(False, same)
    rows = order[tied]
    order[tied] = rows[np.lexsort((*segments[rows].T, angles[rows]))]
    return order


def _by_distance(segments: Floats, groups: Ints, linkage: Linkage, cutoff_px: float) -> Ints:
    """Label the clusters inside each group. Copies of a segment are neighbours, and are clustered once."""
    x0, y0, x1, y1 = (segments[1:] != segments[:-1]).T
    is_first_copy = np.append(True, x0 | y0 | x1 | y1)
    distinct = segments.compress(is_first_copy, axis=0)
    group_ends = np.cumsum(np.bincount(groups[is_first_copy]))
    clusters = find_chains(distinct, group_ends, float(cutoff_px))
    if linkage == "complete":
        clusters = split_chains(distinct, clusters, float(cutoff_px))
    labels: Ints = clusters[np.cumsum(is_first_copy) - 1]
    return labels


def _number_by_size(clusters: Ints, min_size: int) -> Ints:
    sizes = np.bincount(clusters)
    large = np.flatnonzero(sizes >= min_size)
    ids = np.full(len(sizes), -1, np.int64)
    ids[large[np.argsort(-sizes[large], kind="stable")]] = np.arange(len(large))
    return ids[clusters]
