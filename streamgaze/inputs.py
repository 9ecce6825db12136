"""What the pipeline takes in. Its output depends on these alone, so storing them stores the session.

Stamps are seconds on the viewer's own clock. Session time, which all viewers share, is a stamp minus
the viewer's `origin`.
"""

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from streamgaze.device import Device
from streamgaze.errors import SourceError
from streamgaze.screen import Screen


class Input(msgspec.Struct, tag=str.lower):
    pass


class Join(Input):
    """A viewer enters the audience. It comes before any other input of theirs."""

    viewer: str
    screen: Screen
    origin: float = 0.0
    video_start: float | None = 0.0  # in session time; None waits for the first sample or a marker
    since: float | None = None  # the session time from which they count for the quorum, if not the start
    on_stimulus: bool = True  # False keeps them out of the audience's frames and clusters
    live: bool = False  # their stamps were mapped onto the clock that all live viewers share
    quiet_until: float | None = None  # a session time before which they have no sample


class Announce(Input):
    """In place of Join, for a live viewer whose chunks are in their device's own units."""

    viewer: str
    device: Device
    origin: float
    since: float
    clock_offset_s: float


class Health(Input):
    """What the connection to a live viewer is like."""

    viewer: str
    lag_s: float
    clock_offset_s: float
    missing: int


class Chunk(Input, gc=False):
    """Samples of one viewer: contiguous float64 arrays, in screen pixels, NaN when lost."""

    viewer: str
    t: NDArray[np.float64]
    x: NDArray[np.float64]
    y: NDArray[np.float64]
    clock_offset_s: float = 0.0  # what was added to the device's own stamps


class Silence(Input):
    """A viewer will send nothing for `for_s` after their last sample, or for an unknown time."""

    viewer: str
    for_s: float | None = None


class Leave(Input):
    """A viewer's data has ended."""

    viewer: str


class Mark(Input):
    """A marker for one viewer or for all, stamped like their samples."""

    t: float
    text: str
    viewer: str | None = None


class Note(Input):
    """Something that a source wants the experimenter to know."""

    text: str
    viewer: str | None = None
    level: str = "warning"


AnyInput = Join | Announce | Health | Chunk | Silence | Leave | Mark | Note


def sample_arrays(
    t: ArrayLike, x: ArrayLike, y: ArrayLike
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]:
    """Whatever a caller passes, as the one array type that the kernels are compiled for."""
    try:
        stamps, across, down = (np.ascontiguousarray(values, np.float64) for values in (t, x, y))
    except (TypeError, ValueError) as error:
        raise SourceError(f"t, x and y must be numbers, with NaN for lost samples ({error}).") from None
    if not (stamps.ndim == 1 and stamps.shape == across.shape == down.shape):
        raise SourceError(
            f"t, x and y must be flat and equally long, not of shapes {stamps.shape}, {across.shape}, {down.shape}."
        )
    if stamps.flags.writeable and across.flags.writeable and down.flags.writeable:
        return stamps, across, down
    return stamps.copy(), across.copy(), down.copy()
