"""Write each viewer's timeline: when the video started for them, and where it lies on their screen."""

import math

import msgspec

from streamgaze.frames.audience import Audience
from streamgaze.frames.timeline import Span
from streamgaze.inputs import Mark
from streamgaze.pipeline.viewer import Viewer
from streamgaze.settings import Settings
from streamgaze.stimulus import Stimulus


class Director:
    def __init__(self, settings: Settings, audience: Audience) -> None:
        self._rect, self._start = settings.stimulus.rect, settings.frames.video_start
        self._audience = audience
        self._waiting: dict[str, Viewer] = {}  # for the video's start
        self._started_at: dict[str | None, float] = {}  # the start marker's stamp, by viewer or for all

    def seat(self, viewer: Viewer) -> None:
        join, stimuli = viewer.join, self._audience.stimuli
        if not join.on_stimulus:
            stimuli.append(Stimulus(f"scene of {join.viewer}", (join.screen.width_px, join.screen.height_px)))
            viewer.points.add_span(Span(-math.inf, stimulus=len(stimuli) - 1, take=1))
            return
        rect = stimuli[0].rect_on(join.screen, self._rect)
        if stimuli[0].size is None:
            stimuli[0] = msgspec.structs.replace(stimuli[0], size=(float(rect[2]), float(rect[3])))
        self._waiting[join.viewer] = viewer
        if join.video_start is not None:
            self._begin(viewer, join.video_start if stimuli[0].fps or self._start is not None else -math.inf)
        else:
            self._begin_if_marked(viewer)

    def first_sample(self, viewer: Viewer, stamp: float) -> None:
        if self._start == "first-sample" and viewer.join.viewer in self._waiting:
            self._begin(viewer, stamp - viewer.join.origin)

    def mark(self, mark: Mark) -> None:
        if self._start == f"marker:{mark.text.strip()}":
            self._started_at.setdefault(mark.viewer, mark.t)
            for viewer in list(self._waiting.values()):
                self._begin_if_marked(viewer)

    def _begin_if_marked(self, viewer: Viewer) -> None:
        stamp = self._started_at.get(viewer.join.viewer, self._started_at.get(None))
        if stamp is not None:
            self._begin(viewer, stamp - viewer.join.origin)

    def _begin(self, viewer: Viewer, time: float) -> None:
        del self._waiting[viewer.join.viewer]
        stimulus = self._audience.stimuli[0]
        # Unless it is the start of the run, it need not be the same moment for every viewer.
        personal = viewer.join.video_start is None or (viewer.join.live and time not in (0, -math.inf))
        if personal:
            self._audience.expect_revisions()
        span = Span(time, fps=stimulus.fps or 0, stimulus=0, take=1, playing=True, personal=personal)
        viewer.points.add_span(span.placed(stimulus.rect_on(viewer.join.screen, self._rect), stimulus.size))
