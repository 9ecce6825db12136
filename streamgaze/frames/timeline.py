"""One viewer's timeline: which part of which stimulus they saw when, and where it lay on their screen."""

import math
from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from streamgaze.kernels import layout
from streamgaze.settings import Rect

NO_STIMULUS = -1


class Span(NamedTuple):
    """A stretch of session time, up to the next span's start, in which the playback does not change."""

    start: float
    position: float = 0.0  # video time at the start
    left: float = 0.0
    top: float = 0.0
    scale_x: float = 1.0  # stimulus pixels per screen pixel
    scale_y: float = 1.0
    fps: float = 0.0  # 0 gives no frames
    stimulus: int = NO_STIMULUS
    take: int = 0  # goes up at each seek, so that no saccade chain crosses one
    playing: bool = False
    personal: bool = False  # other viewers may see the same frames at other times

    def placed(self, rect: Rect, size: tuple[float, float] | None) -> "Span":
        size = size or rect[2:]
        return self._replace(left=rect[0], top=rect[1], scale_x=size[0] / rect[2], scale_y=size[1] / rect[3])

    def to_stimulus(self, x: float, y: float) -> tuple[float, float]:
        return (x - self.left) * self.scale_x, (y - self.top) * self.scale_y


_SPAN = layout(
    floats="start position left top scale_x scale_y fps", ints="stimulus take", flags="playing personal"
)


class Timeline:
    def __init__(self) -> None:
        self._spans = [Span(-math.inf)]
        self._starts = [-math.inf]
        self.table = np.array(self._spans, _SPAN)  # the same, for the kernel

    def at(self, time: float) -> Span:
        return self._spans[bisect_right(self._starts, time) - 1]

    def next_start(self, time: float) -> float:
        place = bisect_right(self._starts, time)
        return self._starts[place] if place < len(self._starts) else math.inf

    def add(self, span: Span) -> int:
        place = bisect_right(self._starts, span.start)
        self._spans.insert(place, span)
        self._starts.insert(place, span.start)
        self.table = np.insert(self.table, place, span)
        return place
