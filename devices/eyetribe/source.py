"""`eyetribe://HOST[:PORT]`: one tracker, through its server."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import urlsplit

from streamgaze.device import Device
from streamgaze.errors import SourceError
from streamgaze.live.clock_map import Piece
from streamgaze.live.intake import Intake
from streamgaze.screen import ScreenSettings
from streamgaze.sources import Context, LiveSource

from .connection import PATIENCE_S, SCREEN_KEYS, Connection, positive
from .gaze import GazeReader
from .protocol import DEFAULT_PORT, Frame

MAX_HELD_READS = 2000
MAX_REMARKS = 20  # different ones, between two spells of health
_TROUBLES = {
    1: "The tracker is not plugged in: connect it to a USB 3 port.",
    2: "The tracker's firmware does not suit the server: update the firmware.",
    3: "The tracker is on a slow USB port: move it to a USB 3 port.",
    4: "The tracker is plugged in but sends no picture: unplug it and plug it in again.",
}
_UNCALIBRATED = "The tracker is not calibrated, so it gives no gaze: calibrate it in EyeTribe UI."
_NO_FRAMES = "The server answers but sends no gaze: restart it."


def open_eyetribe(addresses: Sequence[str], context: Context) -> list["EyeTribe"]:
    sources = [EyeTribe(*place) for place in dict.fromkeys(map(_host_and_port, addresses))]
    if context.needs_geometry:  # the server will tell all but the distance
        context.settings.require_geometry(sources[0].name, ScreenSettings(1, 1, 1, 1))
    return sources


class EyeTribe(LiveSource):
    def __init__(self, host: str, port: int) -> None:
        self.name = f"eyetribe://{f'[{host}]' if ':' in host else host}:{port}"
        self._host, self._port = host, port
        self._viewer = f"eyetribe-{host}" + ("" if port == DEFAULT_PORT else f"-{port}")
        self._gaze = GazeReader()
        self._device = Device("TheEyeTribe")
        self._facts: dict[str, Any] = {}
        self._held: list[Piece] = []  # until the screen that they belong to is known
        self._trouble: str | None = None
        self._remarks: set[str] = set()

    async def run(self, intake: Intake) -> None:
        self._intake = intake
        try:
            await Connection(self._heard, self._remark).run(self._host, self._port)
        except asyncio.CancelledError:
            self._hand_in()
            raise
        except SourceError:
            if self.name in intake.links:  # otherwise the next connection may yet tell the screen
                self._hand_in()
            raise

    async def survey(self) -> list[str]:
        remarks: list[str] = []

        def heard(connection: Connection, *_: object) -> None:
            if connection.knows_screen:
                asking.cancel()

        connection = Connection(heard, remarks.append)
        asking = asyncio.create_task(connection.run(self._host, self._port))
        try:
            await asyncio.wait([asking], timeout=2 * PATIENCE_S)
        finally:
            asking.cancel()
        if asking.done() and not asking.cancelled():
            asking.result()
        device, rate = (
            _with_screen(self._device, connection.facts),
            positive(connection.facts.get("framerate")),
        )
        px, cm = device.given, device.stated
        return [
            f"Viewer {self._viewer}: TheEyeTribe{f' at {rate:g} Hz' if rate else ''}, unsmoothed gaze in pixels.",
            f"Resolution: {px.width_px:g}x{px.height_px:g}."
            if px.width_px
            else "Resolution unknown: pass --screen.",
            f"Size: {cm.width_cm:g}x{cm.height_cm:g} cm."
            if cm.width_cm
            else "Size unknown: pass --screen-size.",
            _trouble_in(connection) or "It is ready. Pass --distance, which the tracker does not measure.",
            *list(dict.fromkeys(remarks))[:MAX_REMARKS],
        ]

    def _heard(self, connection: Connection, frames: list[Frame], arrived: float) -> None:
        if frames:
            self._held.append(Piece(*self._gaze.samples(frames), arrived))
        if connection.knows_screen and connection.facts != self._facts:
            self._facts = dict(connection.facts)
            self._device = _with_screen(self._device, self._facts)
        waited = self._held and arrived - self._held[0].arrived > PATIENCE_S
        if connection.knows_screen or waited or len(self._held) >= MAX_HELD_READS:
            self._hand_in()
        if "trackerstate" in connection.facts and (trouble := _trouble_in(connection)) != self._trouble:
            self._trouble = trouble
            self._remarks.clear()
            self._note(trouble or "The tracker is ready.", "error" if trouble else "info")

    def _hand_in(self) -> None:
        if self._held:
            link = self._intake.link(self.name, [self._viewer], self._device)
            link.gap_s = 0.0
            for t, x, y, arrived in self._held:
                link.push(t, x, y, arrived=arrived)
            self._held = []

    def _remark(self, text: str) -> None:
        if text not in self._remarks and len(self._remarks) < MAX_REMARKS:
            self._remarks.add(text)
            self._note(text, "warning")

    def _note(self, text: str, level: str) -> None:
        self._intake.note(f"{self.name}: {text}", level=level)


def _trouble_in(connection: Connection) -> str | None:
    if state := connection.facts.get("trackerstate"):
        known = _TROUBLES.get(state) if isinstance(state, int) else None
        return known or "The tracker is in a state that is not documented: restart the server."
    if connection.facts.get("iscalibrated") is False:
        return _UNCALIBRATED
    return _NO_FRAMES if connection.frameless_s > PATIENCE_S else None


def _with_screen(device: Device, facts: Mapping[str, Any]) -> Device:
    """What a restarted server does not know yet stays as it was, and so does the viewer."""
    width, height, width_m, height_m = (positive(facts.get(key)) for key in SCREEN_KEYS)
    given, stated = device.given, device.stated
    if width and height:
        given = ScreenSettings(width, height)
    if width_m and height_m and min(width_m, height_m) > 0.01:
        stated = ScreenSettings(width_cm=round(100 * width_m, 4), height_cm=round(100 * height_m, 4))
    return Device(device.description, stated=stated, given=given)


def _host_and_port(address: str) -> tuple[str, int]:
    try:
        parts = urlsplit(address)
        if parts.port != 0 and not (parts.path.strip("/") or parts.query or "@" in parts.netloc):
            return parts.hostname or "127.0.0.1", parts.port or DEFAULT_PORT
    except ValueError:
        pass
    raise SourceError(
        "Write an EyeTribe's address as eyetribe://HOST or eyetribe://HOST:PORT, with a port up to 65535."
    )
