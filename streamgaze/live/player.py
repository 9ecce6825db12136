"""Pace stored sources by the clock: in real time, at a multiple of it, or flat out."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Sequence

from streamgaze.clock import now
from streamgaze.messages import Message, Notice, Replay
from streamgaze.sources import Emit, StoredSource

TICK_S = 0.01
BUSY_S = 0.004  # a step's work is sized to about this, so that the event loop stays responsive
MAX_STEP_S = 5.0
SKIP_AFTER_S = 10.0  # a longer stretch without anyone's samples is not sat through
REPORT_EVERY_S = 0.25
BEHIND_S = 1.0


class Player:
    def __init__(self, sources: Sequence[StoredSource], speed: float) -> None:
        self.speed, self.playing = speed, True
        self.start = self.position = self._target = min(source.start for source in sources)
        self.end = max(source.end for source in sources)
        self.sources = sources
        self.turn = asyncio.Lock()  # nothing plays while another holds it
        self._told_behind_at = 0.0  # the speed

    def status(self) -> Replay:
        speed = self.speed if self.speed < math.inf else None
        return Replay(self.playing, speed, min(self.position, self.end), self.start, self.end)

    async def seek(self, position: float) -> None:
        """Afterwards the sources are as if just opened, with nothing before `position`."""
        position = min(max(position, self.start), self.end - TICK_S)
        for source in self.sources:
            await asyncio.to_thread(source.seek, position)
        self.position = self._target = position

    def _check_pace(self, report: Callable[[Message], None]) -> None:
        if (self._target - self.position) / self.speed > BEHIND_S and self._told_behind_at != self.speed:
            self._told_behind_at = self.speed
            report(
                Notice(
                    f"The replay is behind its speed of {self.speed:g}. Nothing is skipped while it catches up."
                )
            )

    async def play(
        self, emit: Emit, keep_pace: Callable[[], Awaitable[None]], report: Callable[[Message], None]
    ) -> None:
        clock, step, reported = now(), TICK_S, -math.inf
        while True:
            if self.turn.locked():
                async with self.turn:
                    clock, step = now(), TICK_S
            if (upcoming := min(source.next_time() for source in self.sources)) == math.inf:
                return
            before, clock = clock, now()
            if not self.playing:
                await asyncio.sleep(TICK_S)
                continue
            self._target += self.speed * (clock - before) if self.speed < math.inf else math.inf
            if upcoming > self._target + SKIP_AFTER_S:
                self._target = upcoming
            self.position = min(self._target, upcoming + step)
            emit([item for source in self.sources for item in source.read_until(self.position)])
            if clock - reported >= REPORT_EVERY_S:
                reported = clock
                report(self.status())
                self._check_pace(report)
            busy = now() - clock
            if behind := self.position < self._target:
                step = min(max(step * min(BUSY_S / max(busy, 1e-4), 2), TICK_S), MAX_STEP_S)
            if self.speed == math.inf:
                self._target = self.position
                await keep_pace()
            else:
                await asyncio.sleep(0 if behind else TICK_S - busy)
