"""LSL trackers for the soak, which take turns to drop out and to have their clocks jump."""

import os
import threading
import time

import numpy as np
import pylsl

from streamgaze.simulation import simulate_viewer

RATE_HZ = 250


class Trackers(threading.Thread):
    """`made` counts each tracker's samples, also those from while its outlet was closed."""

    def __init__(self, count: int, seconds: float) -> None:
        super().__init__(daemon=True)
        self.names = [f"soak{os.getpid()}-{number}" for number in range(count)]
        self.made, self.faults, self._seconds = 0, 0, seconds
        viewers = [simulate_viewer(seed=seed, rate_hz=RATE_HZ) for seed in range(count)]
        self._gaze = [np.column_stack([viewer.x, viewer.y]) for viewer in viewers]
        self.outlets = [self._outlet(name) for name in self.names]

    @staticmethod
    def _outlet(name: str) -> pylsl.StreamOutlet:
        return pylsl.StreamOutlet(pylsl.StreamInfo(name, "Gaze", 2, RATE_HZ, "double64", name))

    def run(self) -> None:
        deadline = time.monotonic() + 120
        while not all(outlet.have_consumers() for outlet in self.outlets) and time.monotonic() < deadline:
            time.sleep(0.05)
        rng, count, start = np.random.default_rng(0), len(self.names), pylsl.local_clock()
        clocks, closed_until, next_fault = np.zeros(count), np.zeros(count), 2.0
        while (elapsed := pylsl.local_clock() - start) < self._seconds:
            rows = np.arange(self.made, int(elapsed * RATE_HZ))
            self.made += len(rows)
            for number, gaze in enumerate(self._gaze):
                if self.outlets[number] is None and elapsed > closed_until[number]:
                    self.outlets[number] = self._outlet(self.names[number])
                if self.outlets[number] and len(rows):
                    stamps = start + clocks[number] + rows / RATE_HZ
                    self.outlets[number].push_chunk(gaze[rows % len(gaze)], stamps.tolist())
            # A gap is only known once its tracker is back, so the last seconds are left in peace.
            if next_fault < elapsed < self._seconds - 10:
                number, next_fault, self.faults = self.faults % count, elapsed + 5, self.faults + 1
                if self.faults % 3 == 2:
                    clocks[number] += rng.uniform(100, 10_000)
                else:
                    time.sleep(0.05)  # liblsl can crash if an outlet is closed while it is sending
                    self.outlets[number], closed_until[number] = None, elapsed + rng.uniform(1, 3)
            time.sleep(0.01)
        time.sleep(1)
