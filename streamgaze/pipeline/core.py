"""The pipeline. `run`, `analyze` and the tests all drive this one object, so they cannot disagree."""

import math
from collections import defaultdict
from collections.abc import Iterable

from streamgaze.errors import SourceError
from streamgaze.frames.audience import Audience
from streamgaze.inputs import Announce, Chunk, Health, Input, Join, Leave, Mark, Note, Silence
from streamgaze.messages import Marker, Message, Notice
from streamgaze.pipeline.admission import Admission
from streamgaze.pipeline.director import Director
from streamgaze.pipeline.quality import ENDED, SILENT, TRACKING
from streamgaze.pipeline.viewer import Viewer
from streamgaze.saccades.window import SaccadeWindow, Snapshot
from streamgaze.settings import Settings
from streamgaze.stimulus import Stimulus

MAX_VIEWERS = 5_000


class Pipeline:
    """Takes inputs and returns messages.

    Final results do not depend on how samples are chunked, how viewers are interleaved, or how the
    inputs are divided between calls.
    """

    def __init__(self, settings: Settings, stimulus: Stimulus) -> None:
        self.settings, self.stimulus = settings, stimulus
        self.viewers: dict[str, Viewer] = {}
        self._audience = Audience(settings.frames, stimulus)
        self._admission = Admission(settings, stimulus)
        self._director = Director(settings, self._audience)
        self._watching: list[Viewer] = []  # those whom frames wait for
        self._windows: defaultdict[str, SaccadeWindow] = defaultdict(SaccadeWindow)
        self._clustered = -math.inf

    @property
    def stimulus_size(self) -> tuple[float, float]:
        return self._audience.stimuli[0].size or (0.0, 0.0)

    def newest_gaze(self, inputs: Iterable[Input]) -> list[Message]:
        """Where each viewer who has joined looks at the end of these inputs, before any work on them."""
        return self._admission.newest_gaze(inputs, self.viewers)

    def process(self, inputs: Iterable[Input]) -> list[Message]:
        messages: list[Message] = []
        for item in inputs:
            if self._admission.refused and _is_about(item, self._admission.refused):
                continue
            if type(item) is Chunk:
                self._chunk(self._admission.in_pixels(item), messages)
            else:
                messages += self._other(item)
        return messages + self._close_frames()

    def finish(self) -> list[Message]:
        """End every viewer's data, and close what is open."""
        return self.process([Leave(name) for name, viewer in self.viewers.items() if viewer.state != ENDED])

    def windows_due(self, now: bool = False) -> list[Snapshot]:
        """The saccade windows, if it is time to cluster them again. Doing so is left to the caller."""
        settings = self.settings.clusters
        started = [viewer for viewer in self.viewers.values() if viewer.points.watermark > -math.inf]
        if not started:
            return []
        # The slowest sets the time, or one clock that jumped ahead would push everyone else out of the window.
        time = min(
            (viewer.points.watermark for viewer in started if viewer.state == TRACKING),
            default=max(viewer.points.watermark for viewer in started),
        )
        if not now:
            time = math.floor(time / settings.every_s) * settings.every_s
            if time <= self._clustered:
                return []
        self._clustered = time
        names = list(self.viewers)
        return [
            Snapshot(time, stimulus, window.since(time - settings.window_s), names, settings)
            for stimulus, window in self._windows.items()
        ]

    def _chunk(self, chunk: Chunk, messages: list[Message]) -> None:
        viewer = self.viewers[chunk.viewer]
        if viewer.state != TRACKING:
            if not len(chunk.t):
                return
            # Waiting for them again lowers the watermark, so first close what it has reached.
            messages += self._close_frames()
            viewer.state = TRACKING
            if viewer.promised == math.inf:
                viewer.promised = -math.inf
            self._director.first_sample(viewer, float(chunk.t[0]))
        messages += viewer.push(chunk)
        if viewer.arrows:
            self._collect_arrows(viewer)
        if viewer.report_is_due():
            messages += self._report(viewer)

    def _other(self, item: Input) -> list[Message]:
        match item:
            case Join():
                return self._close_frames() + self._join(item)
            case Announce():
                return [message for step in self._admission.admit(item) for message in self._other(step)]
            case Health(name, lag_s, offset_s, missing):
                self.viewers[name].quality.link = (lag_s, offset_s, missing)
            case Silence(name, None):
                return self._stop(self.viewers[name], SILENT, math.inf)
            case Silence(name, float(seconds)) if seconds > self.settings.detector.max_blink_s + 1e-3:
                return self._stop(self.viewers[name], SILENT, seconds - 1e-3)
            case Leave(name):
                return self._stop(self.viewers[name], ENDED, math.inf)
            case Mark():
                self._director.mark(item)
                return [Marker(item.t, item.text, item.viewer)]
            case Note(text, name, level):
                return [Notice(text, name, level)]
        return []

    def _join(self, join: Join) -> list[Message]:
        if join.viewer in self.viewers:
            raise SourceError(f"Two sources both have a viewer named '{join.viewer}': rename one.")
        if len(self.viewers) >= MAX_VIEWERS:
            raise SourceError(f"A session holds at most {MAX_VIEWERS:,} viewers: divide them between runs.")
        viewer = Viewer(len(self.viewers), join, self.settings, self._audience)
        self._director.seat(viewer)
        self.viewers[join.viewer] = viewer
        if join.on_stimulus:
            self._watching.append(viewer)
            self._audience.enrol(-math.inf if join.since is None else join.since)
        return self._report(viewer)

    def _stop(self, viewer: Viewer, state: str, quiet_s: float) -> list[Message]:
        if viewer.state == ENDED:
            return []
        messages = viewer.close()
        self._collect_arrows(viewer)
        viewer.state = state
        viewer.promised = math.inf if quiet_s == math.inf else viewer.points.watermark + quiet_s
        # Closing frames counts late samples, which this report, perhaps the last, must include.
        return messages + self._close_frames() + self._report(viewer)

    def _collect_arrows(self, viewer: Viewer) -> None:
        for arrow, time in viewer.arrows:
            self._windows[arrow.stimulus].add(arrow, time, viewer.number)
        viewer.arrows.clear()

    def _report(self, viewer: Viewer) -> list[Message]:
        return [
            *viewer.quality.report(viewer.detector.counts(), viewer.state, self._audience.late[viewer.number])
        ]

    def _close_frames(self) -> list[Message]:
        if not self._audience.pending.count:
            return []
        return [*self._audience.close(min(viewer.watermark for viewer in self._watching))]


def _is_about(item: Input, viewers: set[str]) -> bool:
    return isinstance(item, Chunk | Health | Silence | Leave) and item.viewer in viewers
