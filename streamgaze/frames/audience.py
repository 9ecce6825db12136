"""Close frames as the watermark passes them, and measure the audience's points in each."""

import math
from bisect import bisect_left, bisect_right, insort
from collections import Counter
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from streamgaze.areas.geometry import Atlas
from streamgaze.frames import points as p
from streamgaze.frames.chance import Chance
from streamgaze.frames.dispersion import ellipse_area, grid_gini, moments
from streamgaze.frames.history import FrameHistory
from streamgaze.frames.moments import Moments
from streamgaze.frames.points import PendingPoints
from streamgaze.kernels import Floats, kernel
from streamgaze.messages import AreaShare, Frame, Message
from streamgaze.settings import FrameSettings
from streamgaze.stimulus import Stimulus

MAX_EMPTY_S = 60.0  # a longer stretch without anyone's samples gets no frames
_UNKNOWN = 1 << 60
_NOBODY = np.empty((0, p.COLUMNS))


class Audience:
    def __init__(self, settings: FrameSettings, stimulus: Stimulus, midway: bool = False) -> None:
        self.pending = PendingPoints()
        self.late: Counter[int] = Counter()  # samples that came after their frame had closed, by viewer
        self.stimuli = [stimulus]  # spans and points refer to them by their place here
        self.on_measured: Callable[[Frame, Floats], None] | None = None
        self.atlas = Atlas(())
        self._shares: dict[tuple[str, int, int], AreaShare] = {}  # of the frames that have yet to go out
        self._settings = settings
        self._history: FrameHistory | None = None
        self._enrolled_since: list[float] = []
        self._enrolled_until: list[float] = []
        self._closed = self._next_due = -math.inf
        self._known = 0
        self._next_frame = _UNKNOWN if midway else 0
        self._unkept = 0  # frames before this one went out before there was a history
        self._withdrawn: list[int] = []
        self._held: list[Frame] = []
        self._chance: dict[int, Chance] = {}
        self._moments: dict[str, Moments] = {}

    def enrol(self, since: float) -> None:
        insort(self._enrolled_since, since)

    def discharge(self, until: float) -> None:
        insort(self._enrolled_until, until)

    def expect_revisions(self) -> None:
        """Keep the points of the frames that close from now on."""
        if not self._history:
            self._history, self._unkept = FrameHistory(), self._next_frame % _UNKNOWN

    def rewind(self) -> None:
        """Let session time start again, for viewers who watch after all those so far."""
        self._closed, self._next_frame, self._held = -math.inf, _UNKNOWN, []

    def withdraw(self, viewers: list[int]) -> list[Message]:
        """Take back these viewers' points from the shared timeline, and give the frames that others have."""
        self._withdrawn += viewers
        self._next_frame, self._unkept, self._held = _UNKNOWN, 0, []
        kept = self._history.frames() if self._history else []
        enrolled = len(self._enrolled_since) - len(viewers)
        self._moments.clear()
        if not kept:
            self._chance.clear()
        return self._with_moments(
            [f for key in kept if (f := self._measure(*key, _NOBODY, enrolled)).viewers]
        )

    def _standing(self, rows: Floats) -> Floats:
        if not self._withdrawn:
            return rows
        kept: Floats = rows[(rows[:, p.KIND] >= p.PERSONAL) | ~np.isin(rows[:, p.VIEWER], self._withdrawn)]
        return kept

    def close(self, watermark: float) -> list[Message]:
        """The frames that end by `watermark`, in order, and the key moments that they complete."""
        pending = self.pending
        if pending.count > self._known:
            self._next_due = min(self._next_due, pending.rows[self._known : pending.count, p.DUE].min())
            self._known = pending.count
        if watermark < self._next_due:
            return []
        rows = self._standing(pending.take(watermark))
        self._known = pending.count
        self._next_due = pending.rows[: pending.count, p.DUE].min(initial=math.inf)
        on_time = rows[:, p.DUE] > self._closed
        for viewer, samples in rows[~on_time][:, [p.VIEWER, p.SAMPLES]].tolist():
            self.late[int(viewer)] += int(samples)
        frames = []
        for points in _by_frame(rows[on_time]):
            self._closed = points[0, p.DUE]
            frames += self._in_sequence(points)
        return self._with_moments(frames)

    def finish(self) -> list[Message]:
        return [message for moments in self._moments.values() for message in moments.finish()]

    def _with_moments(self, frames: list[Frame]) -> list[Message]:
        messages: list[Message] = [*frames]
        for frame in frames:
            if self._shares and (
                share := self._shares.pop((frame.stimulus, frame.frame, frame.revision), None)
            ):
                messages.append(share)
            if frame.stimulus not in self._moments:
                fps = next(stimulus.fps for stimulus in self.stimuli if stimulus.name == frame.stimulus)
                self._moments[frame.stimulus] = Moments(frame.stimulus, fps or 0.0)
            messages += self._moments[frame.stimulus].add(frame, revisable=self._history is not None)
        return messages

    def _in_sequence(self, points: Floats) -> list[Frame]:
        """A frame, after any that nobody had a sample in."""
        shown, number = int(points[0, p.STIMULUS]), int(points[0, p.FRAME])
        enrolled = bisect_right(self._enrolled_since, self._closed) - bisect_left(
            self._enrolled_until, self._closed
        )
        enrolled = max(enrolled, len(points))  # the frame in which one of them is replaced
        kinds = set(points[:, p.KIND].tolist())
        if max(kinds) < p.PERSONAL:
            if number - self._next_frame <= MAX_EMPTY_S * (self.stimuli[0].fps or 0):
                self._held += [
                    self._measure(0, k, _NOBODY, enrolled) for k in range(self._next_frame, number)
                ]
            self._next_frame = number + 1
        self._held.append(self._measure(shown, number, points, enrolled))
        if kinds <= {p.TRAILING, p.TRAILING + p.PERSONAL}:
            return []  # stand-ins alone do not carry the frames past the data's end
        frames, self._held = self._held, []
        return frames

    def _measure(self, shown: int, number: int, points: Floats, enrolled: int) -> Frame:
        stimulus, revision = self.stimuli[shown], 0
        if shown not in self._chance:
            self._chance[shown] = Chance(self._settings, stimulus)
        chance = self._chance[shown]
        # Sorted by place, so that no sum depends on the order in which viewers joined.
        points = _by_place(points)
        chance.add(number, points)
        if self._history:
            revision, points = self._history.revise(
                shown, number, points, int(not shown and number < self._unkept)
            )
            points = _by_place(self._standing(points))
        settings = self._settings
        count, off, gini, px, deg = _spread(points, *(stimulus.size or (0.0, 0.0)), *settings.grid)
        x, y, variance_x, variance_y, covariance = px
        has_ellipse = count >= 3
        gini_chance, bvcea_chance = chance.expected(count)
        frame = Frame(
            stimulus=stimulus.name,
            frame=number,
            revision=revision,
            t=stimulus.frame_time(number),
            viewers=count,
            enrolled=enrolled,
            off_stimulus=off,
            accepted=count > 0 and count >= settings.quorum * enrolled - 1e-9,
            gini=gini if count >= 2 else None,
            bvcea_px2=ellipse_area(*px[2:], settings.bvcea_k) if has_ellipse else None,
            bvcea_deg2=ellipse_area(*deg[2:], settings.bvcea_k) if has_ellipse else None,
            x=x if count else None,
            y=y if count else None,
            sd_x_px=math.sqrt(variance_x) if has_ellipse else None,
            sd_y_px=math.sqrt(variance_y) if has_ellipse else None,
            covariance_px2=covariance if has_ellipse else None,
            gini_chance=gini_chance,
            bvcea_chance_px2=bvcea_chance,
        )
        if self.atlas.regions and (
            counts := self.atlas.counts(frame.stimulus, frame.t, points[:, p.X], points[:, p.Y])
        ):
            share = AreaShare.of(frame.stimulus, number, frame.t, count + off, counts)
            self._shares[frame.stimulus, number, revision] = share
        if self.on_measured:
            self.on_measured(frame, points)
        return frame


def _by_place(points: Floats) -> Floats:
    return points[np.lexsort((points[:, p.Y], points[:, p.X]))]


def _by_frame(rows: Floats) -> list[Floats]:
    """The points that each frame gets at each time: one per viewer, their last."""
    if not len(rows):
        return []
    keys = [p.DUE, p.STIMULUS, p.FRAME, p.VIEWER]
    rows = rows[np.lexsort(rows[:, keys[::-1]].T)]
    changes = rows[1:, keys] != rows[:-1, keys]
    last = np.append(changes.any(axis=1), True)
    ends_frame = np.append(changes[:, :3].any(axis=1), True)
    rows, edges = rows[last], [0, *(np.flatnonzero(ends_frame[last]) + 1).tolist()]
    return [rows[start:stop] for start, stop in pairwise(edges)]


_Moments = tuple[float, float, float, float, float]


@kernel
def _spread(
    points: Floats, width: float, height: float, columns: int, rows: int
) -> tuple[int, int, float, _Moments, _Moments]:
    """The counts on and off the stimulus, the Gini index, and the moments in pixels and in degrees."""
    x, y = np.empty(len(points)), np.empty(len(points))
    count = off = 0
    centre_x = centre_y = distance_x = distance_y = 0.0
    for point in points:
        if 0 <= point[p.X] < width and 0 <= point[p.Y] < height:
            x[count], y[count] = point[p.X], point[p.Y]
            count += 1
            centre_x, distance_x = centre_x + point[p.CENTRE_X], distance_x + point[p.DISTANCE_X]
            centre_y, distance_y = centre_y + point[p.CENTRE_Y], distance_y + point[p.DISTANCE_Y]
        elif not math.isnan(point[p.X]):
            off += 1
    x, y = x[:count], y[:count]
    gini, in_pixels = grid_gini(x, y, width, height, columns, rows), moments(x, y)
    # One geometry for all, their mean, or viewers on different screens would seem to disagree.
    for k in range(count):
        x[k] = math.degrees(math.atan((x[k] * count - centre_x) / distance_x))
        y[k] = math.degrees(math.atan((y[k] * count - centre_y) / distance_y))
    return count, off, gini, in_pixels, moments(x, y)
