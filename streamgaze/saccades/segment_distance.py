"""The distance between saccades: the least from an end of either one to the other."""

from math import sqrt

from streamgaze.kernels import Floats, kernel

Segment = tuple[float, float, float, float]

# Bounds that rule a pair out are loosened by this share of the coordinates, far more than they round by.
ROUNDING = 1e-13


@kernel
def segment_at(segments: Floats, row: int) -> Segment:
    return segments[row, 0], segments[row, 1], segments[row, 2], segments[row, 3]


@kernel
def point_distance(x: float, y: float, segment: Segment) -> float:
    x0, y0, x1, y1 = segment
    dx, dy = x1 - x0, y1 - y0
    if (x - x0) * dx + (y - y0) * dy <= 0:
        return sqrt((x - x0) * (x - x0) + (y - y0) * (y - y0))
    if (x - x1) * dx + (y - y1) * dy >= 0:
        return sqrt((x - x1) * (x - x1) + (y - y1) * (y - y1))
    # Unlike the distance to a projected point, this is exactly 0 for whole pixels on the segment.
    return abs((x - x0) * dy - (y - y0) * dx) / sqrt(dx * dx + dy * dy)


@kernel
def segment_distance(a: Segment, b: Segment) -> float:
    from_a = min(point_distance(a[0], a[1], b), point_distance(a[2], a[3], b))
    from_b = min(point_distance(b[0], b[1], a), point_distance(b[2], b[3], a))
    return min(from_a, from_b)
