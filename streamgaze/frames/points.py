"""One viewer's point in each video frame: the mean of the measured positions at which they were looking."""

import math

import numpy as np

from streamgaze.detect.samples import END, FIXATION, MEASURED, PURSUIT
from streamgaze.frames.timeline import NO_STIMULUS, Span, Timeline
from streamgaze.inputs import Join
from streamgaze.kernels import Floats, Record, Records, inlined, layout, state, streaming_kernel
from streamgaze.stimulus import Stimulus

# The columns of a point. DUE is the session time at which the frame ends. X and Y are NaN if the viewer gave
# no point. KIND is a sum of TRAILING and PERSONAL. The last four are the viewer's geometry.
DUE, STIMULUS, FRAME, VIEWER, X, Y, SAMPLES, KIND, CENTRE_X, CENTRE_Y, DISTANCE_X, DISTANCE_Y = range(12)
COLUMNS = 12
TRAILING = 1  # a stand-in after the data's end
PERSONAL = 2  # from a timeline of the viewer's own

# Points from personal timelines are taken in at this step, or each viewer would cause a revision.
REVISION_STEP_S = 0.1

STAND_IN_INTERVALS = 1.5
_EDGE_SLACK_S = 1e-9  # a stamp on a frame's edge belongs to the new frame, however it was rounded
_MAX_STEP_POINTS = 2100  # the most frames that one step between samples can pass

_STATE = layout(
    floats="viewer origin centre_x centre_y distance_x distance_y "
    "time began until sum_x sum_y last_x last_y last_interval",
    ints="span frame stimulus samples looked",
    flags="live running showing",
)


class PendingPoints:
    """The points of all viewers whose frames have not closed yet."""

    def __init__(self) -> None:
        self.rows = np.empty((2 * _MAX_STEP_POINTS, COLUMNS))
        self.count = 0

    def take(self, watermark: float) -> Floats:
        waiting = self.rows[: self.count]
        ready = waiting[:, DUE] <= watermark
        taken = waiting[ready]
        if len(taken):
            self.count -= len(taken)
            self.rows[: self.count] = waiting[~ready]
        return taken


class PointGatherer:
    """Reads a viewer's labelled samples, and keeps their watermark: the session time up to which it has."""

    def __init__(self, number: int, join: Join, stimulus: Stimulus, pending: PendingPoints) -> None:
        screen = join.screen
        self.watermark = -math.inf
        self.timeline = Timeline()
        self._pending = pending
        self._edges = np.array(stimulus.edges, np.float64)
        across, down = screen.distance_px
        self._state = state(
            _STATE,
            viewer=number,
            origin=join.origin,
            live=join.live,
            centre_x=screen.width_px / 2,
            centre_y=screen.height_px / 2,
            distance_x=across,
            distance_y=down,
            time=-math.inf,
            frame=-1,
        )
        self._origin = self._state["origin"]

    @property
    def origin(self) -> float:
        """What to take from a stamp to get session time. It moves when the viewer's clock jumps back."""
        return float(self._origin[0])

    def add_span(self, span: Span) -> None:
        """End the open frame at the span's start or, if later samples are already read, at once."""
        s = self._state[0]
        if self.timeline.add(span) <= s["span"]:
            s["span"] += 1
        else:
            s["until"] = min(s["until"], max(span.start, s["time"]))

    def read(self, ring: Records, first: int, stop: int) -> None:
        pending = self._pending
        while True:
            first, pending.count, self.watermark = _gather(
                ring, first, stop, self._state, self.timeline.table, self._edges, pending.rows, pending.count
            )
            if first == stop:
                return
            pending.rows = np.concatenate([pending.rows, np.empty_like(pending.rows)])


@streaming_kernel
def _gather(
    ring: Records,
    first: int,
    stop: int,
    states: Records,
    spans: Records,
    edges: Floats,
    out: Floats,
    count: int,
) -> tuple[int, int, float]:
    s = states[0]
    for now in range(first, stop):
        row = ring[now & (len(ring) - 1)]
        time = row.t - s.origin
        if row.kind == END or not s.running or time + _EDGE_SLACK_S >= s.until:
            if count + _MAX_STEP_POINTS > len(out):
                return now, count, s.time
            if row.kind == END:
                count = _finish(s, spans, edges, out, count)
                continue
            if row.index < 0:
                continue
            if not s.running:
                if time < s.time and not s.live:
                    # The clock jumped back. The video went on, so carry on from where the old clock stopped.
                    s.origin = row.t - (s.time + row.interval)
                    time = s.time + row.interval
                s.running = True
                _open(s, spans, edges, time, _frame_at(s, spans, edges, time))
            while time + _EDGE_SLACK_S >= s.until:
                count = _advance(s, spans, edges, out, count, False)
        if row.index < 0:
            continue
        s.time, s.last_interval = time, row.interval
        looking = row.kind == MEASURED and (row.label == FIXATION or row.label == PURSUIT)
        s.last_x, s.last_y = (row.x, row.y) if looking else (math.nan, math.nan)
        if s.showing:
            s.samples += 1
            if looking:
                s.looked += 1
                s.sum_x += row.x
                s.sum_y += row.y
    return stop, count, s.time


@streaming_kernel
def _frame_at(s: Record, spans: Records, edges: Floats, time: float) -> int:
    """Move to the span that holds `time`, and give the frame shown then, or -1."""
    while s.span + 1 < len(spans) and spans[s.span + 1].start <= time + _EDGE_SLACK_S:
        s.span += 1
    span = spans[s.span]
    if not (span.playing and span.fps and span.stimulus != NO_STIMULUS):
        return -1
    position = span.position + (time - span.start) + _EDGE_SLACK_S
    if len(edges) == 0 or span.stimulus != 0:
        return int(np.floor(position * span.fps))
    low, high = 0, len(edges)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if edges[middle] <= position else (low, middle)
    return low


@streaming_kernel
def _open(s: Record, spans: Records, edges: Floats, time: float, frame: int) -> None:
    span = spans[s.span]
    stamped = len(edges) > 0 and span.stimulus == 0
    s.showing = frame >= 0 and not (stamped and frame >= len(edges) - 1)
    s.began, s.until = time, spans[s.span + 1].start if s.span + 1 < len(spans) else math.inf
    if not s.showing:
        return
    end = edges[frame + 1] if stamped else (frame + 1) / span.fps
    s.until = min(s.until, span.start + (end - span.position))
    if frame != s.frame or span.stimulus != s.stimulus:
        s.frame, s.stimulus = frame, span.stimulus
        s.sum_x, s.sum_y, s.samples, s.looked = 0.0, 0.0, 0, 0


@streaming_kernel
def _advance(s: Record, spans: Records, edges: Floats, out: Floats, count: int, trailing: bool) -> int:
    """Give the point of the frame that ends now, and open what follows it."""
    if s.showing:
        _point(s, spans[s.span], out[count], trailing)
        count += 1
    same_span = s.span + 1 == len(spans) or s.until + _EDGE_SLACK_S < spans[s.span + 1].start
    _open(s, spans, edges, s.until, s.frame + 1 if same_span else _frame_at(s, spans, edges, s.until))
    return count


@streaming_kernel
def _finish(s: Record, spans: Records, edges: Floats, out: Floats, count: int) -> int:
    """Give the last frame's point, and those of the frames in which the last sample still stands in."""
    trailing = False
    while s.running and s.showing and _is_recent(s, s.until):
        count = _advance(s, spans, edges, out, count, trailing)
        trailing = True
    if s.running and s.showing:
        _point(s, spans[s.span], out[count], trailing)
        count += 1
    s.running = False
    return count


@inlined
def _is_recent(s: Record, time: float) -> bool:
    return bool(time - s.time < STAND_IN_INTERVALS * s.last_interval)


@streaming_kernel
def _point(s: Record, span: Record, point: Floats, trailing: bool) -> None:
    x, y = math.nan, math.nan
    if s.looked:
        x, y = s.sum_x / s.looked, s.sum_y / s.looked
    elif s.samples == 0 and _is_recent(s, s.began):
        x, y = s.last_x, s.last_y
    point[DUE], point[STIMULUS], point[FRAME], point[VIEWER] = s.until, s.stimulus, s.frame, s.viewer
    if span.personal:
        point[DUE] = np.ceil(s.until / REVISION_STEP_S) * REVISION_STEP_S
    point[X], point[Y] = (x - span.left) * span.scale_x, (y - span.top) * span.scale_y
    point[SAMPLES], point[KIND] = s.samples, PERSONAL * span.personal + TRAILING * trailing
    point[CENTRE_X], point[DISTANCE_X] = (s.centre_x - span.left) * span.scale_x, s.distance_x * span.scale_x
    point[CENTRE_Y], point[DISTANCE_Y] = (s.centre_y - span.top) * span.scale_y, s.distance_y * span.scale_y
