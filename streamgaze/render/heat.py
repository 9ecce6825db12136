"""One frame's gaze as a heat map, on a scale that is the same for the whole video."""

import math

import numpy as np
from matplotlib import colormaps
from PIL import Image

from streamgaze.kernels import Floats
from streamgaze.media.heat import HeatGrid
from streamgaze.render.track import PX_PER_DEG, X, Y

SIGMA_DEG = 1.0
_CELLS = 160  # along the longer side


class HeatLayer:
    """The hottest colour means that all of the `audience` look at one point."""

    def __init__(self, size: tuple[float, float], audience: int) -> None:
        self._size, self._audience = size, audience
        self._grid: HeatGrid | None = None
        levels = np.linspace(0, 1, 256)
        self._palette = colormaps["plasma"](0.2 + 0.8 * levels, bytes=True)
        self._palette[:, 3] = 180 * np.clip((levels - 0.05) / 0.55, 0, 1) ** 0.7

    def __call__(self, picture: Image.Image, looks: Floats) -> Image.Image:
        if not len(looks):
            return picture
        if not self._grid:
            sigma = SIGMA_DEG * float(np.median(looks[:, PX_PER_DEG]))
            columns, rows = (math.ceil(side * _CELLS / max(self._size)) for side in self._size)
            self._grid = HeatGrid(self._size, sigma, (rows, columns))
            self._weight = math.tau * sigma**2 / self._audience
        share = self._grid.of_points(looks[:, [X, Y]], self._weight).clip(0, 1)
        # The square root keeps one viewer among many in sight.
        levels = Image.fromarray((255 * np.sqrt(share)).astype(np.uint8))
        levels = levels.resize(picture.size, Image.Resampling.BILINEAR)
        levels.putpalette(self._palette.tobytes(), "RGBA")
        layer, warmed = levels.convert("RGBA"), picture.copy()
        warmed.paste(layer, mask=layer)
        return warmed
