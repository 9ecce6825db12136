"""Choose a stream's gaze channels: by the user's word, an app's profile or the XDF convention."""

import re
from typing import NamedTuple

import msgspec

from streamgaze.device import Device, Eyes, Unit
from streamgaze.errors import SourceError
from streamgaze.screen import ScreenSettings
from streamgaze.settings import LslSettings

from .description import Description
from .profiles import PROFILES, Profile

_UNITS: dict[str, Unit] = {
    **dict.fromkeys(("px", "pixel", "pixels"), "px"),
    **dict.fromkeys(("fraction", "normalized", "normalised"), "fraction"),
    **dict.fromkeys(("deg", "degree", "degrees"), "deg"),
}
_UNKNOWN = Profile("XDF convention", None, min_confidence=0.6)
_AXIS = re.compile(r"(?:gaze[ _]?)?([xy])")
_LISTED = 64


class Point(NamedTuple):
    """The channels of one gaze position. It is valid if any of `valid` vouches for it."""

    x: int
    y: int
    valid: tuple[int, ...] = ()


class Layout(NamedTuple):
    device: Device
    points: tuple[Point, ...]  # one, or the left and the right eye's
    eyes: Eyes
    profile: Profile  # with the user's codes for loss
    stamp: int | None  # the channel that replaces LSL's stamps, on the tracker's own clock
    rate_hz: float
    remarks: list[str]


def overlay(general: LslSettings, own: LslSettings | None) -> LslSettings:
    """One viewer's settings on top of the session's."""
    changes = {k: v for k, v in msgspec.structs.asdict(own or general).items() if v is not None}
    if "channels" in changes:
        changes.setdefault("valid_channels", None)
    return msgspec.structs.replace(general, **changes)


def choose_layout(stream: Description, wanted: LslSettings) -> Layout:
    """Raises SourceError, with the channels and the remedy, where it would have to guess."""
    if not stream.numeric:
        raise SourceError("Its channels hold text, not numbers: send gaze as float32 or double64.")
    if not wanted.channels and "pupillometry" in stream.name.lower():
        raise SourceError("It holds pupil positions in the eye cameras, not gaze: read pupil_capture.")
    profile = next((profile for profile in PROFILES if profile.fits(stream)), _UNKNOWN)
    remarks: list[str] = []
    if wanted.channels:
        offered = _by_hand(stream, wanted.channels)
    elif profile is _UNKNOWN:
        offered = _by_convention(stream)
    else:
        offered = _by_profile(stream, profile)
        remarks += filter(None, [profile.remark])
    eyes = wanted.eyes or "average"
    points = _select(offered, wanted.eyes)
    if eyes != "average" and len(points) == 1 and eyes not in offered:
        remarks.append(f"It sends one gaze position, so that is used in spite of eyes = {eyes}.")
    if (valid := wanted.valid_channels) is not None:
        if len(valid) not in (0, len(points)):
            raise _refusal(stream, f"Give {len(points)} valid_channels, one for each x and y")
        flags: list[tuple[int, ...]] = [(_index(stream, name),) for name in valid] or [()] * len(points)
        points = tuple(point._replace(valid=flag) for point, flag in zip(points, flags, strict=True))
    if wanted.lost_value is not None:
        profile = profile._replace(lost_values=(*profile.lost_values, wanted.lost_value))
    if wanted.min_confidence is not None:
        profile = profile._replace(min_confidence=wanted.min_confidence)
    if wanted.unit not in (None, profile.unit):
        profile = profile._replace(limits=None)
    stamp = _index(stream, profile.stamp_ms) if profile.stamp_ms else None
    device = _device(stream, profile, points, wanted)
    return Layout(device, points, eyes, profile, stamp, stream.rate_hz, remarks)


def _device(stream: Description, profile: Profile, points: tuple[Point, ...], wanted: LslSettings) -> Device:
    used = [index for point in points for index in point[:2]]
    stated = {_UNITS.get(stream.channels[index].unit) for index in used}
    if not (unit := wanted.unit or profile.unit or (stated.pop() if len(stated) == 1 else None)):
        raise _refusal(stream, "The unit of its gaze is not known: pass --unit px, fraction or deg")
    origin, camera = wanted.origin or profile.origin, profile.camera
    labels = ", ".join(stream.channels[index].label or str(index) for index in used)
    app = "Chosen channels" if wanted.channels else profile.app
    start = f"the centre, with y {'down' if origin == 'top-left' else 'up'}" if unit == "deg" else origin
    return Device(
        f"LSL, {app}: {labels} in {unit} from {start}{' of a scene camera' * profile.scene}",
        unit,
        origin,
        profile.scene,
        stated=stream.screen.under(camera),
        given=ScreenSettings(camera.width_px, camera.height_px),  # --screen is not about the camera
    )


def _select(offered: dict[str, Point], eyes: Eyes | None) -> tuple[Point, ...]:
    """The tracker's own combined gaze, unless the user says how to treat the eyes."""
    if {"left", "right"} <= offered.keys() and (eyes or "both" not in offered):
        return offered["left"], offered["right"]
    return (offered.get(eyes or "both") or offered.get("both") or next(iter(offered.values())),)


def _by_hand(stream: Description, channels: tuple[str | int, ...]) -> dict[str, Point]:
    if len(channels) not in (2, 4):
        raise _refusal(stream, "Give --lsl-channels as X,Y or as the left and then the right eye's X,Y,X,Y")
    x, y, *right = (_index(stream, name) for name in channels)
    return {"left": Point(x, y), "right": Point(right[0], right[1])} if right else {"both": Point(x, y)}


def _by_profile(stream: Description, profile: Profile) -> dict[str, Point]:
    offered = {}
    for eye in ("both", "left", "right"):
        if labels := getattr(profile, eye).split():
            x, y, *valid = (_index(stream, label) for label in labels)
            offered[eye] = Point(x, y, tuple(valid))
    return offered


def _by_convention(stream: Description) -> dict[str, Point]:
    found: dict[tuple[str, str], list[int]] = {}
    typed = any(channel.type == "screenx" for channel in stream.channels)
    for index, channel in enumerate(stream.channels):
        plain = not typed and not channel.type.startswith("pupil") and _AXIS.fullmatch(channel.label.lower())
        eye = channel.eye if channel.eye in ("left", "right") else "both"
        if not channel.space.startswith("eye"):  # that is an eye camera's picture
            found.setdefault((eye, f"screen{plain[1]}" if plain else channel.type), []).append(index)
    offered, doubt = {}, False
    for eye in ("both", "left", "right"):
        x, y, valid = (found.get((eye, kind), []) for kind in ("screenx", "screeny", "confidence"))
        doubt |= len(x) != len(y) or len(x) > 1
        if x and y:
            offered[eye] = Point(x[0], y[0], tuple(valid or found.get(("both", "confidence"), ())))
    if doubt or not offered:
        raise _refusal(
            stream,
            "It does not say which channels are gaze: pass --lsl-channels X,Y (or X,Y,X,Y for the left and "
            "right eye) and --unit px, fraction or deg",
        )
    return offered


def _index(stream: Description, name: str | int) -> int:
    if isinstance(name, int):
        matches = [name] if 0 <= name < len(stream.channels) else []
    else:
        matches = [i for i, channel in enumerate(stream.channels) if channel.label.lower() == name.lower()]
    if len(matches) != 1:
        cause = "several channels" if matches else "no channel"
        raise _refusal(stream, f"It has {cause} {name!r}: pass --lsl-channels with numbers from this list")
    return matches[0]


def _refusal(stream: Description, cause: str) -> SourceError:
    listed = [
        f"{index} {channel.label[:60] or 'unlabelled'}" + f" ({channel.unit[:20]})" * bool(channel.unit)
        for index, channel in enumerate(stream.channels[:_LISTED])
    ]
    more = len(stream.channels) - len(listed)
    return SourceError(f"{cause}. Its channels are {', '.join(listed)}{f' and {more} more' * bool(more)}.")
