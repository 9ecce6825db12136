"""What a tracker or a file says about its numbers, and turning them into screen pixels."""

from typing import Literal, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from streamgaze.screen import Screen, ScreenSettings

Floats = NDArray[np.float64]  # as in `kernels`, for code that must not import numba
Unit = Literal["px", "fraction", "deg"]
Origin = Literal["top-left", "bottom-left", "centre"]
Eyes = Literal["average", "strict", "left", "right"]
_Values = TypeVar("_Values", float, Floats)


class Device(msgspec.Struct, frozen=True):
    description: str = ""
    unit: Unit = "px"
    origin: Origin = "top-left"
    scene: bool = False  # gaze is in a head-worn camera's picture, not on a screen
    stated: ScreenSettings = ScreenSettings()  # the session's [screen] settings overrule this
    given: ScreenSettings = ScreenSettings()  # known for this very viewer, so it overrules them

    @property
    def in_pixels(self) -> bool:
        return self.unit == "px" and self.origin == "top-left"

    def to_pixels(self, x: _Values, y: _Values, screen: Screen) -> tuple[_Values, _Values]:
        """From the top left, with y down. Degrees always count from the screen's centre."""
        width, height = screen.width_px, screen.height_px
        if self.unit == "deg":
            across, down = screen.distance_px
            x, y = np.tan(np.radians(x)) * across, np.tan(np.radians(y)) * down
        elif self.unit == "fraction":
            x, y = x * width, y * height
        if self.unit == "deg" or self.origin == "centre":
            return width / 2 + x, height / 2 + (y if self.origin == "top-left" else -y)
        return x, height - y if self.origin == "bottom-left" else y
