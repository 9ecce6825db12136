"""Hand one stimulus's frames to the finder of key moments: in order, and each in its last revision."""

import math
from array import array

from streamgaze.frames.moment_finder import Finder, Point
from streamgaze.messages import Frame, Message, MomentsReset

SETTLE_S = (
    0.5  # a frame is read this far behind the newest, when viewers on their own timelines have passed it
)
_WIDTH = len(Point._fields)
_UNUSABLE = (math.nan,) * _WIDTH


class Moments:
    """Takes frames in any order and revision. If one changes after it was read, `finish` finds all afresh."""

    def __init__(self, stimulus: str, fps: float) -> None:
        self._stimulus, self._fps = stimulus, fps
        self._finder = Finder(stimulus, fps)
        self._unread: dict[int, Point | None] = {}
        self._kept: dict[int, array[float]] = {}  # by thousand frames
        self._read = -1
        self._stale = False
        self._whole = True  # every frame was kept

    def add(self, frame: Frame, revisable: bool) -> list[Message]:
        point = None
        if frame.accepted and frame.gini is not None and frame.bvcea_px2 is not None:
            chance = math.nan if frame.gini_chance is None else frame.gini_chance
            point = Point(
                frame.frame,
                frame.t,
                frame.gini,
                frame.bvcea_px2,
                chance,
                frame.viewers,
                frame.x or 0,
                frame.y or 0,
            )
        if revisable:
            page, place = divmod(frame.frame, 1000)
            if page not in self._kept:
                self._kept[page] = array("d", _UNUSABLE) * 1000
            self._kept[page][place * _WIDTH : (place + 1) * _WIDTH] = array("d", point or _UNUSABLE)
        self._whole &= revisable
        if frame.frame <= self._read:
            self._stale = True
            return []
        self._unread[frame.frame] = point
        return self._read_up_to(frame.frame - SETTLE_S * self._fps)

    def finish(self) -> list[Message]:
        messages = self._read_up_to(math.inf)
        if self._stale and self._whole:
            self._finder, self._stale = Finder(self._stimulus, self._fps), False
            messages = [MomentsReset(self._stimulus)]
            for _, page in sorted(self._kept.items()):
                for start in range(0, len(page), _WIDTH):
                    if not math.isnan(page[start]):
                        messages += self._finder.add(Point(*page[start : start + _WIDTH]))
        return messages + self._finder.finish()

    def _read_up_to(self, last: float) -> list[Message]:
        messages = []
        while self._unread and (number := min(self._unread)) <= last:
            self._read = number
            if point := self._unread.pop(number):
                messages += self._finder.add(point)
        return messages
