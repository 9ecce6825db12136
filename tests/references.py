"""Plain, slow, whole-array versions of the core, for stamps that increase, and checks against them."""

import math
from collections import Counter
from functools import partial
from itertools import groupby, pairwise

import numpy as np
import pytest
from gaze_cases import analyse, of_type
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree, shortest_path
from scipy.spatial.distance import pdist, squareform
from scipy.special import softmax

import streamgaze as sg
from streamgaze.settings import detector_options

SLACK = 1e-6


def intervals(t):
    """The tracker's usual step as known at each sample: a running mean that forgets."""
    usual, count, found = 0.04, 0, [0.04]
    for step in np.diff(t):
        if step <= 0.21:
            count = min(count + 1, 128)
            usual += (step - usual) / count
        found.append(usual)
    return np.array(found)


def usable_stretches(t, x, y, screen, o):
    """Each unbroken stretch as t, h, v and interval, with short gaps filled and long ones padded."""
    usual = intervals(t)
    absent = np.append(False, np.diff(t) > np.maximum(o.max_gap_s + SLACK, 2.5 * usual[:-1]))
    ended = np.append(False, np.diff(t) > o.max_blink_s + SLACK)
    for rows in np.split(np.arange(len(t)), np.flatnonzero(ended)):
        seen = [k for k in rows if np.isfinite(x[k] + y[k])]
        if not seen:
            continue
        h, v = np.array([screen.degrees(x[k], y[k]) for k in seen]).T
        losses = [
            (a, b)
            for a, b in pairwise(seen)
            if absent[a + 1 : b + 1].any() or (b > a + 1 and t[b] - t[a] > o.max_gap_s + SLACK)
        ]
        lost_at_end = seen[-1] < rows[-1] and t[rows[-1]] - t[seen[-1]] > o.max_gap_s + SLACK
        firsts, lasts = [seen[0]] + [b for _, b in losses], [a for a, _ in losses] + [seen[-1]]
        for first, last in zip(firsts, lasts, strict=True):
            kept = np.arange(first, last + 1)
            if first > rows[0]:
                kept = kept[t[kept] - t[first] >= o.loss_padding_s - SLACK]
            if last < seen[-1] or lost_at_end:
                kept = kept[t[last] - t[kept] >= o.loss_padding_s - SLACK]
            if len(kept):
                yield t[kept], np.interp(t[kept], t[seen], h), np.interp(t[kept], t[seen], v), usual[kept]


def ivt(t, h, v, _, o):
    points = raw = np.column_stack([t - t[0], h, v])
    if o.median_window_s:
        points = np.array([np.median(raw[abs(t - now) <= o.median_window_s / 2 + SLACK], 0) for now in t])
        points[:, 0] = raw[:, 0]
    reach, slow = o.velocity_window_s / 2 + SLACK, []
    for k, now in enumerate(t):
        first, last = np.flatnonzero(abs(t - now) <= reach)[[0, -1]]
        if t[last] - t[first] >= reach:
            start = points[first:k].mean(0) if first < k else points[k]
            end = points[k + 1 : last + 1].mean(0) if last > k else points[k]
        elif first > 0:
            start, end = points[first - 1], points[k]
        else:
            start, end = points[k], points[last + 1 if last + 1 < len(t) else k]
        slow.append(math.dist(start[1:], end[1:]) < o.velocity_deg_s * (end[0] - start[0]))
    groups = []
    for run in (list(rows) for is_slow, rows in groupby(range(len(t)), slow.__getitem__) if is_slow):
        opening = run[: 1 + sum(t[k] - t[run[0]] < o.min_duration_s - SLACK for k in run)]
        if (
            groups
            and t[run[0]] - t[groups[-1][-1]] <= o.merge_gap_s + SLACK
            and math.dist(raw[opening, 1:].mean(0), raw[groups[-1], 1:].mean(0)) <= o.merge_distance_deg
        ):
            groups[-1] += run
        else:
            groups.append(run)
    return [(group[0], group[-1]) for group in groups]


def idt(t, h, v, _, o):
    def fits(first, last):
        return np.ptp(h[first : last + 1]) + np.ptp(v[first : last + 1]) <= o.dispersion_deg

    first = 0
    while first < len(t):
        last = first + np.sum(t[first:] - t[first] < o.min_duration_s - SLACK)
        if last < len(t) and fits(first, last):
            while last + 1 < len(t) and fits(first, last + 1):
                last += 1
            yield first, last
            first = last
        first += 1


def _projection_clusters(_, h, v, interval, o):
    def stretches(positions):
        bins = np.floor(positions / o.bin_deg).astype(int).tolist()
        starts = {}
        for place, count in sorted(Counter(bins).items()):
            if count >= o.bin_dwell_s / interval - 1e-3:
                starts[place] = starts.get(place - 1, place)
        return [starts.get(place) for place in bins]

    cells, dense = {}, []
    for k, cell in enumerate(zip(stretches(h), stretches(v), strict=True)):
        if None not in cell:
            cells.setdefault(cell, []).append(k)
    clusters = np.full(len(h), -1)
    for number, rows in enumerate(cells.values()):
        dwell = len(rows) * interval
        density = dwell / (max(np.ptp(h[rows]), o.bin_deg) * max(np.ptp(v[rows]), o.bin_deg))
        if len(rows) > 1 and dwell >= 2 * o.bin_dwell_s and density >= o.density_s_deg2:
            clusters[rows] = number
            dense.append((-density, number))
    points = np.column_stack([h, v])
    for _, number in sorted(dense):
        margin = o.expansion * np.ptp(points[clusters == number], axis=0)
        while True:
            own = points[clusters == number]
            inside = ((points >= own.min(0) - margin) & (points <= own.max(0) + margin)).all(1)
            taken = inside & (clusters < 0)
            clusters[taken] = number
            if taken.sum() <= 0.1 * len(own):
                break
    return clusters


def _mst_clusters(t, h, v, interval, o):
    _, point_of_row = np.unique(np.floor(t / o.point_s), return_inverse=True)
    means = [np.bincount(point_of_row, axis) / np.bincount(point_of_row) for axis in (h, v)]
    squares = pdist(np.rint(np.column_stack(means) * 1e5), "sqeuclidean")
    lengths = squareform(np.sqrt(squares))
    # SciPy takes a length of 0 for no edge, and breaks ties its own way. Ranks give the same tree.
    ranks = squareform(np.argsort(np.argsort(squares, kind="stable")) + 1)
    tree = minimum_spanning_tree(ranks).toarray() > 0
    hops = shortest_path(tree, directed=False, unweighted=True)
    a, b = np.nonzero(tree)

    def stands_out(end, other):
        near = (hops[end] < hops[other]) & (hops[end] <= o.depth)
        local = lengths[a, b][near[a] & near[b]]
        return len(local) and lengths[end, other] > max(
            o.edge_ratio * local.mean(), local.mean() + o.edge_sd * local.std()
        )

    for one, other in zip(a, b, strict=True):
        if lengths[one, other] > o.min_edge_deg * 1e5 + 0.5:
            tree[one, other] = not (stands_out(one, other) or stands_out(other, one))
    clusters = connected_components(tree, directed=False)[1][point_of_row]
    rows = np.bincount(clusters)[clusters]
    return np.where((rows > 1) & (rows * interval >= 0.04 - SLACK), clusters, -1)


def _sliced(cluster_window, t, h, v, usual, o):
    gap = o.slice_gap_s + SLACK
    t = t - t[0] + 3 * SLACK
    margin, spans, k = max(gap, 0.15 + SLACK), [], 0
    while k < len(t):
        commit_end = max((math.floor(t[k] / 0.2) + 1) * 0.2, t[k])
        window = (t[k] - t <= margin) & (t <= commit_end + margin)
        clusters = np.full(len(t), -1)
        clusters[window] = cluster_window(t[window], h[window], v[window], usual[k], o)
        so_far = clusters[spans[-1][0] : spans[-1][1] + 1] if spans else []
        current = next((cluster for cluster in so_far[::-1] if cluster >= 0), -1)
        while k < len(t) and t[k] <= commit_end:
            last = spans[-1][1] if spans else None
            growing = current >= 0 and (t[k] - t[last] <= gap or last == k - 1)
            if growing and clusters[k] == current:
                spans[-1][1] = k
            elif clusters[k] >= 0 and not (growing and current in clusters[k:][t[k:] - t[last] <= gap]):
                spans.append([k, k])
                current = clusters[k]
            k += 1
    return spans


def mixture(learnt, t, h, v, usual, o):
    """`learnt` has each earlier step's speed and its weight in both components. It outlasts a loss."""
    reach, prior, slow = o.step_s / 2 + SLACK, np.array([o.fixation_deg_s, o.saccade_deg_s]), []
    for k, now in enumerate(t):
        first, last = np.flatnonzero(abs(t - now) <= reach)[[0, -1]]
        if t[last] - t[first] < reach:
            first, last = (first - 1, last) if first else (first, min(last + 1, len(t) - 1))
        if first == last:
            slow.append(False)
            continue
        speed = math.hypot(h[last] - h[first], v[last] - v[first]) / (t[last] - t[first])
        speeds, weights = learnt["speeds"], learnt["weights"]
        weight = weights.sum(0) + 0.1
        mean = (speeds @ weights + 0.1 * prior) / weight
        scatter = (weights * (speeds[:, None] - mean) ** 2).sum(0) + 0.1 * (prior**2 + (prior - mean) ** 2)
        variance = scatter / weight
        shares = softmax(np.log(weight / np.sqrt(variance)) - (speed - mean) ** 2 / (2 * variance))
        slow.append(speed <= mean[0] or (shares[0] >= 0.5 and speed < mean[1]))
        learnt["speeds"] = np.append(speeds, speed)
        learnt["weights"] = np.vstack([weights * (1 - usual[k] / o.memory_s), shares * usual[k]])
    runs = [list(rows) for is_slow, rows in groupby(range(len(t)), slow.__getitem__) if is_slow]
    return [(run[0], run[-1]) for run in runs]


def new_method(name):
    return {
        "ivt": ivt,
        "idt": idt,
        "projection": partial(_sliced, _projection_clusters),
        "mst": partial(_sliced, _mst_clusters),
        "mixture": partial(mixture, {"speeds": np.empty(0), "weights": np.empty((0, 2))}),
    }[name]


VARIANTS = [
    ("ivt", {}),
    ("ivt", {"median_window_s": 0.03}),
    ("ivt", {"velocity_deg_s": 15, "velocity_window_s": 0, "merge_distance_deg": 1.5}),
    ("idt", {}),
    ("idt", {"dispersion_deg": 2, "min_duration_s": 0.2, "loss_padding_s": 0}),
    ("projection", {}),
    ("projection", {"bin_deg": 0.1, "expansion": 0.3, "slice_gap_s": 0.05}),
    ("mixture", {}),
    ("mixture", {"step_s": 0.04, "memory_s": 1, "fixation_deg_s": 5, "saccade_deg_s": 300}),
    ("mst", {}),
    ("mst", {"point_s": 0.02, "edge_ratio": 2, "edge_sd": 3, "depth": 5, "min_edge_deg": 0}),
]


def check_fixations(samples, screen, name, settings):
    options, method = detector_options(name, settings), new_method(name)
    expected = [
        (stretch[0][first], stretch[0][last])
        for stretch in usable_stretches(*samples, screen, options)
        for first, last in method(*stretch, options)
        if stretch[0][last] - stretch[0][first] >= options.min_duration_s - SLACK
    ]
    detector = sg.detector(name, screen, **settings)
    found = of_type(detector.push(*samples) + detector.flush(), "fixation")
    assert [(fixation.onset, fixation.offset) for fixation in found] == expected
    return len(expected)


def merged_saccades(events, screen, settings):
    """One viewer's arrows as onset, offset, x0, y0, x1, y1 and parts."""

    def arrow(a, b):
        return complex(b.x - a.x, b.y - a.y)

    chords = []
    for a, between, b in zip(events, events[1:], events[2:], strict=False):
        if between.type != "saccade":
            continue
        if (
            chords
            and chords[-1][-1] is a
            and a.duration_s < settings.max_fixation_s - 1e-9
            and abs(np.angle(arrow(a, b) / arrow(chords[-1][0], a), deg=True)) < settings.max_angle_deg
        ):
            chords[-1].append(b)
        else:
            chords.append([a, b])
    return [
        (a.offset, b.onset, a.x, a.y, b.x, b.y, len(middle) + 1)
        for a, *middle, b in chords
        if math.dist(screen.degrees(a.x, a.y), screen.degrees(b.x, b.y)) >= settings.min_length_deg
    ]


def check_merger(audience, screen, settings):
    messages = analyse(audience, settings, screen=screen)
    parts = []
    for name in audience:
        own = [message for message in messages if getattr(message, "viewer", None) == name]
        found = [(m.onset, m.offset, m.x0, m.y0, m.x1, m.y1, m.parts) for m in of_type(own, "merged_saccade")]
        assert found == merged_saccades(of_type(own, "fixation", "saccade", "blink"), screen, settings.merger)
        parts += [arrow[-1] for arrow in found]
    return parts


def frames(audience, screen, settings, fps):
    points = [[] for _ in range(int((max(t[-1] for t, _, _ in audience.values()) + 1e-9) * fps) + 1)]
    for t, x, y in audience.values():
        looking = np.isin(sg.label_samples(t, x, y, screen, settings.detector.__struct_config__.tag), (1, 4))
        numbers, usual = np.floor((t + 1e-9) * fps), intervals(t)
        for number, given in enumerate(points):
            rows, before = np.flatnonzero(numbers == number), np.flatnonzero(numbers < number)[-1:]
            if not len(rows):
                rows = before[number / fps - t[before] < 1.5 * usual[before]]
            if len(rows := rows[looking[rows]]):
                given.append((x[rows].mean(), y[rows].mean()))
    size = (screen.width_px, screen.height_px)
    for number, given in enumerate(points):
        on = np.array([p for p in given if 0 <= p[0] < size[0] and 0 <= p[1] < size[1]])
        n = len(on)
        cells = Counter(tuple(point * settings.frames.grid // size) for point in on)
        yield {
            "frame": number,
            "t": number / fps,
            "viewers": n,
            "off_stimulus": len(given) - n,
            "accepted": n / len(audience) >= settings.frames.quorum,
            "gini": 1 - sum((count / n) ** 2 for count in cells.values()) if n >= 2 else None,
            "bvcea_px2": _ellipse(on) if n >= 3 else None,
            "bvcea_deg2": _ellipse(np.array([screen.degrees(*point) for point in on])) if n >= 3 else None,
            "x": on[:, 0].mean() if n else None,
            "y": on[:, 1].mean() if n else None,
        }


def _ellipse(points):
    return 2 * math.pi * points.std(0, ddof=1).prod() * math.sqrt(1 - np.corrcoef(points.T)[0, 1] ** 2)


def check_frames(audience, screen, settings, fps):
    found = of_type(analyse(audience, settings, fps, screen), "frame")
    for frame, expected in zip(found, frames(audience, screen, settings, fps), strict=True):
        assert {name: getattr(frame, name) for name in expected} == pytest.approx(expected, abs=1e-4)
    return found
