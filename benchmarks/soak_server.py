"""`streamgaze run`, flat out, on hours of simulated viewers that are made as they are needed.

python soak_server.py HOURS RECORDING. It prints how many samples it played.
"""

import math
import sys
from pathlib import Path

import numpy as np

from streamgaze.cli.run import RunOptions, serve_session
from streamgaze.inputs import Chunk, Input, Join, Mark, Silence
from streamgaze.pipeline.core import Pipeline
from streamgaze.pipeline.warm_up import warm_up
from streamgaze.settings import Settings
from streamgaze.simulation import DEMO_SCENE, DEMO_SCREEN, simulate_viewer
from streamgaze.sources import StoredSource
from streamgaze.stimulus import Stimulus

VIEWERS, RATE_HZ = 26, 120
FAULT_EVERY_S = 20


class Audience(StoredSource):
    """Every 20 s one viewer drops out for a while, stalls and then catches up, or has their clock set back."""

    def __init__(self, seconds: float) -> None:
        self.start, self.end, self.played = 0.0, seconds, 0
        self._gaze = [simulate_viewer(seed=seed, rate_hz=RATE_HZ) for seed in range(VIEWERS)]
        self._rng, self._reached, self._next_fault = np.random.default_rng(0), 0, FAULT_EVERY_S * RATE_HZ
        self._sent, self._quiet_until, self._clock = [0] * VIEWERS, [0] * VIEWERS, [0.0] * VIEWERS

    def opening(self) -> list[Input]:
        return [Join(str(number), DEMO_SCREEN) for number in range(VIEWERS)]

    def next_time(self) -> float:
        return (self._reached + 1) / RATE_HZ if self._reached < self.end * RATE_HZ else math.inf

    def read_until(self, time: float) -> list[Input]:
        self._reached, inputs = round(min(time, self.end) * RATE_HZ), []
        for number, gaze in enumerate(self._gaze):
            if self._reached > max(self._quiet_until[number], self._sent[number]):
                rows, self._sent[number] = np.arange(self._sent[number], self._reached), self._reached
                looped, self.played = rows % len(gaze.t), self.played + len(rows)
                inputs.append(
                    Chunk(str(number), rows / RATE_HZ + self._clock[number], gaze.x[looped], gaze.y[looped])
                )
        return inputs + self._fault() if self._reached >= self._next_fault else inputs

    def _fault(self) -> list[Input]:
        self._next_fault += FAULT_EVERY_S * RATE_HZ
        number, kind = int(self._rng.integers(VIEWERS)), self._rng.choice(["dropout", "stall", "clock"])
        if kind == "clock":
            self._clock[number] -= self._rng.uniform(1, 1000)
            return [Mark(self._reached / RATE_HZ, "clock")]
        self._quiet_until[number] = self._reached + int(self._rng.uniform(1, 15) * RATE_HZ)
        if kind == "dropout":
            self._sent[number] = self._quiet_until[number]
        return [Silence(str(number))]


if __name__ == "__main__":
    settings, audience = Settings(), Audience(round(float(sys.argv[1]) * 3600))
    warm_up(settings, print)
    options = RunOptions(speed=math.inf, port=0, wait_for_client=True, record=Path(sys.argv[2]))
    serve_session(Pipeline(settings, Stimulus(fps=DEMO_SCENE.fps)), [audience], options)
    print("Played", audience.played)
