"""Read the feed from Python."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from typing import Any
from urllib.parse import urlencode

import msgspec
from websockets.asyncio.client import ClientConnection
from websockets.asyncio.client import connect as open_websocket
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException

from streamgaze.errors import FeedError


class FeedMessage(dict[str, Any]):
    """A message's fields, as `message["type"]` or `message.type`."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"A {self.get('type')} message has no field '{name}'.") from None


async def connect(
    url: str = "ws://127.0.0.1:8765/feed",
    *,
    types: Iterable[str] = (),
    viewers: Iterable[str] = (),
    wait_s: float = 5.0,
) -> AsyncIterator[FeedMessage]:
    """Each message of the feed, from `session` to `end`.

    Waits up to `wait_s` for the server to start. Raises FeedError, rather than just stopping, if the
    feed breaks off or drops this client.
    """
    filters = {"types": types, "viewers": viewers}
    query = urlencode(
        {name: v if isinstance(v, str) else list(v) for name, v in filters.items() if v}, doseq=True
    )
    connection = await _open(url + ("&" if "?" in url else "?") + query if query else url, wait_s)
    try:
        while True:
            for fields in msgspec.json.decode(await connection.recv(decode=False)):
                yield FeedMessage(fields)
                if fields["type"] == "end":
                    if fields["reason"] in ("too_slow", "error"):
                        raise FeedError(fields["text"])
                    return
    except ConnectionClosed:
        raise FeedError(
            "The feed broke off before its end: check that streamgaze is still running."
        ) from None
    finally:
        connection.transport.abort()  # a closing handshake would wait behind the unread messages


async def _open(url: str, wait_s: float) -> ClientConnection:
    place = url.partition("?")[0]  # the query may hold the token
    deadline = asyncio.get_running_loop().time() + wait_s
    while True:
        try:
            return await open_websocket(url, compression=None, max_size=None, ping_interval=None, proxy=None)
        except InvalidStatus as error:
            raise FeedError(f"{place} refused: {error.response.body.decode(errors='replace')}") from None
        except WebSocketException:
            raise FeedError(f"{place} is not a streamgaze feed: use ws://HOST:PORT/feed.") from None
        except OSError:
            if asyncio.get_running_loop().time() >= deadline:
                raise FeedError(
                    f"Nothing answers at {place}: start `streamgaze run` or `demo` first."
                ) from None
            await asyncio.sleep(0.1)
