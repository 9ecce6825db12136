"""Regions of interest (Urruty et al. 2007, 5.4): rebuild a picture from the segments that hold gaze."""

import math

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter
from skimage.segmentation import felzenszwalb

from streamgaze.kernels import Floats
from streamgaze.render.track import PX_PER_DEG, X, Y

WORKING_PIXELS = 30_000  # the picture is segmented at this size
SCALE, SMOOTHING_PX, SMALLEST_PX = 200, 0.5, 30
SLACK_DEG = 0.5  # about a tracker's error: a small segment this near to a point holds it too
SMALL_SHARE = 0.03
BACKDROP_SHARE = 0.1  # a larger segment that meets the picture's edge is sky, ground or wall
BACKDROP_DEG = 1.5  # of which only this much around the point is kept
OUTLINE = (30, 30, 30)
_FADED = [round(170 + 0.3 * level) for level in range(256)]
_OUTER, _INNER = ([min(max(16 * (level - edge), 0), 255) for level in range(256)] for edge in (100, 124))


def segment(picture: Image.Image) -> NDArray[np.intp]:
    """A segment's number for each pixel of a smaller copy."""
    shrink = min(math.sqrt(WORKING_PIXELS / (picture.width * picture.height)), 1)
    width, height = (max(round(side * shrink), 1) for side in picture.size)
    small = np.asarray(picture.resize((width, height), Image.Resampling.BOX, reducing_gap=2))
    # Unseen noise breaks the ties in flat colour, which would double the time.
    colours = small / 255 + 1e-5 * np.random.default_rng(0).random(small.shape)
    labels: NDArray[np.intp] = felzenszwalb(colours, SCALE, SMOOTHING_PX, SMALLEST_PX)
    return labels


def looked_at(labels: NDArray[np.intp], looks: Floats, size: tuple[int, int]) -> NDArray[np.bool_]:
    height, width = labels.shape
    across, down = (np.arange(width) + 0.5) * size[0] / width, (np.arange(height) + 0.5) * size[1] / height
    shares = np.bincount(labels.ravel()) / labels.size
    at_edge = np.isin(np.arange(len(shares)), [*labels[[0, -1]].flat, *labels[:, [0, -1]].flat])
    is_object = ~at_edge | (shares <= BACKDROP_SHARE)
    held, kept = np.zeros_like(is_object), np.zeros(labels.shape, np.bool_)
    for x, y, degree in looks[:, [X, Y, PX_PER_DEG]].tolist():
        squares = (across - x) ** 2 + (down[:, None] - y) ** 2
        near = labels[squares <= (SLACK_DEG * degree) ** 2]
        held[near[shares[near] <= SMALL_SHARE]] = True
        own = labels.flat[squares.argmin()]
        held[own] = True
        if not is_object[own]:
            kept |= (labels == own) & (squares <= (BACKDROP_DEG * degree) ** 2)
    kept |= (held & is_object)[labels]
    return kept


class Regions:
    """Keeps what is looked at as it is, and fades the rest to pale grey."""

    def __init__(self) -> None:
        self._picture: Image.Image | None = None  # a still is segmented once

    def __call__(self, picture: Image.Image, looks: Floats) -> Image.Image:
        if picture is not self._picture:
            self._picture, self._labels = picture, segment(picture)
            self._faded = picture.convert("L").point(_FADED).convert("RGB")
        kept = Image.fromarray(looked_at(self._labels, looks, picture.size)).convert("L")
        # Blurring and then steepening rounds off the small copy's steps, and drops slivers along edges.
        soft = kept.filter(ImageFilter.GaussianBlur(1.2)).resize(picture.size, Image.Resampling.BILINEAR)
        rebuilt = self._faded.copy()
        if box := soft.getbbox():
            soft = soft.crop(box)
            rebuilt.paste(OUTLINE, box, soft.point(_OUTER))
            rebuilt.paste(picture.crop(box), box, soft.point(_INNER))
        return rebuilt
