"""One port for two servers: a connection's first bytes say whether it is for the feed or for a page."""

import asyncio
from collections.abc import Callable
from typing import cast

FEED_REQUEST = b"GET /feed"
PATIENCE_S = 10.0


class Doorway(asyncio.Protocol):
    def __init__(self, feed: Callable[[], asyncio.Protocol], pages: Callable[[], asyncio.Protocol]) -> None:
        self._feed, self._pages = feed, pages
        self._received = b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._timeout = asyncio.get_running_loop().call_later(PATIENCE_S, self._transport.abort)

    def connection_lost(self, error: Exception | None) -> None:
        self._timeout.cancel()

    def data_received(self, data: bytes) -> None:
        self._received += data
        if self._received.startswith(FEED_REQUEST):
            self._hand_to(self._feed())
        elif not FEED_REQUEST.startswith(self._received):
            self._hand_to(self._pages())

    def _hand_to(self, protocol: asyncio.Protocol) -> None:
        self._timeout.cancel()
        self._transport.set_protocol(protocol)
        protocol.connection_made(self._transport)
        protocol.data_received(self._received)
