"""The pipeline. `run`, `analyze` and the tests all drive this one object, so they cannot disagree."""

import math
from collections.abc import Callable, Iterable

import msgspec

from streamgaze.areas.visits import Visits
from streamgaze.errors import SourceError
from streamgaze.frames.audience import Audience
from streamgaze.inputs import (
    Announce,
    Chunk,
    Configure,
    Health,
    Input,
    Join,
    Leave,
    Mark,
    Note,
    Playback,
    SetAreas,
    Silence,
)
from streamgaze.kernels import Floats
from streamgaze.messages import Frame, Marker, Message, Notice, Reset
from streamgaze.messages import Settings as NewSettings
from streamgaze.pipeline.admission import Admission
from streamgaze.pipeline.director import Director
from streamgaze.pipeline.quality import ENDED, SILENT, TRACKING
from streamgaze.pipeline.viewer import Viewer
from streamgaze.pipeline.windows import Windows
from streamgaze.saccades.window import Snapshot
from streamgaze.settings import Settings
from streamgaze.stimulus import Stimulus

MAX_VIEWERS = 5_000


class Pipeline:
    """Takes inputs and returns messages.

    Final results do not depend on how samples are chunked, how viewers are interleaved, or how the
    inputs are divided between calls.
    """

    def __init__(self, settings: Settings, stimulus: Stimulus, midway: bool = False) -> None:
        self.settings, self.stimulus = settings, stimulus
        self.viewers: dict[str, Viewer] = {}
        self._audience = Audience(settings.frames, stimulus, midway)
        self.stimuli, self.visits = self._audience.stimuli, Visits(settings.areas)
        self._audience.atlas = self.visits.atlas
        self._admission = Admission(settings)
        self._director = Director(settings, self._audience)
        self._watching: list[Viewer] = []  # those whom frames wait for
        self._windows = Windows()
        self.reconfigured = False  # since the windows were last taken

    @property
    def stimulus_size(self) -> tuple[float, float]:
        return self._audience.stimuli[0].size or (0.0, 0.0)

    @property
    def voided(self) -> list[str]:
        """The viewers whose frames and visits the latest reset made void."""
        return self._director.voided

    def newest_gaze(self, inputs: Iterable[Input]) -> list[Message]:
        """Where each viewer who has joined looks at the end of these inputs, before any work on them."""
        return self._admission.newest_gaze(inputs, self.viewers)

    def watch_points(self, on_measured: Callable[[Frame, Floats], None]) -> None:
        """Be told the points behind each frame. It counts only once it has also come as a message."""
        self._audience.on_measured = on_measured

    def late(self, viewer: Viewer) -> int:
        return self._audience.late[viewer.number]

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
        leaving = [Leave(name) for name, viewer in self.viewers.items() if viewer.state != ENDED]
        return self.process(leaving) + self._audience.finish()

    def windows_due(self, now: bool = False) -> list[Snapshot]:
        """The saccade windows, if it is time to cluster them again. Doing so is left to the caller."""
        now, self.reconfigured = now or self.reconfigured, False
        return self._windows.due(self.viewers.values(), self.settings.clusters, now)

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
            viewer.first_time = min(viewer.first_time, float(chunk.t[0]) - viewer.join.origin)
            messages += self._director.first_sample(viewer, float(chunk.t[0]))
        if viewer.view_due < math.inf and len(chunk.t):
            reached = chunk.t.item(-1) - viewer.points.origin
            if reached >= viewer.view_due:
                messages.append(viewer.view(reached))
        messages += viewer.push(chunk)
        if viewer.arrows:
            self._windows.collect(viewer)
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
            case Leave(name, replaced):
                if replaced and self.viewers[name].join.on_stimulus:
                    self._audience.discharge(
                        self.viewers[name].detector.counts().last_t - self.viewers[name].points.origin
                    )
                return self._stop(self.viewers[name], ENDED, math.inf)
            case Mark():
                return [Marker(item.t, item.text, item.viewer), *self._director.mark(item)]
            case Playback():
                messages = self._close_frames() + self._director.play(item)
                if any(type(message) is Reset for message in messages):
                    self._windows.clear()
                    return self.visits.void(self.voided) + messages
                return messages
            case Configure(clusters):
                self.settings, self.reconfigured = (
                    msgspec.structs.replace(self.settings, clusters=clusters),
                    True,
                )
                return [NewSettings(self.settings.as_tables())]
            case SetAreas(areas):
                messages = self._close_frames() + self.visits.change(areas)
                self._audience.atlas = self.visits.atlas
                self.settings = msgspec.structs.replace(self.settings, areas=areas)
                return [*messages, NewSettings(self.settings.as_tables())]
            case Note(text, name, level):
                return [Notice(text, name, level)]
        return []

    def _join(self, join: Join) -> list[Message]:
        if join.viewer in self.viewers:
            raise SourceError(f"Two sources both have a viewer named '{join.viewer}': rename one.")
        if len(self.viewers) >= MAX_VIEWERS:
            raise SourceError(f"A session holds at most {MAX_VIEWERS:,} viewers: divide them between runs.")
        viewer = Viewer(len(self.viewers), join, self.settings, self._audience, self.visits)
        if join.cohort:
            self._audience.expect_revisions()
        elif self.viewers and next(reversed(self.viewers.values())).join.cohort:
            self._audience.rewind()
        messages = self._director.seat(viewer)
        self.viewers[join.viewer] = viewer
        if join.on_stimulus:
            self._watching.append(viewer)
            self._audience.enrol(-math.inf if join.since is None else join.since)
        return messages + self._report(viewer)

    def _stop(self, viewer: Viewer, state: str, quiet_s: float) -> list[Message]:
        if viewer.state == ENDED:
            return []
        messages = viewer.close()
        if quiet_s == math.inf:
            messages += self.visits.end([viewer.join.viewer])
        self._windows.collect(viewer)
        viewer.state = state
        viewer.promised = math.inf if quiet_s == math.inf else viewer.points.watermark + quiet_s
        # Closing frames counts late samples, which this report, perhaps the last, must include.
        return messages + self._close_frames() + self._report(viewer)

    def _report(self, viewer: Viewer) -> list[Message]:
        return [*viewer.quality.report(viewer.detector.counts(), viewer.state, self.late(viewer))]

    def _close_frames(self) -> list[Message]:
        if not self._audience.pending.count:
            return []
        return [*self._audience.close(min(viewer.watermark for viewer in self._watching))]


def _is_about(item: Input, viewers: set[str]) -> bool:
    return isinstance(item, Chunk | Health | Silence | Leave) and item.viewer in viewers
