"""The points of frames that have closed, kept on disk so that a later viewer can revise them."""

import sqlite3

import numpy as np

from streamgaze.frames.points import COLUMNS, VIEWER
from streamgaze.kernels import Floats


class FrameHistory:
    def __init__(self) -> None:
        # Without a name, SQLite keeps a small cache in memory and the rest in a file that it removes itself.
        self._store = sqlite3.connect("", check_same_thread=False)
        self._store.execute("PRAGMA journal_mode = OFF")
        self._store.execute("CREATE TABLE frames (id INTEGER PRIMARY KEY, revision, points)")

    def revise(self, stimulus: int, frame: int, points: Floats, first: int) -> tuple[int, Floats]:
        """The frame's new revision, and all its points. Of a viewer who saw it twice, the later counts."""
        key, revision = (stimulus << 44) + frame, first
        if old := self._store.execute("SELECT revision, points FROM frames WHERE id = ?", (key,)).fetchone():
            earlier = np.frombuffer(old[1]).reshape(-1, COLUMNS)
            others = (earlier[:, VIEWER, None] != points[:, VIEWER]).all(axis=1)
            revision, points = old[0] + 1, np.concatenate([earlier[others], points])
        self._store.execute("REPLACE INTO frames VALUES (?, ?, ?)", (key, revision, points.tobytes()))
        return revision, points

    def frames(self) -> list[tuple[int, int]]:
        return [divmod(key, 1 << 44) for (key,) in self._store.execute("SELECT id FROM frames ORDER BY id")]

    def __del__(self) -> None:
        self._store.close()
