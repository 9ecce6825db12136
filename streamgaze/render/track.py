"""What the audience did in each frame of one stimulus, kept on disk until it is drawn."""

import math
import sqlite3
from typing import NamedTuple

import msgspec
import numpy as np

from streamgaze.frames import points as p
from streamgaze.kernels import Floats
from streamgaze.messages import Frame, KeyMoment, Message, MomentsReset, Notice, Reset

# The columns of a look, all but the first in stimulus pixels.
VIEWER, X, Y, PX_PER_DEG = range(4)


class Shot(NamedTuple):
    frame: Frame | None
    looks: Floats  # one row for each viewer who fixated or pursued a point of the stimulus


class Track:
    """Collects the pipeline's messages. Of a frame's revisions, the last counts."""

    def __init__(self, stimulus: str) -> None:
        self.stimulus = stimulus
        self.others: set[str] = set()  # the other stimuli that had frames
        self.moments: list[KeyMoment] = []
        self.notices: list[Notice] = []
        self._unsent: dict[int, tuple[Frame, Floats]] = {}
        self._store = sqlite3.connect("")  # a temporary file that SQLite removes itself
        self._store.execute("PRAGMA journal_mode = OFF")
        self._store.execute("CREATE TABLE shots (number INTEGER PRIMARY KEY, viewers, frame, looks)")

    def measured(self, frame: Frame, points: Floats) -> None:
        if frame.stimulus == self.stimulus:
            looks = points[:, [p.VIEWER, p.X, p.Y, p.DISTANCE_X]] * (1, 1, 1, math.tan(math.radians(1)))
            self._unsent[id(frame)] = frame, looks[np.argsort(looks[:, VIEWER])]

    def add(self, messages: list[Message]) -> None:
        for message in messages:
            match message:
                case Frame(stimulus=self.stimulus):
                    looks = self._unsent.pop(id(message))[1].tobytes()
                    row = (message.frame, message.viewers, msgspec.msgpack.encode(message), looks)
                    self._store.execute("REPLACE INTO shots VALUES (?, ?, ?, ?)", row)
                case Frame():
                    self.others.add(message.stimulus)
                case KeyMoment(stimulus=self.stimulus):
                    self.moments.append(message)
                case MomentsReset(stimulus=self.stimulus):
                    self.moments.clear()
                case Reset():
                    self.moments.clear()
                    self._store.execute("DELETE FROM shots")
                case Notice():
                    self.notices.append(message)

    def numbers(self) -> list[int]:
        return [number for (number,) in self._store.execute("SELECT number FROM shots ORDER BY number")]

    def most_viewers(self) -> int:
        """On the stimulus in any one frame."""
        return self._store.execute("SELECT MAX(viewers) FROM shots").fetchone()[0] or 0

    def shot(self, number: int, size: tuple[float, float]) -> Shot:
        row = self._store.execute("SELECT frame, looks FROM shots WHERE number = ?", (number,)).fetchone()
        if not row:
            return Shot(None, np.empty((0, 4)))
        looks = np.frombuffer(row[1]).reshape(-1, 4)
        inside = ((looks[:, [X, Y]] >= 0) & (looks[:, [X, Y]] < size)).all(axis=1)
        return Shot(msgspec.msgpack.decode(row[0], type=Frame), looks[inside])

    def close(self) -> None:
        self._store.close()
