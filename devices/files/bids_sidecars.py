"""What a BIDS run's sidecars say about its columns, units and screen."""

from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec

from streamgaze.device import Origin, Unit
from streamgaze.errors import SourceError
from streamgaze.recording import Recording, TableOptions
from streamgaze.screen import Positive, ScreenSettings

from .bids_files import sidecar

_Sidecar = TypeVar("_Sidecar")
_UNITS: dict[str, Unit] = {
    **dict.fromkeys(("px", "pixel", "pixels"), "px"),
    **dict.fromkeys(("deg", "degree", "degrees", "°", "dva"), "deg"),
    **dict.fromkeys(("fraction", "normalized", "normalised"), "fraction"),
}
_ORIGINS: dict[str, Origin] = {
    "left top": "top-left",
    "bottom left": "bottom-left",
    "center center": "centre",
}
_Metres = Annotated[float, msgspec.Meta(gt=0, le=1e4)]


class Column(msgspec.Struct, rename="pascal", frozen=True):
    units: str = ""


class Physio(msgspec.Struct):
    Columns: list[str] = []
    SamplingFrequency: Positive | None = None
    StartTime: float = 0.0
    RecordedEye: str = ""
    SampleCoordinateSystem: str = "gaze-on-screen"
    SceneCamera: ScreenSettings | None = None  # ours, as BIDS has no place for a head-worn camera
    timestamp: Column = Column()
    x_coordinate: Column = Column()
    y_coordinate: Column = Column()


class PhysioEvents(msgspec.Struct):
    Columns: list[str] = []
    OnsetSource: str = ""
    ForeignIndexColumn: str = "n/a"  # the draft standard's name for it


class _Presentation(msgspec.Struct):
    """Any of these may be n/a, and the distance may be the eye's position in three dimensions."""

    ScreenDistance: _Metres | list[float] | str = ""
    ScreenOrigin: list[str] | str = ""
    ScreenResolution: tuple[Positive, Positive] | str = ""
    ScreenSize: tuple[_Metres, _Metres] | str = ""


def described(path: Path, suffix: str, kind: type[_Sidecar]) -> _Sidecar:
    return _converted(sidecar(path, suffix), suffix, kind)


def _converted(values: Any, suffix: str, kind: type[_Sidecar]) -> _Sidecar:
    try:
        return msgspec.convert(values, kind, strict=False)
    except msgspec.ValidationError as error:
        raise SourceError(f"its {suffix}.json does not follow BIDS ({error}); correct it.") from None


def describe_space(recording: Recording, physio: Physio, options: TableOptions) -> None:
    """Set the recording's unit, origin and geometry."""
    units = {column.units.lower() for column in (physio.x_coordinate, physio.y_coordinate)}
    if not (unit := options.unit or (_UNITS.get(min(units)) if len(units) == 1 else None)):
        raise SourceError(
            f"its sidecar gives the gaze's Units as {max(units)!r}, not pixel, fraction or degree; "
            "convert the positions, or pass --unit px, fraction or deg."
        )
    stated = sidecar(recording.path, "events").get("StimulusPresentation", {})
    screen = _converted(stated, "events", _Presentation)
    corner = " ".join(sorted(screen.ScreenOrigin)).lower() if isinstance(screen.ScreenOrigin, list) else ""
    origin = options.origin or _ORIGINS.get(corner.replace("centre", "center"))
    if corner and not origin:
        raise SourceError(f"its ScreenOrigin is {corner!r}; convert the positions, or pass --origin.")
    recording.unit, recording.origin = unit, origin or "top-left"
    if physio.SceneCamera:
        recording.scene, recording.given = True, physio.SceneCamera
        return
    if not origin:
        recording.notes.append(
            "No ScreenOrigin is given, so y was taken to point down; --origin sets another."
        )
    elif origin == "centre" and not options.origin:
        recording.notes.append(
            "BIDS does not say which way y points from the centre; it was taken to point up."
        )
    if physio.SampleCoordinateSystem != "gaze-on-screen":
        recording.scene = True
        recording.notes.append(f"Its coordinates are {physio.SampleCoordinateSystem}, not gaze on a screen.")
    pixels = screen.ScreenResolution if isinstance(screen.ScreenResolution, tuple) else (None, None)
    metres = screen.ScreenSize if isinstance(screen.ScreenSize, tuple) else (None, None)
    distance = screen.ScreenDistance if isinstance(screen.ScreenDistance, float) else None
    width_cm, height_cm, distance_cm = (round(100 * m, 10) if m else None for m in (*metres, distance))
    recording.stated = ScreenSettings(pixels[0], pixels[1], width_cm, height_cm, distance_cm)
