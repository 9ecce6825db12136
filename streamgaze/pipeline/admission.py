"""Let a device's viewer in: settle their geometry, and convert their samples to pixels.

This is part of the core so that recordings hold what the device sent. A geometry that was wrong or missing
on the day can then be put right afterwards.
"""

import math
from collections.abc import Container, Iterable

from streamgaze.device import Device
from streamgaze.errors import SettingsError
from streamgaze.inputs import Announce, Chunk, Input, Join, Note
from streamgaze.messages import Gaze, Message
from streamgaze.screen import Screen, ScreenSettings
from streamgaze.settings import Settings


def geometry_of(name: str, device: Device, settings: Settings) -> ScreenSettings:
    return device.stated.under(settings.screen, device.given, settings.viewer(name))


def pixel_screen(name: str, device: Device, settings: Settings, source: str) -> Screen | None:
    """A screen that is good for converting to pixels and no more, or None where there is nothing to convert."""
    if device.in_pixels:
        return None
    any_size = ScreenSettings() if device.unit == "deg" else ScreenSettings(None, None, 1, 1, 1)
    return any_size.under(geometry_of(name, device, settings)).complete(source, device.scene)


def place(name: str, source: str, device: Device, settings: Settings) -> tuple[Screen, bool, list[Note]]:
    """A viewer's screen, whether their gaze is in the stimulus's space, and what the user should know."""
    geometry = geometry_of(name, device, settings)
    screen = geometry.complete(source, device.scene)
    remarks = []
    if device.scene and not geometry.shares_stimulus:
        remarks.append(
            "Gaze is in a scene camera's picture, so it is kept out of the audience's frames and clusters. "
            "If that picture is the stimulus, set shares_stimulus = true."
        )
        if not geometry.field_of_view_deg:
            remarks.append("Degrees come from the screen's size. For a scene camera, pass --field-of-view.")
    width, height = settings.screen.width_px, settings.screen.height_px
    if width and height and (width, height) != (screen.width_px, screen.height_px):
        remarks.append(f"This viewer's own resolution is used, {screen.width_px:g}x{screen.height_px:g}.")
    return screen, not device.scene or bool(geometry.shares_stimulus), [Note(r, name) for r in remarks]


class Admission:
    def __init__(self, settings: Settings) -> None:
        self.refused: set[str] = set()
        self._settings = settings
        self._converted: dict[str, tuple[Device, Screen]] = {}

    def admit(self, news: Announce) -> list[Input]:
        name, chosen = news.viewer, self._settings.frames.video_start
        try:
            screen, on_stimulus, notes = place(name, name, news.device, self._settings)
        except SettingsError as error:
            self.refused.add(name)
            return [
                Note(f"{error} Until then this viewer gives no results, but can be recorded.", name, "error")
            ]
        if not news.device.in_pixels:
            self._converted[name] = (news.device, screen)
        start = 0.0 if chosen is None else None
        if isinstance(chosen, float | int):
            start = chosen + news.clock_offset_s - news.origin
        return [*notes, Join(name, screen, news.origin, start, news.since, on_stimulus, live=True)]

    def in_pixels(self, chunk: Chunk) -> Chunk:
        if chunk.viewer not in self._converted:
            return chunk
        device, screen = self._converted[chunk.viewer]
        return Chunk(chunk.viewer, chunk.t, *device.to_pixels(chunk.x, chunk.y, screen))

    def newest_gaze(self, inputs: Iterable[Input], known: Container[str]) -> list[Message]:
        newest: dict[str, Message] = {}
        for chunk in inputs:
            if type(chunk) is Chunk and len(chunk.t) and chunk.viewer in known:
                t, x, y = chunk.t.item(-1), chunk.x.item(-1), chunk.y.item(-1)
                if conversion := self._converted.get(chunk.viewer):
                    x, y = map(float, conversion[0].to_pixels(x, y, conversion[1]))
                seen = math.isfinite(x + y)
                newest[chunk.viewer] = Gaze(chunk.viewer, t, x if seen else None, y if seen else None)
        return list(newest.values())
