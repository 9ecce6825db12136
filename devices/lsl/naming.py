"""Name a stream's viewer, and find the settings that are meant for them."""

from collections.abc import Collection

import msgspec

from streamgaze.screen import ScreenSettings
from streamgaze.settings import Settings

from .description import Description
from .inlet import Outlet
from .layout import Layout, choose_layout, overlay


def handles(outlet: Outlet) -> list[str]:
    """The ways to refer to a stream, from the loosest to the most exact."""
    by_id = [f"{outlet.name}#{outlet.source_id}"] if outlet.source_id else []
    return [outlet.name, f"{outlet.name}@{outlet.host}", *by_id]


def viewer_names(outlet: Outlet, listed: Collection[Outlet], settings: Settings) -> list[str]:
    """The handle that the settings use, or else the first that no other stream shares."""
    if key := _settings_key(outlet, settings):
        return [key]
    shared = {name for other in listed if other.identity != outlet.identity for name in handles(other)}
    return [name for name in handles(outlet) if name not in shared][:1] or [outlet.name]


def layout_for(outlet: Outlet, stream: Description, settings: Settings) -> Layout:
    key = _settings_key(outlet, settings)
    if key is None:
        return choose_layout(stream, settings.lsl)
    own = settings.viewers[key]
    layout = choose_layout(stream, overlay(settings.lsl, own.lsl))
    # A namesake gets a numbered name, under which the core would not find this geometry.
    given: ScreenSettings = layout.device.given.under(own)
    return layout._replace(device=msgspec.structs.replace(layout.device, given=given))


def _settings_key(outlet: Outlet, settings: Settings) -> str | None:
    return next((name for name in reversed(handles(outlet)) if name in settings.viewers), None)
