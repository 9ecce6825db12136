"""Fixations and pursuits as they lay on a stimulus, and the parts of them that an area holds."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from streamgaze.areas.geometry import Region
from streamgaze.frames.timeline import NO_STIMULUS, Timeline
from streamgaze.messages import Fixation, Pursuit
from streamgaze.stimulus import Stimulus

STEP_S = 0.02  # where the eye or the area moves
_MAX_STEPS = 500
Point = tuple[float, float]


class Look(NamedTuple):
    """The part of a fixation or pursuit during which the playback did not change."""

    viewer: str
    id: int
    stimulus: str
    take: int
    onset: float
    offset: float
    t: float  # the video time at the onset
    playing: bool
    framed: bool
    x: float
    y: float
    scale: float  # stimulus pixels per screen pixel
    # Of a pursuit: the whole event's onset, duration and two ends.
    path: tuple[float, float, Point, Point] | None = None

    def video_time(self, stamp: float) -> float:
        return self.t + (stamp - self.onset) * self.playing

    def parts_in(self, region: Region) -> list[tuple[float, float]]:
        """The stretches of it that the region holds, on the viewer's clock."""
        onset, offset = self.onset, self.offset
        if self.playing:
            if region.start > self.t:
                onset += region.start - self.t
            offset = min(offset, self.onset + region.end - self.t)
        elif not region.start <= self.t < region.end:
            return []
        if offset <= onset:
            return []
        if not self.path:
            if not (region.left <= self.x <= region.right and region.top <= self.y <= region.bottom):
                return []
            if not region.moving:
                held = region.contains(np.array([self.x]), np.array([self.y]), region.times)[0]
                return [(onset, offset)] if held else []
        edges = np.linspace(onset, offset, min(math.ceil((offset - onset) / STEP_S - 1e-6), _MAX_STEPS) + 1)
        stamps = (edges[1:] + edges[:-1]) / 2
        x, y = np.full(len(stamps), self.x), np.full(len(stamps), self.y)
        if self.path:
            # The parabola that has the pursuit's two ends and its mean position.
            began, duration, first, last = self.path
            u = (stamps - began) / duration
            x, y = (
                a + (b - a) * u + 6 * u * (1 - u) * (mean - (a + b) / 2)
                for a, b, mean in zip(first, last, (self.x, self.y), strict=True)
            )
        inside = region.contains(x, y, self.t + (stamps - self.onset) * self.playing)
        changes = edges[np.diff(inside, prepend=False, append=False)].tolist()
        return list(zip(changes[::2], changes[1::2], strict=True))


def looks_of(
    event: Fixation | Pursuit,
    timeline: Timeline,
    origin: float,
    first_time: float,
    stimuli: Sequence[Stimulus],
) -> Iterator[Look]:
    """`first_time` stands in for the start of a stimulus that has no timeline."""
    onset, time = event.onset, event.onset - origin
    while onset < event.offset:
        span, following = timeline.at(time), timeline.next_start(time)
        offset = min(event.offset, following + origin)
        if span.stimulus != NO_STIMULUS:
            stimulus, timed = stimuli[span.stimulus], span.start > -math.inf
            playing = span.playing or not timed
            t = span.position + (time - (span.start if timed else first_time)) * playing
            if playing and stimulus.edges:
                offset = min(offset, onset + stimulus.edges[-1] - t)
            path = None
            if isinstance(event, Pursuit):
                ends = span.to_stimulus(event.x0, event.y0), span.to_stimulus(event.x1, event.y1)
                path = (event.onset, event.offset - event.onset, *ends)
            if offset > onset:
                whose, place = (event.viewer, event.id), span.to_stimulus(event.x, event.y)
                yield Look(
                    *whose,
                    stimulus.name,
                    span.take,
                    onset,
                    offset,
                    t,
                    playing,
                    span.fps > 0,
                    *place,
                    span.scale_x,
                    path,
                )
        onset, time = following + origin, following
