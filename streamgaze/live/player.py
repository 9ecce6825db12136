"""Pace stored sources by the clock: in real time, at a multiple of it, or flat out."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Sequence

from streamgaze.sources import Emit, StoredSource

TICK_S = 0.01
BUSY_S = 0.004  # a step's work is sized to about this, so that the event loop stays responsive
MAX_STEP_S = 5.0
SKIP_AFTER_S = 10.0  # a longer stretch without anyone's samples is not sat through


class Player:
    def __init__(self, sources: Sequence[StoredSource], speed: float) -> None:
        self.speed = speed
        self.position = min(source.start for source in sources)
        self.end = max(source.end for source in sources)
        self._sources = sources

    async def play(self, emit: Emit, keep_pace: Callable[[], Awaitable[None]]) -> None:
        target, clock, step = self.position, time.monotonic(), TICK_S
        while (upcoming := min(source.next_time() for source in self._sources)) < math.inf:
            before, clock = clock, time.monotonic()
            target += self.speed * (clock - before) if self.speed < math.inf else math.inf
            if upcoming > target + SKIP_AFTER_S:
                target = upcoming
            self.position = min(target, upcoming + step)
            emit([item for source in self._sources for item in source.read_until(self.position)])
            busy = time.monotonic() - clock
            if self.position < target:
                step = min(max(step * min(BUSY_S / max(busy, 1e-4), 2), TICK_S), MAX_STEP_S)
            if self.speed == math.inf:
                await keep_pace()
            else:
                await asyncio.sleep(0 if self.position < target else TICK_S - busy)
