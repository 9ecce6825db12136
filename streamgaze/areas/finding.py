"""Find areas by mean shift over one stimulus's fixations, as in chapter 3 of the thesis."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from streamgaze.areas.options import Area, AutoAreaSettings
from streamgaze.kernels import Floats

MIN_FIXATIONS = 5
MAX_FOUND = 20
_MAX_POINTS = 10_000
_MAX_SEEDS = 120
_STRETCHES = 25  # of a long video
_FADED = 0.25  # of the fixations at its mode: with fewer, an area's time is over


def find_areas(
    stimulus: str, fixations: Floats, px_per_deg: float, video: bool, settings: AutoAreaSettings
) -> list[Area]:
    """From rows of x, y and the video times of onset and offset. The most looked at comes first."""
    least = max(MIN_FIXATIONS, settings.min_share * len(fixations))
    if len(fixations) < least:
        return []
    fixations = fixations[np.lexsort(fixations.T)]  # the order in which viewers came must not matter
    reach = settings.bandwidth_deg * px_per_deg
    middle = fixations[:, 2:].mean(axis=1)
    # In units of the bandwidth. A video's time is a third axis, on which that is a second or more.
    time = (middle - middle.min()) / max(1.0, np.ptp(middle) / _STRETCHES) if video else 0 * middle
    points = np.column_stack([fixations[:, :2] / reach, time])
    free = np.ones(len(points), bool)
    groups: list[NDArray[np.bool_]] = []
    for mode in _modes(points):
        members = _members(points, free, mode)
        if members.sum() >= least and not any(_adjoins(points[members], points[g]) for g in groups):
            groups.append(members)
            free &= ~members
    groups.sort(key=lambda members: -members.sum())
    return [
        _ellipse(f"auto {number}", stimulus, fixations[members], reach, video)
        for number, members in enumerate(groups[:MAX_FOUND], 1)
    ]


def _modes(points: Floats) -> Sequence[Floats]:
    """The densest first. Each search starts at the mean of one of the fullest cells."""
    from sklearn.cluster import MeanShift

    if len(points) > _MAX_POINTS:
        points = np.random.default_rng(0).choice(points, _MAX_POINTS, replace=False)
    _, cell, counts = np.unique(np.floor(points), axis=0, return_inverse=True, return_counts=True)
    seeds = [points[cell == k].mean(axis=0) for k in np.argsort(-counts, kind="stable")[:_MAX_SEEDS]]
    return list(MeanShift(bandwidth=1, seeds=seeds, max_iter=12).fit(points).cluster_centers_)


def _members(points: Floats, free: NDArray[np.bool_], mode: Floats) -> NDArray[np.bool_]:
    """The fixations near a mode, for as long as they keep coming."""
    near: NDArray[np.bool_] = free & (np.hypot(*(points[:, :2] - mode[:2]).T) <= 1)
    step = np.rint(points[:, 2] - mode[2]).astype(np.int64)
    here = 1 - step.min(initial=0)
    counts = np.bincount(step[near] + here, minlength=step.max(initial=0) + here + 2)
    if not counts[here]:
        return np.zeros_like(near)
    faded = np.flatnonzero(counts < _FADED * counts[here]) - here
    near &= (step > faded[faded < 0].max()) & (step < faded[faded > 0].min())
    return near


def _adjoins(one: Floats, other: Floats) -> bool:
    """Whether one is only the rim of the other."""
    close = math.dist(one[:, :2].mean(axis=0), other[:, :2].mean(axis=0)) < 1.5
    return bool(close and other[:, 2].min() <= np.median(one[:, 2]) <= other[:, 2].max())


def _ellipse(name: str, stimulus: str, fixations: Floats, reach: float, video: bool) -> Area:
    half = np.clip(2.5 * fixations[:, :2].std(axis=0), reach / 2, reach)
    left, top, width, height = (
        np.append(np.median(fixations[:, :2], axis=0) - half, 2 * half).round(2).tolist()
    )
    start = max(math.floor(100 * np.quantile(fixations[:, 2], 0.02)) / 100, 0.0)
    end = max(math.ceil(100 * np.quantile(fixations[:, 3], 0.98)) / 100, start + 0.01)
    times = (start, end) if video else (None, None)
    return Area(name, "ellipse", (left, top, width, height), None, (), stimulus, *times)
