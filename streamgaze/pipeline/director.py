"""Write each viewer's timeline: what they were shown when, and where it lay on their screen."""

import math
from typing import NamedTuple

import msgspec

from streamgaze.errors import SettingsError
from streamgaze.frames.audience import Audience
from streamgaze.frames.timeline import NO_STIMULUS, Span
from streamgaze.inputs import Mark, Playback
from streamgaze.messages import Message, Notice, Reset
from streamgaze.pipeline.quality import ENDED
from streamgaze.pipeline.viewer import Viewer
from streamgaze.settings import Rect, Settings
from streamgaze.stimulus import SCREEN, Stimulus

MAX_STIMULI = 100_000
SEEK_ABOVE_S = 0.25  # a player's report that is further from where it should be breaks saccade chains


class _Showing(NamedTuple):
    """A player's state from the session time `start` on."""

    start: float = -math.inf
    position: float = 0.0
    playing: bool = False
    stimulus: int = NO_STIMULUS
    take: int = 1
    rect: Rect | str | None = None
    picture: Rect | None = None


class Director:
    def __init__(self, settings: Settings, audience: Audience) -> None:
        self._settings, self._start = settings, settings.frames.video_start
        kind, _, text = str(self._start).partition(":")
        self._start_marker = text.strip() if kind == "marker" else None
        self._audience = audience
        self._seated: dict[str, Viewer] = {}
        self._showing: dict[str | None, _Showing] = {}  # by viewer and, under None, for those yet to come
        self._started_at: dict[str | None, float] = {}  # the start marker's stamp, by viewer or for all
        self._driven: set[float] = set()  # the origins of the sessions in which a player has started
        self.voided: list[str] = []  # the viewers of the session that a player took over last
        self._numbers = {audience.stimuli[0].name: 0}
        self._unplaced: set[str] = set()

    def seat(self, viewer: Viewer) -> list[Message]:
        join, stimuli = viewer.join, self._audience.stimuli
        if not join.on_stimulus:
            stimuli.append(Stimulus(f"scene of {join.viewer}", (join.screen.width_px, join.screen.height_px)))
            viewer.add_span(Span(-math.inf, stimulus=len(stimuli) - 1, take=1))
            return []
        if not join.live:
            stimuli[0].rect_on(join.screen, self._settings.stimulus.rect)  # no player will say where it lies
        self._seated[join.viewer] = viewer
        if showing := self._showing.get(join.viewer, self._showing.get(None)):
            return self._show(viewer, showing)
        if join.video_start is None:
            return self._begin_if_marked(viewer)
        if self._start is None and join.origin in self._driven:
            return []
        return self._begin(
            viewer, join.video_start if stimuli[0].fps or self._start is not None else -math.inf
        )

    def first_sample(self, viewer: Viewer, stamp: float) -> list[Message]:
        if self._start == "first-sample" and self._is_waiting(viewer):
            return self._begin(viewer, stamp - viewer.join.origin)
        return []

    def mark(self, mark: Mark) -> list[Message]:
        if mark.text.strip() != self._start_marker:
            return []
        self._started_at.setdefault(mark.viewer, mark.t)
        return [m for v in self._seated.values() if self._is_waiting(v) for m in self._begin_if_marked(v)]

    def play(self, change: Playback) -> list[Message]:
        if len(self._numbers) >= MAX_STIMULI and change.stimulus not in (None, *self._numbers):
            return [Notice(f"A session holds at most {MAX_STIMULI:,} stimuli.", change.viewer, "error")]
        session = [v for v in self._seated.values() if v.join.origin == change.origin and v.state != ENDED]
        messages = self._take_over(change.origin, session) if change.action in ("start", "shown") else []
        self._audience.expect_revisions()
        names: list[str | None] = [change.viewer]
        if change.viewer is None:
            names += [viewer.join.viewer for viewer in session]
        before = {name: self._showing.get(name, self._showing.get(None, _Showing())) for name in names}
        for name, showing in before.items():
            self._showing[name] = self._after(showing, change)
            if name in self._seated:
                messages += self._show(self._seated[name], self._showing[name])
        return messages

    def _after(self, old: _Showing, change: Playback) -> _Showing:
        time = max(change.t - change.origin, old.start)
        expected = old.position + (time - old.start if old.playing and old.start > -math.inf else 0.0)
        position = expected if change.position is None else change.position
        new = old._replace(start=time, position=position, rect=change.rect or old.rect)
        match change.action:
            case "start":
                stimulus, position = self._number(change), change.position or 0.0
                return _Showing(time, position, True, stimulus, old.take + 1, change.rect)
            case "shown":
                moved = change.sought or abs(position - expected) > SEEK_ABOVE_S
                return _Showing(time, position, change.playing, 0, old.take + moved, None, change.picture)
            case "stop":
                return _Showing(time, take=old.take + 1)
            case "seek":
                return new._replace(take=old.take + 1)
        return new._replace(playing=change.action == "resume" and old.stimulus != NO_STIMULUS)

    def _number(self, change: Playback) -> int:
        stimuli = self._audience.stimuli
        name = change.stimulus or stimuli[0].name
        if name not in self._numbers:
            size = change.size or (change.rect[2:] if isinstance(change.rect, tuple) else None)
            own = stimuli[0].size if self._settings.stimulus.rect and not change.rect else None
            self._numbers[name] = len(stimuli)
            stimuli.append(Stimulus(name, size or own, change.fps or stimuli[0].fps))
        elif name == SCREEN and change.fps and not stimuli[0].fps:
            stimuli[0] = msgspec.structs.replace(stimuli[0], fps=change.fps)
        return self._numbers[name]

    def _take_over(self, origin: float, session: list[Viewer]) -> list[Message]:
        """A player's first start shows that the video did not start with the run, as had been assumed."""
        if self._start is not None or origin in self._driven:
            return []
        self._driven.add(origin)
        self.voided = [viewer.join.viewer for viewer in session]
        for viewer in session:
            self._showing.pop(viewer.join.viewer, None)
            viewer.add_span(Span(viewer.points.timeline.at(math.inf).start, take=-1))
        restated = self._audience.withdraw([viewer.number for viewer in session])
        if all(viewer.points.watermark == -math.inf for viewer in session):
            return []
        return [
            Reset("player", "A player has taken over, so the frames and clusters so far are void."),
            *restated,
        ]

    def _is_waiting(self, viewer: Viewer) -> bool:
        return viewer.join.viewer in self._seated and viewer.join.viewer not in self._showing

    def _begin_if_marked(self, viewer: Viewer) -> list[Message]:
        stamp = self._started_at.get(viewer.join.viewer, self._started_at.get(None))
        return [] if stamp is None else self._begin(viewer, stamp - viewer.join.origin)

    def _begin(self, viewer: Viewer, time: float) -> list[Message]:
        # Unless it is the start of the run, it need not be the same moment for every viewer.
        personal = viewer.join.video_start is None or (viewer.join.live and time not in (0, -math.inf))
        if personal:
            self._audience.expect_revisions()
        return self._show(viewer, _Showing(time, playing=True, stimulus=0), personal)

    def _show(self, viewer: Viewer, showing: _Showing, personal: bool = True) -> list[Message]:
        name, stimuli, screen = viewer.join.viewer, self._audience.stimuli, viewer.join.screen
        self._showing[name] = showing
        blank = Span(showing.start, take=showing.take)
        if showing.stimulus == NO_STIMULUS:
            viewer.add_span(blank)
            return []
        stimulus = stimuli[showing.stimulus]
        try:
            rect = _rect(showing, screen.width_px, screen.height_px) or self._settings.stimulus.rect
            rect = stimulus.rect_on(screen, rect)
        except SettingsError as error:
            viewer.add_span(blank)
            if name in self._unplaced:
                return []
            self._unplaced.add(name)
            return [Notice(f"{error} There are no frames until a player says so.", name)]
        if stimulus.size is None:
            stimulus = msgspec.structs.replace(stimulus, size=(float(rect[2]), float(rect[3])))
            stimuli[showing.stimulus] = stimulus
        span = blank._replace(position=showing.position, fps=stimulus.fps or 0, stimulus=showing.stimulus)
        viewer.add_span(span._replace(playing=showing.playing, personal=personal).placed(rect, stimulus.size))
        return []


def _rect(showing: _Showing, width: float, height: float) -> Rect | str | None:
    if showing.picture is None:
        return showing.rect
    left, top, across, down = showing.picture
    return left * width, top * height, across * width, down * height
