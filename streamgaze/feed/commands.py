"""What a client may send. docs/feed.md describes each command."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from streamgaze.errors import SettingsError
from streamgaze.inputs import Name, Position, Rate, Size, Where
from streamgaze.screen import Positive

Stamp = Annotated[float, Meta(gt=-1e11, lt=1e11)]
_Share = Annotated[float, Meta(ge=-100, le=100)]
_Extent = Annotated[float, Meta(gt=1e-4, le=100)]


class Command(msgspec.Struct, tag=str.lower, forbid_unknown_fields=True, kw_only=True):
    id: int | str | None = None


class Ping(Command):
    pass


class History(Command):
    pass


class Link(Command):
    viewer: Name | None = None


class Marker(Command):
    text: Annotated[str, Meta(min_length=1, max_length=4096)]
    viewer: Name | None = None
    t: Stamp | None = None


class Configure(Command):
    clusters: dict[str, Any]


class Draw(Command):
    area: dict[str, Any]


class Erase(Command):
    name: Name
    stimulus: Name | None = None


class Replay(Command):
    playing: bool | None = None
    speed: Annotated[float, Meta(ge=0.01, le=1000)] | None = None
    position: Stamp | None = None


class Playback(Command):
    action: Literal["start", "pause", "resume", "seek", "stop"]
    viewer: Name | None = None
    t: Stamp | None = None
    position: Position | None = None
    stimulus: Name | None = None
    fps: Rate | None = None
    size: Size | None = None
    rect: Where | None = None


class Watch(Command):
    playing: bool | None = None
    position: Position | None = None
    viewer: Name | None = None


class Shown(Command):
    t: Stamp
    position: Position
    playing: bool
    picture: tuple[_Share, _Share, _Extent, _Extent]
    sought: bool = False


class Pointer(Command):
    screen: tuple[Positive, Positive]
    samples: Annotated[list[tuple[Stamp, _Share | None, _Share | None]], Meta(min_length=1, max_length=500)]


_FOR_EXPERIMENTERS = (Ping, History, Link, Marker, Configure, Draw, Erase, Replay, Playback, Watch)
_FOR_PARTICIPANTS = (Ping, Shown, Pointer)


def decode(data: str | bytes) -> dict[str, Any]:
    try:
        fields = msgspec.json.decode(data, type=dict[str, Any])
    except (ValueError, RecursionError):
        raise SettingsError('A command is one JSON object, such as {"type": "ping"}.') from None
    return fields


def parse(fields: dict[str, Any], from_participant: bool) -> Command:
    allowed = {c.__name__.lower(): c for c in (_FOR_PARTICIPANTS if from_participant else _FOR_EXPERIMENTERS)}
    if not isinstance(name := fields.get("type"), str) or name not in allowed:
        raise SettingsError(f"This connection takes the commands {', '.join(allowed)}.")
    try:
        command: Command = msgspec.convert(fields, allowed[name])
    except msgspec.ValidationError as error:
        raise SettingsError(f"The command {name} is wrong: {str(error)[:200]}.") from None
    return command
