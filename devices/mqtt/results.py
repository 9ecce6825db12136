"""Publish the results as JSON, on a topic for each type of message."""

import asyncio
import math
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import msgspec

from streamgaze.clock import now
from streamgaze.live.supervision import keep_trying
from streamgaze.messages import End, Gaze, Message, Notice

from .address import Broker, parse_address
from .connection import Publish, converse, finish, woken

MAX_WAITING_BYTES = 32 << 20
AT_ONCE = 20
GAZE_EVERY_S = 0.05
FLUSH_S = 5.0
WARN_EVERY_S = 10.0


@asynccontextmanager
async def publishing(
    address: str, tell: Callable[[Notice], None]
) -> AsyncIterator[Callable[[list[Message]], None]]:
    """Gives an outlet that never waits."""
    publisher = _Publisher(parse_address(address), tell)
    task = asyncio.create_task(publisher.run())
    end = End("error", "The session stopped on an error.")
    try:
        yield publisher.add
        end = End("stopped", "The session has ended.")
    finally:
        publisher.close(end)
        await finish(task, FLUSH_S)
        publisher.report()
        await asyncio.sleep(0)  # `tell` may go through the loop


class _Publisher:
    def __init__(self, broker: Broker, tell: Callable[[Notice], None]) -> None:
        self._broker, self._tell = broker, tell
        self._waiting: deque[tuple[str, bytes]] = deque()
        self._sending: list[tuple[str, bytes]] = []  # kept until the broker has confirmed them
        self._gaze: dict[str, Gaze] = {}
        self._bytes = self._dropped = 0
        self._end: End | None = None
        self._closing = False
        self._warned_at = -math.inf
        self._wake = asyncio.Event()

    def add(self, messages: list[Message]) -> None:
        for message in messages:
            if type(message) is Gaze:
                self._gaze[message.viewer] = message
            elif type(message) is End:
                self._end = message
            else:
                self._queue(message)

    def close(self, end: End) -> None:
        self._gaze.clear()
        self._queue(self._end or end)
        self._closing = True

    def report(self) -> None:
        if lost := self._dropped + len(self._waiting) + len(self._sending):
            self._complain(f"{self._broker.name}: {lost:,} results were not published.")

    async def run(self) -> None:
        await keep_trying(self._broker.name, lambda: converse(self._broker, self._speak), self._complain)

    def _queue(self, message: Message) -> None:
        if self._closing:
            return  # nothing follows the end
        self._waiting.append((message.type, payload := msgspec.json.encode(message)))
        self._bytes += len(payload)
        self._wake.set()
        while self._bytes > MAX_WAITING_BYTES:
            self._bytes -= len(self._waiting.popleft()[1])
            self._dropped += 1
            if now() - self._warned_at > WARN_EVERY_S:
                self._warned_at = now()
                self._complain(
                    f"{self._broker.name}: The oldest results are dropped ({self._dropped:,} so far): check the broker."
                )

    async def _speak(self, publish: Publish) -> None:
        prefix, gazed_at = self._broker.prefix, -math.inf
        while self._waiting or self._sending or not self._closing:
            if now() - gazed_at >= GAZE_EVERY_S:
                newest, self._gaze, gazed_at = self._gaze, {}, now()
                for gaze in newest.values():
                    await publish(f"{prefix}/{gaze.type}", msgspec.json.encode(gaze), 0)
            while self._waiting and len(self._sending) < AT_ONCE:
                self._sending.append(self._waiting.popleft())
                self._bytes -= len(self._sending[-1][1])
            if self._sending:
                await asyncio.gather(*(publish(f"{prefix}/{kind}", data, 1) for kind, data in self._sending))
                self._sending = []
            else:
                await woken(self._wake, GAZE_EVERY_S)

    def _complain(self, text: str) -> None:
        self._tell(Notice(text, level="error"))
