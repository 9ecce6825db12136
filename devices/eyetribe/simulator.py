"""`simulate eyetribe`: one pretended server for each viewer."""

import asyncio
import math
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from datetime import datetime
from typing import Any

from streamgaze.device import Floats
from streamgaze.errors import SettingsError

from ..rehearsal import Actor, Show
from .gaze import EYES, FAIL, GAZE, PRESENCE, WRAP_MS
from .protocol import Request, Splitter, encode

HOST = "127.0.0.1"
GATHER_S = 2.5  # longer than a client's longest pause between attempts
LISTENING_S = 0.2  # a client that leaves sooner was only looking
MAX_BACKLOG_BYTES = 8 << 20


async def simulate_eyetribe(show: Show, port: int, say: Callable[[str], None]) -> None:
    # Simulated viewers loop. Files do not, and keep their stamps so that they give the same results.
    servers = [Server(a, whole_ms=bool(show.loop_s) and a.rate_hz <= 1000) for a in show.actors]
    async with AsyncExitStack() as stack:
        for number, server in enumerate(servers):
            stack.callback(server.close)
            say(f"{server.actor.name}: {await server.listen(port and port + number)}")
        say("It plays when a client connects. Ctrl-C stops.")
        waited = 0.0
        while waited < (LISTENING_S if all(server.clients for server in servers) else GATHER_S):
            await asyncio.sleep(0.02)
            waited = waited + 0.02 if any(server.clients for server in servers) else 0.0
        await show.perform(lambda number, t, x, y: servers[number].send(t, x, y))
        await asyncio.gather(*(server.finish() for server in servers))


class Server:
    """Like release 0.9.77, it pushes frames to every client and needs no heartbeats."""

    def __init__(self, actor: Actor, whole_ms: bool = True) -> None:
        self.actor, screen = actor, actor.screen
        self.clients: set[asyncio.StreamWriter] = set()
        self.facts: dict[str, Any] = {
            "version": 2,
            "trackerstate": 0,
            "framerate": round(actor.rate_hz),
            "iscalibrated": True,
            "iscalibrating": False,
            "screenindex": 0,
            "screenresw": round(screen.width_px or 0),
            "screenresh": round(screen.height_px or 0),
            "screenpsyw": (screen.width_cm or 0) / 100,
            "screenpsyh": (screen.height_cm or 0) / 100,
        }
        self._whole_ms = whole_ms
        self._phase_ms: float | None = None
        self._listener: asyncio.Server | None = None

    async def listen(self, port: int) -> str:
        try:
            self._listener = await asyncio.start_server(self._serve, HOST, port)
        except (OSError, OverflowError):
            raise SettingsError(
                f"Port {port} is in use or not allowed: choose another with --port."
            ) from None
        return f"eyetribe://{HOST}:{self._listener.sockets[0].getsockname()[1]}"

    def send(self, t: Floats, x: Floats, y: Floats) -> None:
        if self._phase_ms is None:  # a file's whole milliseconds stay whole
            self._phase_ms = 1000 * (t.item(0) - self.actor.t.item(0)) % 1
        ms = (1000 * t).round() if self._whole_ms else (1000 * t - self._phase_ms).round(3)
        ms -= WRAP_MS * ((ms + WRAP_MS / 2) // WRAP_MS)
        self.broadcast(b"".join(map(frame_message, ms.tolist(), x.tolist(), y.tolist())))

    def broadcast(self, data: bytes) -> None:
        for client in self.clients:
            if client.transport.get_write_buffer_size() > MAX_BACKLOG_BYTES:
                client.transport.abort()
            elif not client.is_closing():
                client.write(data)

    def answer(self, request: Request) -> dict[str, Any]:
        reply = {"category": request.category, "request": request.request, "id": request.id}
        reply = {key: value for key, value in reply.items() if value is not None}
        if request.category == "heartbeat":
            return reply | {"statuscode": 200}
        keys = list(request.values or ())
        known = self.facts if request.request == "get" else {"version"} if request.request == "set" else ()
        if request.category != "tracker" or not keys or any(key not in known for key in keys):
            return reply | {"statuscode": 400, "values": {"statusmessage": "Unknown request or key"}}
        values = {"values": {key: self.facts[key] for key in keys}} if request.request == "get" else {}
        return reply | {"statuscode": 200} | values

    async def finish(self) -> None:
        """Let clients hang up first: closing with a heartbeat unread would discard their last frames."""
        if self._listener:
            self._listener.close()
        for client in self.clients:
            with suppress(OSError):
                client.write_eof()
        for _ in range(round(GATHER_S / 0.02)):
            if self.clients:
                await asyncio.sleep(0.02)

    def close(self) -> None:
        if self._listener:
            self._listener.close()
        for client in self.clients:
            client.close()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        splitter = Splitter(Request)
        self.clients.add(writer)
        try:
            with suppress(OSError, asyncio.CancelledError):  # Python 3.11 logs a handler that is cancelled
                while data := await reader.read(4096):
                    if self._listener and self._listener.is_serving():
                        writer.write(
                            b"".join(encode(self.answer(request)) for request in splitter.feed(data))
                        )
                        await writer.drain()
        finally:
            self.clients.discard(writer)
            writer.close()


def frame_message(time_ms: float, x: float, y: float) -> bytes:
    """A lost frame has every key, with zeros."""
    seen = math.isfinite(x + y)
    gaze = {"x": x, "y": y} if seen else {"x": 0.0, "y": 0.0}
    eye = {"avg": gaze, "raw": gaze, "psize": 22.0 * seen, "pcenter": {"x": 0.5 * seen, "y": 0.5 * seen}}
    frame = {
        "avg": gaze,
        "fix": False,
        "lefteye": eye,
        "raw": gaze,
        "righteye": eye,
        "state": GAZE | EYES | PRESENCE if seen else FAIL,
        "time": int(time_ms) if time_ms % 1 == 0 else time_ms,
        "timestamp": datetime.now().isoformat(" ", "milliseconds"),
    }
    return encode({"category": "tracker", "request": "get", "statuscode": 200, "values": {"frame": frame}})
