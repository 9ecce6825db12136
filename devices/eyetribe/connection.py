"""One connection to an EyeTribe server: the handshake, heartbeats, and what the server says of itself."""

import asyncio
from collections import deque
from collections.abc import Callable
from typing import Any

import msgspec

from streamgaze.clock import now
from streamgaze.errors import SourceError

from .protocol import Frame, Reply, Request, Splitter, Values, encode, frames_in

STATE_KEYS = ["trackerstate", "iscalibrated", "framerate"]
SCREEN_KEYS = ["screenresw", "screenresh", "screenpsyw", "screenpsyh"]
PATIENCE_S = 3.0
ASK_EVERY_S = 1.0
BEAT_EVERY_S, FASTEST_BEAT_S = 0.25, 0.02
READ_BYTES = 16 << 10
_CHANGES = {800: STATE_KEYS, 801: SCREEN_KEYS, 802: STATE_KEYS}
# Newer servers may refuse these two, and one refused key spoils a whole request.
_PUSH = Request("tracker", "set", {"push": True})
_INTERVAL = Request("tracker", "get", ["heartbeatinterval"])


def positive(value: object) -> float | None:
    """Servers give 0 for what they do not know."""
    return float(value) if isinstance(value, int | float) and 0 < value < 1e4 else None


class Connection:
    def __init__(
        self, heard: Callable[["Connection", list[Frame], float], None], tell: Callable[[str], None]
    ):
        """`heard` is called after each read, with its frames and their time of arrival."""
        self.facts: dict[str, Any] = {}
        self.frameless_s = 0.0
        self._heard, self._tell = heard, tell
        self._asked: deque[Request] = deque()  # replies come in order, and old servers echo no id
        self._beat_s: float | None = BEAT_EVERY_S
        self._quiet_s = self._unanswered_s = 0.0

    @property
    def knows_screen(self) -> bool:
        return not any(key in SCREEN_KEYS for request in self._asked for key in request.values or ())

    async def run(self, host: str, port: int) -> None:
        """Ends only by an error or by being cancelled."""
        try:
            async with asyncio.timeout(PATIENCE_S):
                reader, self._writer = await asyncio.open_connection(host, port)
        except (OSError, UnicodeError):
            raise SourceError(
                "No EyeTribe server answers there: check the address, and start the server "
                "(with --remote=true if it is on another computer)."
            ) from None
        for request in (Request("tracker", "get", STATE_KEYS + SCREEN_KEYS), _PUSH, _INTERVAL):
            self._ask(request)
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._listen(reader))
                tasks.create_task(self._keep_alive())
        except* SourceError as failures:
            raise failures.exceptions[0] from None
        finally:
            self._writer.transport.abort()

    async def _listen(self, reader: asyncio.StreamReader) -> None:
        splitter = Splitter(Reply)
        while data := await _read(reader):
            arrived, replies = now(), splitter.feed(data)
            frames = frames_in(replies)
            for reply in replies:
                if reply.statuscode and not (reply.values and type(reply.values.frame) is Frame):
                    self._handle(reply)
            if frames:
                self._quiet_s = self.frameless_s = 0.0
            if splitter.skipped:
                self._tell("Some of what the server sent is unreadable, and is skipped.")
            self._heard(self, frames, arrived)
            await asyncio.sleep(0)  # reading a backlog never waits, and others must have their turn
        raise SourceError("The EyeTribe server closed the connection: check that it is running.")

    async def _keep_alive(self) -> None:
        """Time is counted in turns, so that a pause of our own is not blamed on the server."""
        while True:
            await asyncio.sleep(pause := self._beat_s or BEAT_EVERY_S)
            self._quiet_s += pause
            self._unanswered_s += pause if self._asked else 0
            self.frameless_s += pause
            if self._quiet_s > PATIENCE_S:
                raise SourceError(
                    "The port is open, but no EyeTribe messages come: check the port, or restart the server."
                )
            if self._unanswered_s > PATIENCE_S:  # the reply was garbled, and frames must not wait for it
                self._unanswered_s = 0.0
                self._asked.clear()
            if self._beat_s:
                self._writer.write(encode(Request("heartbeat")))
            # Without frames, only a question tells an idle server from a hung one.
            if self.frameless_s >= ASK_EVERY_S and not self._asked:
                self._ask(Request("tracker", "get", STATE_KEYS))

    def _ask(self, request: Request) -> None:
        if request not in self._asked:
            self._asked.append(request)
            self._writer.write(encode(request))

    def _handle(self, reply: Reply) -> None:
        self._quiet_s, values, refused = 0.0, reply.values or Values(), reply.statuscode != 200
        if keys := _CHANGES.get(reply.statuscode):
            return self._ask(Request("tracker", "get", keys))
        if reply.category == "heartbeat":
            self._beat_s = None if refused else self._beat_s
            return
        request, self._unanswered_s = self._asked.popleft() if self._asked else None, 0.0
        if not refused:
            facts = self.facts | {k: v for k, v in msgspec.structs.asdict(values).items() if v is not None}
            if facts != self.facts:  # a tracker that was just plugged in needs time for its first frame
                self.facts, self.frameless_s = facts, 0.0
            if isinstance(interval_ms := values.heartbeatinterval, int | float):
                wanted = min(max(interval_ms, 2000 * FASTEST_BEAT_S), 2000 * BEAT_EVERY_S) / 2000
                self._beat_s = wanted if interval_ms > 0 else None
        elif reply.statuscode == 400 and request in (_PUSH, _INTERVAL):
            pass
        elif reply.statuscode == 400 and request and len(request.values or ()) > 1:
            for key in request.values or ():
                self._ask(Request("tracker", "get", [key]))
        else:
            what = "refused a request" if reply.statuscode == 400 else "reports a fault of its own"
            reason = str(values.statusmessage or "no reason given")[:200]
            self._tell(f"The server {what} (status {reply.statuscode}: {reason}). If gaze stops, restart it.")


async def _read(reader: asyncio.StreamReader) -> bytes:
    try:
        return await reader.read(READ_BYTES)
    except OSError:
        return b""
