"""The WebSocket server: admits clients, and hands each batch of messages to their outboxes."""

import asyncio
import errno
import logging
from collections.abc import Sequence
from contextlib import suppress
from http import HTTPStatus
from urllib.parse import parse_qs

from websockets.asyncio.server import Server, ServerConnection, serve
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response

from streamgaze import __version__
from streamgaze.errors import SettingsError
from streamgaze.feed.access import Access
from streamgaze.feed.outbox import GOODBYE_S, STOPPED_AFTER_S, Outbox, packets
from streamgaze.feed.selection import Selection
from streamgaze.feed.state import CurrentState
from streamgaze.messages import End, Message, Session
from streamgaze.settings import Settings

MAX_CLIENTS = 256
MAX_INCOMING_BYTES = 64 << 10

# A stray request from a browser or a port scanner is not worth a traceback in the user's terminal.
_QUIET = logging.getLogger(__name__)
_QUIET.addHandler(logging.NullHandler())
_QUIET.propagate = False


class Feed:
    def __init__(
        self, settings: Settings, host: str = "127.0.0.1", port: int = 8765, origins: Sequence[str] = ()
    ) -> None:
        self.settings, self.host, self.port = settings, host, port
        self.access = Access(host, origins)
        self.state = CurrentState()
        self.first_client = asyncio.Event()
        self.outboxes: list[Outbox] = []
        self._ended: End | None = None
        self._server: Server

    @property
    def url(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"ws://{host}:{self.port}/feed" + (f"?token={self.access.token}" if self.access.token else "")

    async def start(self) -> None:
        try:
            self._server = await serve(
                self._serve_client,
                self.host,
                self.port,
                process_request=self._check,
                compression=None,
                ping_interval=None,  # a client that is behind answers late, and its queue has its own limit
                close_timeout=GOODBYE_S,
                max_size=MAX_INCOMING_BYTES,
                server_header=None,
                logger=_QUIET,
            )
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                raise SettingsError(
                    f"Port {self.port} is already in use: stop the other program, or choose another with --port."
                ) from None
            raise SettingsError(
                f"Cannot listen on {self.host}:{self.port} ({error.strerror or error}): check --host and --port."
            ) from None
        self.port = next(iter(self._server.sockets)).getsockname()[1]

    def publish(self, batch: list[Message]) -> None:
        """Never waits. Clients with the same filter share the encoding."""
        shared: dict[Selection, tuple[list[Message], list[bytes]]] = {}
        for outbox in self.outboxes:
            if outbox.selection not in shared:
                chosen = outbox.selection.of(batch)
                shared[outbox.selection] = (chosen, packets(chosen))
            if shared[outbox.selection][0]:
                outbox.put(*shared[outbox.selection])
        self.state.update(batch)

    async def keep_pace(self) -> None:
        """Wait for the clients that are behind but still reading."""
        await asyncio.sleep(0)
        while any(o.is_behind and not o.dropped and o.stuck_for_s < STOPPED_AFTER_S for o in self.outboxes):  # noqa: ASYNC110
            await asyncio.sleep(0.001)

    async def close(self, end: End) -> None:
        """Send `end`, and stay for as long as any client is still taking its backlog."""
        self._ended = end
        self._server.close(close_connections=False)
        for outbox in self.outboxes:
            outbox.end(end)
        while reading := [outbox for outbox in self.outboxes if not outbox.dropped]:
            for outbox in reading:
                if outbox.stuck_for_s > GOODBYE_S / 2:
                    outbox.drop()
            await asyncio.sleep(0.01)
        if self.outboxes:
            await asyncio.sleep(0.2)  # for the word to the dropped ones to reach the system's buffer
        for outbox in list(self.outboxes):
            outbox.connection.transport.abort()

    def _check(self, connection: ServerConnection, request: Request) -> Response | None:
        path, _, query_text = request.path.partition("?")
        query = parse_qs(query_text)
        host, origins = ",".join(request.headers.get_all("Host")), request.headers.get_all("Origin")
        if refusal := self.access.refusal(
            host, ",".join(origins) if origins else None, query.get("token", [""])[0]
        ):
            return connection.respond(HTTPStatus.FORBIDDEN, refusal)
        if path != "/feed":
            return connection.respond(HTTPStatus.NOT_FOUND, "The feed is a WebSocket at /feed.")
        if len(self.outboxes) >= MAX_CLIENTS:
            return connection.respond(
                HTTPStatus.SERVICE_UNAVAILABLE, f"The feed has its {MAX_CLIENTS} clients."
            )
        try:
            Selection.parse(query)
        except SettingsError as error:
            return connection.respond(HTTPStatus.BAD_REQUEST, str(error))
        return None

    async def _serve_client(self, connection: ServerConnection) -> None:
        assert connection.request
        outbox = Outbox(connection, Selection.parse(parse_qs(connection.request.path.partition("?")[2])))
        state = outbox.selection.of(self.state.messages())
        session: list[Message] = [
            Session(__version__, list(self.state.quality), self.settings.as_tables(), state)
        ]
        outbox.put(session, packets(session))
        if self._ended:
            outbox.end(self._ended)
        self.outboxes.append(outbox)
        self.first_client.set()
        sender = asyncio.create_task(outbox.send_backlog())
        try:
            with suppress(ConnectionClosed):
                async for _ in connection:
                    pass
        finally:
            self.outboxes.remove(outbox)
            sender.cancel()
            connection.transport.abort()  # or a second Ctrl-C would wait for a stopped client's goodbye
