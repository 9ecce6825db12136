"""The WebSocket server: admits clients, and hands each batch of messages to their outboxes."""

import asyncio
import errno
import logging
import socket
from collections.abc import Awaitable, Callable, Sequence
from http import HTTPStatus
from pathlib import Path
from typing import Any, cast
from urllib.parse import parse_qs, urlencode

from websockets.asyncio.server import Server, ServerConnection, serve
from websockets.http11 import Request, Response

from streamgaze import __version__
from streamgaze.errors import SettingsError
from streamgaze.feed.access import Access
from streamgaze.feed.commands import Command
from streamgaze.feed.conversation import Conversation
from streamgaze.feed.doorway import Doorway
from streamgaze.feed.outbox import GOODBYE_S, STOPPED_AFTER_S, Outbox, packets
from streamgaze.feed.selection import Selection
from streamgaze.feed.site import Site
from streamgaze.feed.state import CurrentState
from streamgaze.feed.watchers import Watchers
from streamgaze.messages import End, Media, Message, Offer, Session
from streamgaze.settings import Settings

WATCH_PATH = "/feed/watch"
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
        self.host, self.port = host, port
        self.media, self.offer = Media(), Offer()
        self.media_file: Path | None = None  # the stimulus, in a form that browsers show
        # Set while the session runs.
        self.obey: Callable[[Command, str | None], Awaitable[None] | None] | None = None
        self.access = Access(host, origins)
        self.state = CurrentState(settings.as_tables())
        self.watchers = Watchers()
        self.first_client = asyncio.Event()
        self.outboxes: list[Outbox] = []
        self._ended: End | None = None
        self._server: Server
        self._http: Any = None

    @property
    def url(self) -> str:
        return self._address("ws", self.host, "/feed", token=self.access.token)

    @property
    def dashboard_url(self) -> str:
        return self._address("http", self._public_host, "/", token=self.access.token)

    def watch_url(self, viewer: str | None = None) -> str:
        key = self.access.token and self.access.key(viewer or "")
        return self._address("http", self._public_host, "/watch", viewer=viewer, key=key)

    @property
    def _public_host(self) -> str:
        return socket.gethostname() if self.host in ("0.0.0.0", "::") else self.host

    def _address(self, scheme: str, host: str, path: str, **query: str | None) -> str:
        text = urlencode({name: value for name, value in query.items() if value})
        return f"{scheme}://{f'[{host}]' if ':' in host else host}:{self.port}{path}{text and '?'}{text}"

    async def start(self) -> None:
        try:
            self._server = await serve(
                self._serve_client,
                self.host,
                self.port,
                process_request=self._check,
                create_connection=cast(Any, self._doorway),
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
        if self._http:
            await self._http.shutdown(0.1)

    def _doorway(self, *arguments: Any, **options: Any) -> Doorway:
        return Doorway(lambda: ServerConnection(*arguments, **options), self._page_protocol)

    def _page_protocol(self) -> asyncio.Protocol:
        self._http = self._http or Site(self.access, self.media_file).server(_QUIET)
        protocol: asyncio.Protocol = self._http()
        return protocol

    def _check(self, connection: ServerConnection, request: Request) -> Response | None:
        path, _, query_text = request.path.partition("?")
        query = parse_qs(query_text)
        host, origins = ",".join(request.headers.get_all("Host")), request.headers.get_all("Origin")
        refusal = self.access.foreign(host, ",".join(origins) if origins else None)
        if refusal := refusal or self.access.stranger(
            {k: v[0] for k, v in query.items()}, path == WATCH_PATH
        ):
            return connection.respond(HTTPStatus.FORBIDDEN, refusal)
        if path not in ("/feed", WATCH_PATH):
            return connection.respond(HTTPStatus.NOT_FOUND, "The feed is a WebSocket at /feed.")
        if len(self.outboxes) >= MAX_CLIENTS:
            return connection.respond(
                HTTPStatus.SERVICE_UNAVAILABLE, f"The feed has its {MAX_CLIENTS} clients."
            )
        try:
            if path != WATCH_PATH:
                Selection.parse(query)
        except SettingsError as error:
            return connection.respond(HTTPStatus.BAD_REQUEST, str(error))
        return None

    async def _serve_client(self, connection: ServerConnection) -> None:
        assert connection.request
        path, _, query_text = connection.request.path.partition("?")
        query = parse_qs(query_text)
        participant = query.get("viewer", [""])[0] if path == WATCH_PATH else None
        selection = Selection.parse(query) if participant is None else Selection.for_participant(participant)
        outbox = Outbox(connection, selection)
        known = (list(self.state.quality), self.state.settings) if participant is None else ([], {})
        outbox.send(
            [Session(__version__, *known, selection.of(self.state.messages()), self.media, self.offer)]
        )
        if self._ended:
            outbox.end(self._ended)
        self.outboxes.append(outbox)
        self.first_client.set()
        sender = asyncio.create_task(outbox.send_backlog())
        try:
            await Conversation(self, outbox, participant).listen()
        finally:
            self.outboxes.remove(outbox)
            sender.cancel()
            connection.transport.abort()  # or a second Ctrl-C would wait for a stopped client's goodbye
