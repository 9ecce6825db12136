"""Viewers for the simulated devices to play, and playing them in real time."""

import asyncio
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from streamgaze.clock import now
from streamgaze.device import Floats
from streamgaze.recording import typical_step
from streamgaze.screen import ScreenSettings
from streamgaze.settings import Settings

from .files.reading import read_paths

TICK_S = 0.004


class Actor(NamedTuple):
    """Samples in seconds from the start, and in pixels from the top left, NaN when lost."""

    name: str
    screen: ScreenSettings  # as much as is known
    t: Floats
    x: Floats
    y: Floats

    @property
    def rate_hz(self) -> float:
        return round(1 / (typical_step(self.t) or 1), 1)


class Show(NamedTuple):
    actors: list[Actor]
    loop_s: float | None = None  # start again after this long
    duration_s: float = math.inf
    clock_offset_s: float = 0.0  # how far the pretended device's clock is ahead of ours

    async def perform(self, send: Callable[[int, Floats, Floats, Floats], None]) -> None:
        """Call `send(actor's number, t, x, y)` as samples fall due, stamped on the pretended clock."""
        start = now()
        end, cursors = start + self.duration_s, [0] * len(self.actors)
        dues = [np.maximum.accumulate(actor.t) for actor in self.actors]
        while True:
            await asyncio.sleep(TICK_S)
            time = now()
            for number, (actor, due) in enumerate(zip(self.actors, dues, strict=True)):
                rows = slice(cursors[number], int(due.searchsorted(min(time, end) - start, "right")))
                if rows.stop > rows.start:
                    cursors[number] = rows.stop
                    send(number, actor.t[rows] + (start + self.clock_offset_s), actor.x[rows], actor.y[rows])
            played = all(cursor == len(due) for cursor, due in zip(cursors, dues, strict=True))
            if time >= end or (played and not self.loop_s):
                return
            if played and self.loop_s:
                start, cursors = start + self.loop_s, [0] * len(self.actors)


def simulated_actors(count: int, rate_hz: float) -> tuple[list[Actor], float]:
    """Viewers of the demo's scene, and its length."""
    from streamgaze.simulation import DEMO_SCENE, simulate_viewer

    s = DEMO_SCENE.screen
    screen = ScreenSettings(s.width_px, s.height_px, s.width_cm, s.height_cm, s.distance_cm)
    viewers = [simulate_viewer(seed=seed, rate_hz=rate_hz) for seed in range(1, count + 1)]
    actors = [Actor(f"simulated{n:02}", screen, v.t, v.x, v.y) for n, v in enumerate(viewers, 1)]
    return actors, DEMO_SCENE.duration_s


def recorded_actors(paths: Sequence[Path], settings: Settings) -> list[Actor]:
    """Files that start within a second of each other share a clock. Others start together."""
    recordings, _ = read_paths(paths, settings.table, settings=settings)
    first = min(recording.first_t for recording in recordings)
    actors = []
    for recording in recordings:
        device, x, y = recording.device, recording.x, recording.y
        screen = device.stated.under(settings.screen, device.given)
        if not device.in_pixels:
            x, y = device.to_pixels(x, y, screen.complete(recording.path.name, device.scene))
        start = first if recording.first_t - first < 1 else recording.first_t
        actors.append(Actor(recording.name, screen, recording.t - start, x, y))
    return actors
