"""The session's current state, which a late joiner gets in its first message, and its recent past."""

from collections import deque
from typing import Any

from streamgaze import messages as m
from streamgaze.messages import Message

REMEMBERED = 100  # markers, and notices
PAST_FRAMES = 10_000
PAST_EVENTS = 4_000
PAST_SHARES = 250


class CurrentState:
    def __init__(self, settings: dict[str, Any]) -> None:
        self.settings = settings
        self.gaze: dict[str, m.Gaze] = {}
        self.quality: dict[str, m.Quality] = {}
        self.views: dict[str, m.View] = {}
        self.fixating: dict[str, m.FixationStart] = {}
        self.programmes: dict[str | None, m.Programme] = {}
        self.latest: dict[type, Any] = {}
        self.markers: deque[m.Marker] = deque(maxlen=REMEMBERED)
        self.notices: deque[m.Notice] = deque(maxlen=REMEMBERED)
        self._frames: deque[m.Frame] = deque(maxlen=PAST_FRAMES)
        self._events: deque[Message] = deque(maxlen=PAST_EVENTS)
        self._shares: deque[m.AreaShare] = deque(maxlen=PAST_SHARES)
        self._moments: deque[m.Moment] = deque(maxlen=PAST_EVENTS)

    def update(self, batch: list[Message]) -> None:
        for message in batch:
            if type(message) is m.Gaze:
                self.gaze[message.viewer] = message
            else:
                self._note(message)

    def messages(self) -> list[Message]:
        by_viewer = (self.quality, self.views, self.gaze, self.fixating, self.programmes, self.latest)
        return [*(message for own in by_viewer for message in own.values()), *self.markers, *self.notices]

    def past(self) -> list[Message]:
        return [*self._events, *self._frames, *self._shares, *self._moments]

    def _note(self, message: Message) -> None:
        match message:
            case m.FixationStart():
                self.fixating[message.viewer] = message
            case m.Fixation():
                self.fixating.pop(message.viewer, None)
                self._events.append(message)
            case m.MergedSaccade() | m.Pursuit():
                self._events.append(message)
            case m.Frame():
                self.latest[m.Frame] = message
                self._frames.append(message)
            case m.AreaShare():
                self._shares.append(message)
            case m.Moment():
                self._moments.append(message)
            case m.MomentsReset():
                self._moments = deque(
                    (k for k in self._moments if k.stimulus != message.stimulus), PAST_EVENTS
                )
            case m.Quality():
                self.quality[message.viewer] = message
            case m.Clusters() | m.Replay() | m.Recording():
                self.latest[type(message)] = message
            case m.View():
                self.views[message.viewer] = message
            case m.Marker():
                self.markers.append(message)
            case m.Notice():
                self.notices.append(message)
            case m.Settings():
                self.settings = message.settings
            case m.Programme():
                if message.viewer is None:
                    self.programmes.clear()
                self.programmes[message.viewer] = message
            case m.Reset():
                self._forget(everything=message.reason == "seek")

    def _forget(self, everything: bool) -> None:
        self.latest.pop(m.Frame, None)
        self.latest.pop(m.Clusters, None)
        self._frames.clear()
        self._shares.clear()
        self._events.clear()
        self._moments.clear()
        if everything:
            for held in (self.gaze, self.views, self.fixating, self.markers):
                held.clear()
