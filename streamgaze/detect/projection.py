"""Projection clustering (Urruty et al. 2007): dense stretches of the x and y histograms, combined."""

import math

import numpy as np

from streamgaze.detect import classifier
from streamgaze.detect.classifier import Classifier, first_undecided
from streamgaze.detect.options import ProjectionOptions
from streamgaze.detect.samples import SLACK_S
from streamgaze.detect.windows import NOISE, WINDOW_FLOATS, WINDOW_INTS, find_window, slice_by_time
from streamgaze.kernels import Floats, Ints, Record, Records, inlined, kernel, layout, state, streaming_kernel

_STATE = layout(
    floats=WINDOW_FLOATS + "bin bin_dwell density expansion",
    ints=WINDOW_INTS,
    flags=classifier.GROWTH_FLAGS,
)
_CELL = layout(floats="left right top bottom density", ints="column row count")


def create(options: ProjectionOptions) -> Classifier:
    return Classifier(
        _label,
        state(
            _STATE,
            bin=options.bin_deg,
            bin_dwell=options.bin_dwell_s,
            density=options.density_s_deg2,
            expansion=options.expansion,
            slice_gap=options.slice_gap_s + SLACK_S,
            min_duration=options.min_duration_s,
        ),
    )


@kernel
def _label(ring: Records, work: Floats, states: Records, settled: int) -> tuple[int, int]:
    s = states[0]
    mask = len(ring) - 1
    while find_window(ring, s, settled):
        size = s.head - s.tail
        h, v = np.empty(size), np.empty(size)
        for k in range(size):
            h[k], v[k] = ring[(s.tail + k) & mask].h, ring[(s.tail + k) & mask].v
        slice_by_time(ring, s, cluster_window(h, v, ring[s.next & mask].interval, s))
    final = first_undecided(s)
    return final, min(final, s.tail)


@kernel
def cluster_window(h: Floats, v: Floats, interval: float, s: Record) -> Ints:
    """The cluster of each point, or NOISE. Each point stands for `interval` seconds of gaze."""
    columns = _dense_stretches(h, s.bin, s.bin_dwell / interval)
    rows = _dense_stretches(v, s.bin, s.bin_dwell / interval)
    clusters, cells = np.empty(len(h), np.int64), np.empty(len(h), _CELL)
    found = _combine(h, v, columns, rows, clusters, cells)
    for cell in cells[:found]:
        area = max(cell.right - cell.left, s.bin) * max(cell.bottom - cell.top, s.bin)
        dwell = cell.count * interval
        # A cell that gaze only crossed may lie in two dense stretches that other fixations made.
        dense = cell.count > 1 and dwell >= 2 * s.bin_dwell and dwell / area >= s.density
        cell.density = dwell / area if dense else 0.0
    loose, waiting = np.empty(len(h), np.int64), 0
    for k in range(len(h)):
        if clusters[k] == NOISE or cells[clusters[k]].density == 0:
            clusters[k] = NOISE
            loose[waiting] = k
            waiting += 1
    _expand(h, v, loose[:waiting], clusters, cells[:found], s.expansion)
    return clusters


@kernel
def _dense_stretches(positions: Floats, width: float, least: float) -> Ints:
    """Number the runs of histogram bins that hold at least `least` points, and give each point's run."""
    bins = np.empty(len(positions), np.int64)
    lowest, highest = 1 << 62, -(1 << 62)
    for k in range(len(positions)):
        bins[k] = math.floor(positions[k] / width)
        lowest, highest = min(lowest, bins[k]), max(highest, bins[k])
    histogram = np.zeros(highest - lowest + 1, np.int64)
    for k in range(len(bins)):
        histogram[bins[k] - lowest] += 1
    stretch = 0
    for k in range(len(histogram)):
        dense = histogram[k] > 0 and histogram[k] >= least - 1e-3
        stretch += not dense
        histogram[k] = stretch if dense else NOISE
    for k in range(len(bins)):
        bins[k] = histogram[bins[k] - lowest]
    return bins


@streaming_kernel
def _combine(h: Floats, v: Floats, columns: Ints, rows: Ints, clusters: Ints, cells: Records) -> int:
    """Put each point in the cell where its two stretches cross. Returns the number of cells."""
    found = current = 0
    for k in range(len(h)):
        clusters[k] = NOISE
        if columns[k] == NOISE or rows[k] == NOISE:
            continue
        if found == 0 or cells[current].column != columns[k] or cells[current].row != rows[k]:
            current = 0
            while current < found and (cells[current].column != columns[k] or cells[current].row != rows[k]):
                current += 1
        cell = cells[current]
        if current == found:
            found += 1
            cell.column, cell.row, cell.count = columns[k], rows[k], 0
            cell.left, cell.right, cell.top, cell.bottom = h[k], h[k], v[k], v[k]
        _include(cell, h[k], v[k])
        clusters[k] = current
    return found


@streaming_kernel
def _expand(h: Floats, v: Floats, loose: Ints, clusters: Ints, cells: Records, share: float) -> None:
    """Widen each box by a share of its size and take the loose points in it, the densest cluster first."""
    while True:
        densest = 0
        for other in range(len(cells)):
            if cells[other].density > cells[densest].density:
                densest = other
        if len(cells) == 0 or cells[densest].density == 0:
            return
        cell = cells[densest]
        cell.density = 0.0
        across, down = share * (cell.right - cell.left), share * (cell.bottom - cell.top)
        while True:
            left, right, top, bottom = (
                cell.left - across,
                cell.right + across,
                cell.top - down,
                cell.bottom + down,
            )
            before = cell.count
            for k in loose:
                if clusters[k] == NOISE and left <= h[k] <= right and top <= v[k] <= bottom:
                    clusters[k] = densest
                    _include(cell, h[k], v[k])
            # Going on for a few points would let a box creep along a saccade.
            if cell.count - before <= 0.1 * before:
                break


@inlined
def _include(cell: Record, h: float, v: float) -> None:
    cell.count += 1
    cell.left, cell.right = min(cell.left, h), max(cell.right, h)
    cell.top, cell.bottom = min(cell.top, v), max(cell.bottom, v)
