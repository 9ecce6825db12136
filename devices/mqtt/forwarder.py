"""Send one computer's viewers to the hubs. Hubs confirm what they have, so the broker need keep nothing."""

import asyncio
import math
import secrets
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from streamgaze.clock import now
from streamgaze.inputs import Announce, Chunk, Input
from streamgaze.live.supervision import keep_trying
from streamgaze.messages import Notice

from . import wire
from .address import Broker
from .backlog import Backlog
from .connection import Publish, converse, finish, woken

HELLO_EVERY_S = 0.5
DRAIN_S = 3.0
WARN_EVERY_S = 10.0
MAX_HUBS = 8
MAX_CHUNK = 500
MAX_PONGS = 64


@dataclass
class _Hub:
    attempt: int = 0
    sent: int | None = None  # None until it has been told where to start
    confirmed: int = 0
    heard_at: float = 0.0


class Forwarder:
    """`async with` it, and `send` inputs. Leaving waits until a hub has them all, or briefly after Ctrl-C."""

    def __init__(
        self,
        broker: Broker,
        name: str,
        tell: Callable[[Notice], None],
        clock_offset_s: float = 0.0,
        backlog: Backlog | None = None,
    ) -> None:
        self.backlog = backlog or Backlog()
        self._broker, self._name, self._tell, self._clock_offset_s = broker, name, tell, clock_offset_s
        self._run = secrets.token_hex(8)
        self._viewers: list[str] = []
        self._hubs: dict[str, _Hub] = {}
        self._pongs: deque[tuple[wire.Poll, float]] = deque(maxlen=MAX_PONGS)
        self._wake = asyncio.Event()
        self._closing = False
        self._has_hub: bool | None = None
        self._polled_at, self._warned_at = now(), -math.inf

    async def __aenter__(self) -> "Forwarder":
        self._task = asyncio.create_task(
            keep_trying(
                self._broker.name, self._connect, lambda text: self._tell(Notice(text, level="error"))
            )
        )
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._closing = True
        self._wake.set()
        try:
            await finish(self._task, DRAIN_S if kind else None)
        finally:
            if lost := self.backlog.waiting_samples + self.backlog.dropped_samples:
                self._tell(Notice(f"{lost:,} samples were not confirmed by any hub.", level="error"))

    def send(self, inputs: Iterable[Input]) -> None:
        """Stamps are on our clock plus `clock_offset_s`. Hubs notice silence themselves."""
        dropped = self.backlog.dropped_samples
        for item in inputs:
            if type(item) is Chunk and len(item.t) > MAX_CHUNK:
                for rows in (slice(row, row + MAX_CHUNK) for row in range(0, len(item.t), MAX_CHUNK)):
                    self.backlog.add(Chunk(item.viewer, item.t[rows], item.x[rows], item.y[rows]))
            elif isinstance(item, wire.Record):
                self.backlog.add(item)
            if type(item) is Announce:
                self._viewers.append(item.viewer[:200])
        self._wake.set()
        if self.backlog.dropped_samples > dropped and now() - self._warned_at > WARN_EVERY_S:
            self._warned_at = now()
            text = (
                f"The buffer is full, so the oldest samples and markers are dropped ({self.backlog.dropped_samples:,} "
                "samples so far): check the broker and the hub."
            )
            self._tell(Notice(text, level="error"))

    async def _connect(self) -> None:
        await converse(
            self._broker, self._speak, [wire.inbox_topic(self._broker.prefix, self._run)], self._hear
        )

    def _hear(self, payload: bytes) -> None:
        time = now()
        try:
            poll = wire.decode_poll(payload)
        except wire.UNREADABLE:
            return
        if (poll.next or 0) > self.backlog.end or (
            poll.hub not in self._hubs and len(self._hubs) >= MAX_HUBS
        ):
            return
        hub = self._hubs.setdefault(poll.hub, _Hub())
        hub.heard_at = self._polled_at = time
        if poll.attempt > hub.attempt:
            hub.attempt, hub.sent = poll.attempt, poll.next
        if poll.next is not None:
            hub.confirmed = max(hub.confirmed, poll.next)
            self.backlog.confirm(poll.next)
        self._pongs.append((poll, time + self._clock_offset_s))
        self._wake.set()

    async def _speak(self, publish: Publish) -> None:
        prefix, greeted_at = self._broker.prefix, -math.inf
        while True:
            ended = self._closing and self._is_delivered()
            if ended or now() - greeted_at >= HELLO_EVERY_S:
                greeted_at = now()
                hello = wire.Hello(self._run, self._name, self._viewers[: wire.MAX_VIEWERS], ended)
                await publish(wire.hello_topic(prefix), wire.encode(hello), int(ended))
                if ended:
                    return
                self._review_hubs()
            for hub, message in self._due():
                await publish(wire.inbox_topic(prefix, hub), wire.encode(message), 0)
            await woken(self._wake, HELLO_EVERY_S)

    def _due(self) -> Iterator[tuple[str, wire.Pong | wire.Data]]:
        for _ in range(len(self._pongs)):
            poll, time = self._pongs.popleft()
            if hub := self._hubs.get(poll.hub):
                yield poll.hub, wire.Pong(self._run, poll.t, time, hub.attempt, hub.sent or 0)
        for name, hub in list(self._hubs.items()):
            if hub.attempt and (data := self._next_data(hub)):
                self._wake.set()  # there may be more
                yield name, data

    def _next_data(self, hub: _Hub) -> wire.Data | None:
        accounts, first = None, hub.sent
        if first is None or first < self.backlog.oldest.number:
            start = self.backlog.unclaimed if first is None else self.backlog.oldest
            accounts, first = start.accounts, start.number
            hub.confirmed = first
        elif first == self.backlog.end or first - hub.confirmed >= wire.WINDOW:
            return None
        records = self.backlog.read(first)
        hub.sent = first + len(records)
        return wire.Data(self._run, hub.attempt, first, records, accounts)

    def _is_delivered(self) -> bool:
        end = self.backlog.end
        return self.backlog.unclaimed.number == end and all(
            hub.confirmed == end for hub in self._hubs.values()
        )

    def _review_hubs(self) -> None:
        """A hub that is forgotten loses nothing: when it is back, it says where it was."""
        recently = now() - wire.GONE_AFTER_S
        self._hubs = {name: hub for name, hub in self._hubs.items() if hub.heard_at > recently}
        if self._hubs and not self._has_hub:
            self._has_hub = True
            self._tell(Notice("A hub is receiving.", level="info"))
        elif self._polled_at < recently and self._has_hub is not False:
            self._has_hub = False
            self._tell(
                Notice(f"No hub answers, so samples wait here. Start: streamgaze run {self._broker.name}")
            )
