"""The session's current state, which a late joiner gets in its first message."""

from collections import deque

from streamgaze.messages import (
    Clusters,
    Fixation,
    FixationStart,
    Frame,
    Gaze,
    Marker,
    Message,
    Notice,
    Quality,
)

REMEMBERED = 100  # markers, and notices


class CurrentState:
    def __init__(self) -> None:
        self.gaze: dict[str, Gaze] = {}
        self.quality: dict[str, Quality] = {}
        self.fixating: dict[str, FixationStart] = {}
        self.clusters: Clusters | None = None
        self.frame: Frame | None = None
        self.markers: deque[Marker] = deque(maxlen=REMEMBERED)
        self.notices: deque[Notice] = deque(maxlen=REMEMBERED)

    def update(self, batch: list[Message]) -> None:
        for message in batch:
            if type(message) is Gaze:
                self.gaze[message.viewer] = message
            elif type(message) is FixationStart:
                self.fixating[message.viewer] = message
            elif type(message) is Fixation:
                self.fixating.pop(message.viewer, None)
            elif type(message) is Quality:
                self.quality[message.viewer] = message
            elif type(message) is Frame:
                self.frame = message
            elif type(message) is Clusters:
                self.clusters = message
            elif type(message) is Marker:
                self.markers.append(message)
            elif type(message) is Notice:
                self.notices.append(message)

    def messages(self) -> list[Message]:
        by_viewer: list[Message] = [*self.quality.values(), *self.gaze.values(), *self.fixating.values()]
        shared = [message for message in (self.frame, self.clusters) if message is not None]
        return [*by_viewer, *shared, *self.markers, *self.notices]
