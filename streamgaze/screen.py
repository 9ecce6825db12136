"""Screen geometry, which turns pixels into degrees of visual angle."""

import math
from numbers import Real
from typing import Annotated

import msgspec

from streamgaze.errors import SettingsError


class Screen(msgspec.Struct, frozen=True):
    """A flat screen whose centre is straight ahead of the eye. Pixels start top left, with y down."""

    width_px: float
    height_px: float
    width_cm: float
    height_cm: float
    distance_cm: float

    def __post_init__(self) -> None:
        for name, value in msgspec.structs.asdict(self).items():
            if not (isinstance(value, Real) and 0 < float(value) < math.inf):
                raise SettingsError(f"The screen's {name} must be a positive number, not {value!r}.")

    @property
    def distance_px(self) -> tuple[float, float]:
        """The viewing distance in horizontal and in vertical pixels."""
        return (
            self.distance_cm * self.width_px / self.width_cm,
            self.distance_cm * self.height_px / self.height_cm,
        )

    def degrees(self, x: float, y: float) -> tuple[float, float]:
        """The horizontal and vertical angles of a pixel from the centre."""
        across, down = self.distance_px
        return (
            math.degrees(math.atan((x - self.width_px / 2) / across)),
            math.degrees(math.atan((y - self.height_px / 2) / down)),
        )


Positive = Annotated[float, msgspec.Meta(gt=0, le=1e6)]
_Angle = Annotated[float, msgspec.Meta(gt=0, lt=170)]
_SCENE_DISTANCE_CM = 100.0  # a camera's picture is a flat screen at any distance, if sized to match


class ScreenSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """As much of the geometry as a user, a file or a device knows."""

    width_px: Positive | None = None
    height_px: Positive | None = None
    width_cm: Positive | None = None
    height_cm: Positive | None = None
    distance_cm: Positive | None = None
    # These two apply to gaze in a scene camera's picture.
    field_of_view_deg: tuple[_Angle, _Angle] | None = None
    shares_stimulus: bool | None = None

    def under(self, *others: "ScreenSettings") -> "ScreenSettings":
        """These values, overruled by each of the others in turn."""
        layers = [(name, getattr(layer, name)) for layer in (self, *others) for name in _GEOMETRY]
        return ScreenSettings(**{name: value for name, value in layers if value is not None})

    def complete(self, source: str, scene: bool = False) -> Screen:
        known = {name: getattr(self, name) for name in Screen.__struct_fields__}
        if scene and self.field_of_view_deg:
            known["distance_cm"] = _SCENE_DISTANCE_CM
            for name, angle in zip(("width_cm", "height_cm"), self.field_of_view_deg, strict=True):
                known[name] = 2 * _SCENE_DISTANCE_CM * math.tan(math.radians(angle / 2))
        flags = {
            "--screen 1920x1080 (pixels)": "width_px height_px",
            "--field-of-view 103x77 (degrees)" if scene else "--screen-size 53x30 (cm)": "width_cm height_cm",
            "" if scene and not known["width_cm"] else "--distance 60 (cm from the eyes)": "distance_cm",
        }
        if missing := [f for f, names in flags.items() if f and not all(map(known.get, names.split()))]:
            raise SettingsError(
                f"The screen geometry of {source} is needed to work in degrees: "
                f"pass your own values for {', '.join(missing)}."
            )
        return Screen(**known)


_GEOMETRY = ScreenSettings.__struct_fields__
