"""Screen geometry, which turns pixels into degrees of visual angle."""

import math
from numbers import Real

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
