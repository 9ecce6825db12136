"""The hub's viewers. A seat outlasts the forwarder that fills it, so a restarted one keeps its viewers."""

from collections import deque
from dataclasses import dataclass, field
from statistics import median

from streamgaze.inputs import Chunk
from streamgaze.live.intake import Link

from .wire import Account


@dataclass
class Seat:
    link: Link
    run: str  # of the forwarder that has it now
    account: Account  # what has been received or counted as missing, in that forwarder's numbers
    _last: tuple[str, float] | None = None  # the run and our time of the newest sample
    _intervals: deque[float] = field(default_factory=lambda: deque(maxlen=31))

    def push(self, chunk: Chunk, offset: float) -> None:
        self.account.samples += len(chunk.t)
        last_t = chunk.t.item(-1) + offset
        if self._last and self._last[0] == self.run:
            if 0 < (interval := (last_t - self._last[1]) / len(chunk.t)) < 10:
                self._intervals.append(interval)
        elif self._last and self._intervals:
            # No forwarder was there to count these.
            gap = (chunk.t.item(0) + offset - self._last[1]) / median(self._intervals)
            self.link.missing += round(gap) - 1 if 1 < gap < 1e12 else 0
        self._last = (self.run, last_t)
        self.link.push(chunk.t, chunk.x, chunk.y, offset=offset, trusted=True)

    def catch_up(self, samples: int, missing: int) -> int:
        """Take the forwarder's totals. Returns how many samples it had that never came."""
        own = self.account
        dropped = max(samples - own.samples, 0)
        self.link.missing += dropped + max(missing - own.missing, 0)
        own.samples, own.missing = own.samples + dropped, max(missing, own.missing)
        return dropped
