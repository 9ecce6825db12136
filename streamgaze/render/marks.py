"""Gaze points and the BVCEA ellipse, in the dashboard's colours."""

import math
from typing import Any, cast

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.path import Path
from matplotlib.transforms import Affine2D
from PIL import Image

from streamgaze.kernels import Floats
from streamgaze.messages import Frame
from streamgaze.render.track import VIEWER, X, Y

# Okabe and Ito's, which most colour-blind people can tell apart.
VIEWER_COLOURS = ("#56b4e9", "#e69f00", "#009e73", "#f0e442", "#cc79a7", "#d55e00", "#0072b2")
_SHADOW = "#000000b0"


class Sheet:
    """A picture on which to draw with smooth edges. Marks keep their share of it at any resolution."""

    def __init__(self, size: tuple[int, int]) -> None:
        # At 72 dots an inch, a point is a pixel.
        self._renderer = cast(Any, RendererAgg)(*size, 72)
        self._height, self._unit = size[1], max(math.hypot(*size) / 1300, 0.5)
        self.pixels = np.asarray(self._renderer.buffer_rgba())

    def show(self, picture: Image.Image) -> None:
        self.pixels[:] = np.frombuffer(picture.tobytes("raw", "RGBX"), np.uint8).reshape(self.pixels.shape)

    def gaze(self, looks: Floats, audience: int) -> None:
        radius = self._unit * (9 if audience <= 10 else 6)
        for viewer, x, y in looks[:, [VIEWER, X, Y]].tolist():
            shape = Affine2D().scale(radius).translate(x, y)
            self._draw(shape, _SHADOW, 4)
            self._draw(shape, "white", 1.5, VIEWER_COLOURS[int(viewer) % len(VIEWER_COLOURS)])

    def ellipse(self, frame: Frame, k: float) -> None:
        """Its area is the frame's BVCEA. It is dashed if the frame is not accepted."""
        if frame.x is None or frame.y is None or frame.sd_x_px is None or frame.sd_y_px is None:
            return
        xy = frame.covariance_px2 or 0.0
        variances, axes = np.linalg.eigh([[frame.sd_x_px**2, xy], [xy, frame.sd_y_px**2]])
        shape = Affine2D().scale(*np.sqrt(2 * k * variances.clip(0)))
        shape.rotate(math.atan2(axes[1, 0], axes[0, 0])).translate(frame.x, frame.y)
        self._draw(shape, _SHADOW, 5.5, dashed=not frame.accepted)
        self._draw(shape, "white", 2.5, dashed=not frame.accepted)

    def _draw(
        self, shape: Affine2D, colour: str, width: float, fill: str | None = None, dashed: bool = False
    ) -> None:
        pen = self._renderer.new_gc()
        pen.set_foreground(colour)
        pen.set_linewidth(width * self._unit)
        if dashed:
            pen.set_dashes(0, [10 * self._unit, 7 * self._unit])
        upwards = shape + Affine2D().scale(1, -1).translate(0, self._height)
        self._renderer.draw_path(pen, Path.unit_circle(), upwards, to_rgba(fill) if fill else None)
