"""What an LSL stream says about itself, live or in an XDF file."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple
from xml.etree import ElementTree

from streamgaze.errors import SettingsError, SourceError
from streamgaze.screen import ScreenSettings
from streamgaze.settings import checked

GEOMETRY_TAG = "streamgaze_screen"
MAX_CHANNELS = 1024
MAX_XML = 1_000_000
_MARKER_TYPES = {"markers", "marker", "events", "event", "triggers", "trigger", "ttl"}


class Channel(NamedTuple):
    label: str = ""
    type: str = ""  # this and the rest are in lower case
    eye: str = ""
    unit: str = ""
    space: str = ""


class Description(NamedTuple):
    name: str
    type: str
    channels: tuple[Channel, ...]  # one for each channel, described or not
    rate_hz: float = 0.0
    numeric: bool = True
    screen: ScreenSettings = ScreenSettings()


def is_gaze(name: str, kind: str) -> bool:
    """Pupil Core also types its pupil positions as gaze."""
    return kind.strip().lower() == "gaze" and "pupillometry" not in name.lower()


def is_markers(kind: str) -> bool:
    return kind.strip().lower() in _MARKER_TYPES


def from_xml(xml: str) -> Description:
    if len(xml) > MAX_XML:
        raise SourceError(f"Its description is over {MAX_XML:,} characters: shorten it in the sending app.")
    try:
        return from_header(_as_tables(ElementTree.fromstring(xml)))
    except ElementTree.ParseError as error:
        raise SourceError(f"Its description is not valid XML ({error}): correct the sending app.") from None


def from_header(info: Mapping[str, Any]) -> Description:
    """From the `info` of a pyxdf stream, in which each tag maps to a list of its contents."""
    count = _number(info, "channel_count")
    if not 1 <= count <= MAX_CHANNELS:
        raise SourceError(f"It has {count:,.0f} channels: send from 1 to {MAX_CHANNELS:,}.")
    desc = _first(info, "desc")
    described = [_channel(entry) for entry in _all(_first(desc, "channels"), "channel")]
    channels = (*described, *[Channel()] * int(count))[: int(count)]
    geometry = _first(desc, GEOMETRY_TAG)
    sizes = {name: size for name in ScreenSettings.__struct_fields__ if (size := _number(geometry, name))}
    try:
        screen = checked(sizes, ScreenSettings)
    except SettingsError:
        screen = ScreenSettings()  # so the user is asked for it
    numeric, rate_hz = _text(info, "channel_format") != "string", _number(info, "nominal_srate")
    return Description(_text(info, "name"), _text(info, "type"), channels, rate_hz, numeric, screen)


def _channel(entry: Any) -> Channel:
    kind = _text(entry, "type") or _text(entry, "metatype")
    rest = (_text(entry, tag).lower() for tag in ("eye", "unit", "coordinate_system"))
    return Channel(_text(entry, "label"), kind.lower(), *rest)


def _as_tables(element: ElementTree.Element, depth: int = 4) -> Any:
    if not len(element) or not depth:
        return element.text
    tables: dict[str, list[Any]] = {}
    for child in element:
        tables.setdefault(child.tag, []).append(_as_tables(child, depth - 1))
    return tables


def _all(table: Any, tag: str) -> list[Any]:
    return list(table.get(tag) or ()) if isinstance(table, Mapping) else []


def _first(table: Any, tag: str) -> Any:
    return next(iter(_all(table, tag)), None)


def _text(table: Any, tag: str) -> str:
    return value.strip() if isinstance(value := _first(table, tag), str) else ""


def _number(table: Any, tag: str) -> float:
    try:
        return value if math.isfinite(value := float(_text(table, tag))) else 0.0
    except ValueError:
        return 0.0
