"""One viewer's stages in a row: detector, frame points, saccade merger and quality."""

import math

from streamgaze.areas.looks import looks_of
from streamgaze.areas.visits import Visits
from streamgaze.detect.detector import Detector
from streamgaze.frames.audience import Audience
from streamgaze.frames.points import PointGatherer
from streamgaze.frames.timeline import NO_STIMULUS, Span
from streamgaze.inputs import Chunk, Join
from streamgaze.messages import Fixation, MergedSaccade, Message, Pursuit, Saccade, View
from streamgaze.pipeline.quality import REPORT_EVERY_S, WAITING, QualityMeter
from streamgaze.saccades.merger import Merger, Stop
from streamgaze.settings import Settings


class Viewer:
    def __init__(
        self, number: int, join: Join, settings: Settings, audience: Audience, visits: Visits
    ) -> None:
        self.number, self.join = number, join
        self.state = WAITING
        self.first_time = math.inf
        self.points = PointGatherer(number, join, audience.stimuli[0], audience.pending)
        # The session time before which no more samples will come.
        self.promised = -math.inf if join.quiet_until is None else join.quiet_until
        self.quality = QualityMeter(join.viewer)
        self.detector = Detector(join.screen, settings.detector, join.viewer, self.points.read, self._follow)
        self.arrows: list[tuple[MergedSaccade, float]] = []  # new ones, with their session time
        self._stimuli, self._visits = audience.stimuli, visits
        self._merger = Merger(join.viewer, join.screen, settings.merger)
        self._reported, self._origin = -math.inf, join.origin
        self._take = -2
        self.view_due = math.inf  # when what they are shown next changes
        self._linked = self._chained = False

    @property
    def watermark(self) -> float:
        return max(self.points.watermark, self.promised)

    def push(self, chunk: Chunk) -> list[Message]:
        return self.detector.step(chunk.t, chunk.x, chunk.y)

    def close(self) -> list[Message]:
        return self.detector.close()

    def add_span(self, span: Span) -> None:
        self.points.add_span(span)
        self.view_due = min(self.view_due, span.start)

    def view(self, time: float) -> View:
        """What they are shown at this session time."""
        span, screen = self.points.timeline.at(time), (self.join.screen.width_px, self.join.screen.height_px)
        self.view_due = self.points.timeline.next_start(time)
        shown = None if span.stimulus == NO_STIMULUS else self._stimuli[span.stimulus]
        size = (shown and shown.size) or screen
        rect = (span.left, span.top, size[0] / span.scale_x, size[1] / span.scale_y)
        t = span.start + self.points.origin if span.start > -math.inf else None
        playback = (span.position, span.playing, span.fps or None)
        return View(self.join.viewer, t, shown.name if shown else None, *playback, size, rect, screen)

    def video_time(self, time: float) -> float:
        """Without a timeline, it counts from the first sample."""
        span = self.points.timeline.at(time)
        start = span.start if span.start > -math.inf else self.first_time
        return span.position + (time - start if span.playing or span.start == -math.inf else 0.0)

    def report_is_due(self) -> bool:
        if self.points.watermark < self._reported + REPORT_EVERY_S or self.points.watermark == -math.inf:
            return False
        self._reported = self.points.watermark
        if self._origin != self.points.origin:  # the clock jumped, so the last view's stamp is out of date
            self._origin, self.view_due = self.points.origin, -math.inf
        return True

    def _follow(self, messages: list[Message]) -> list[Message]:
        """Add the merged saccades and the visits to areas that these events complete."""
        merged: list[MergedSaccade] = []
        for message in messages:
            if isinstance(message, Fixation):
                self.quality.add(message)
                merged += self._add_stop(message)
            elif isinstance(message, Pursuit):
                merged += self._add_stop(message)
            elif isinstance(message, Saccade):
                self._linked = True
        if self._chained and not self.detector.scanpath_open:
            self._chained = False
            merged += self._merger.cut()
        if merged:
            origin = self.points.origin
            self.arrows += [(arrow, arrow.offset - origin) for arrow in merged]
            messages += merged
        if messages and self._visits.wanted:
            messages += self._visit(messages)
        return messages

    def _visit(self, messages: list[Message]) -> list[Message]:
        timeline, origin = self.points.timeline, self.points.origin
        return [
            message
            for event in messages
            if isinstance(event, Fixation | Pursuit)
            for look in looks_of(event, timeline, origin, self.first_time, self._stimuli)
            for message in self._visits.add(look)
        ]

    def _add_stop(self, look: Fixation | Pursuit) -> list[MergedSaccade]:
        origin, timeline = self.points.origin, self.points.timeline
        first, last = timeline.at(look.onset - origin), timeline.at(look.offset - origin)
        if first.stimulus == NO_STIMULUS:
            first = last  # it was under way when the stimulus appeared
        merged = [] if self._linked and first.take == self._take else self._merger.cut()
        self._linked, self._chained, self._take = False, True, first.take
        if first.stimulus != NO_STIMULUS:
            start, end = (
                ((look.x0, look.y0), (look.x1, look.y1))
                if isinstance(look, Pursuit)
                else [(look.x, look.y)] * 2
            )
            look.stimulus = self._stimuli[first.stimulus].name
            look.stimulus_t = self.video_time(max(look.onset - origin, first.start))
            look.stimulus_x, look.stimulus_y = first.to_stimulus(look.x, look.y)
            arrival = Stop(look.onset, start, first.to_stimulus(*start))
            departure = Stop(look.offset, end, first.to_stimulus(*end))
            merged += self._merger.add(arrival, departure, look.stimulus)
        return merged
