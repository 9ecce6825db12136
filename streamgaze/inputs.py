"""What the pipeline takes in. Its output depends on these alone, so storing them stores the session.

Stamps are seconds on the viewer's own clock. Session time, which all viewers share, is a stamp minus
the viewer's `origin`.
"""

from typing import Annotated, Literal

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from streamgaze.areas.options import Areas
from streamgaze.device import Device
from streamgaze.errors import SourceError
from streamgaze.saccades.options import ClusterSettings
from streamgaze.screen import Positive, Screen

Name = Annotated[str, msgspec.Meta(min_length=1, max_length=200)]
Position = Annotated[float, msgspec.Meta(ge=0, le=1e6)]
Rate = Annotated[float, msgspec.Meta(gt=0, le=1000)]
Size = tuple[Positive, Positive]
_Place = Annotated[float, msgspec.Meta(ge=-1e6, le=1e6)]
Where = tuple[_Place, _Place, Positive, Positive] | Literal["fit", "centre"]

OUT_OF_ORDER_S = 1e-3  # a stray stamp is put this far before the last good one, so that the core drops it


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
    cohort: bool = False  # they watched before this session began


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
    lag_s: float | None
    clock_offset_s: float | None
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
    replaced: bool = False  # they go on under another name, so this one no longer counts for the quorum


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


class Playback(Input, forbid_unknown_fields=True):
    """A player's change at the stamp `t`, for one viewer or for all whose origin is `origin`."""

    t: float
    origin: float
    action: Literal["start", "pause", "resume", "seek", "stop", "shown"]
    viewer: Name | None = None
    position: Position | None = None
    stimulus: Name | None = None
    fps: Rate | None = None
    size: Size | None = None
    rect: Where | None = None
    # The rest is for `shown`, in which /watch reports its whole state.
    playing: bool = False
    picture: tuple[_Place, _Place, Positive, Positive] | None = None  # as `rect`, in shares of the screen
    sought: bool = False

    def __post_init__(self) -> None:
        if self.action == "seek" and self.position is None:
            raise ValueError("seek needs a position")


class Configure(Input):
    clusters: ClusterSettings


class SetAreas(Input):
    """All the areas, after one was drawn or removed."""

    areas: Areas


AnyInput = Playback | Configure | SetAreas | Join | Announce | Health | Chunk | Silence | Leave | Mark | Note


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
