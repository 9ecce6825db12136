"""One client's bounded queue. When it is behind it gets only the newest gaze and clusters."""

import asyncio
import socket
import time
from collections import deque
from contextlib import suppress

import msgspec
from websockets.asyncio.server import ServerConnection, broadcast
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode

from streamgaze.feed.selection import Selection
from streamgaze.messages import Clusters, End, Gaze, Message, Reset

MAX_BACKLOG_BYTES = 16 << 20
ITEMS_PER_PACKET = 100
STOPPED_AFTER_S = 2.0
GOODBYE_S = 10.0
# The system would buffer megabytes, so that a slow client would see stale gaze before we noticed.
SOCKET_BUFFER_BYTES = 64 << 10
TOO_SLOW = End(
    "too_slow", "Dropped for reading too slowly, so events are missing. Ask for fewer types or viewers."
)

_encode = msgspec.json.Encoder().encode


def packets(batch: list[Message]) -> list[bytes]:
    return [
        _encode(batch[start : start + ITEMS_PER_PACKET]) for start in range(0, len(batch), ITEMS_PER_PACKET)
    ]


class Outbox:
    def __init__(self, connection: ServerConnection, selection: Selection) -> None:
        self.connection, self.selection = connection, selection
        self.dropped = False
        self._finals: deque[bytes] = deque()
        self._bytes = 0
        self._newest: dict[tuple[str, str], Message] = {}
        self._ending: End | None = None
        self._wake = asyncio.Event()
        self._progress_at = time.monotonic()
        self._set_socket_buffer(SOCKET_BUFFER_BYTES)

    @property
    def is_behind(self) -> bool:
        return self._wake.is_set()

    @property
    def stuck_for_s(self) -> float:
        return time.monotonic() - self._progress_at if self.is_behind else 0.0

    def send(self, batch: list[Message]) -> None:
        self.put(batch, packets(batch))

    def put(self, batch: list[Message], encoded: list[bytes]) -> None:
        if self._ending:
            return
        if not self.is_behind and len(encoded) == 1 and not self.connection.transport.get_write_buffer_size():
            broadcast([self.connection], encoded[0], text=True)
            return
        finals: list[Message] = []
        for message in batch:
            if type(message) is Gaze:
                self._newest["gaze", message.viewer] = message
            elif type(message) is Clusters:
                self._newest["clusters", message.stimulus] = message
            else:
                if type(message) is Reset:
                    self._newest.clear()
                finals.append(message)
        for packet in encoded if len(finals) == len(batch) else packets(finals):
            self._finals.append(packet)
            self._bytes += len(packet)
        self._start_sending()
        if self._bytes > MAX_BACKLOG_BYTES:
            self.drop()

    def end(self, message: End) -> None:
        if not self._ending:
            self._ending = message
            self._start_sending()

    def drop(self) -> None:
        """Give up on the backlog, and leave word where the client will find it if it reads on."""
        self.dropped, self._ending = True, TOO_SLOW
        self._finals.clear()
        self._newest.clear()
        self._set_socket_buffer(16 * SOCKET_BUFFER_BYTES)
        self._start_sending()
        asyncio.get_running_loop().call_later(3 * GOODBYE_S, self.connection.transport.abort)

    async def send_backlog(self) -> None:
        """Runs for as long as the client is connected."""
        with suppress(ConnectionClosed):
            while await self._wake.wait():
                if self._newest:
                    self._finals.extendleft(fresh := packets(list(self._newest.values())))
                    self._bytes += sum(map(len, fresh))
                    self._newest.clear()
                # Several at a time, so that fresh gaze cannot starve the final events.
                for _ in range(min(len(self._finals), 64)):
                    if self._finals:
                        self._bytes -= len(self._finals[0])
                        await self.connection.send(self._finals.popleft(), text=True)
                        self._progress_at = time.monotonic()
                if self._finals or self._newest:
                    await asyncio.sleep(0)
                elif self._ending:
                    await self.connection.send(_encode([self._ending]), text=True)
                    code = CloseCode.POLICY_VIOLATION if self.dropped else CloseCode.NORMAL_CLOSURE
                    await self.connection.close(code, self._ending.reason)
                    return
                else:
                    self._wake.clear()

    def _start_sending(self) -> None:
        if not self.is_behind:
            self._progress_at = time.monotonic()
            self._wake.set()

    def _set_socket_buffer(self, size: int) -> None:
        with suppress(OSError):  # the client may have gone already
            self.connection.transport.get_extra_info("socket").setsockopt(
                socket.SOL_SOCKET, socket.SO_SNDBUF, size
            )
