"""What the pipeline puts out. The feed sends these as JSON, and `analyze` writes them as table rows."""

import re
from typing import Any, ClassVar

import msgspec


def _type_name(class_name: str) -> str:
    return re.sub(r"(?<=.)(?=[A-Z])", "_", class_name).lower()


class Message(msgspec.Struct, tag_field="type", tag=_type_name):
    type: ClassVar[str]

    def __init_subclass__(cls) -> None:
        cls.type = _type_name(cls.__name__)


class Gaze(Message, gc=False):
    """A viewer's newest position in screen pixels, or None while it is lost."""

    viewer: str
    t: float
    x: float | None
    y: float | None


class FixationStart(Message, gc=False):
    """Early notice of the fixation that will follow under the same id."""

    viewer: str
    id: int
    onset: float
    x: float
    y: float


class SaccadeStart(Message, gc=False):
    """Early notice of a saccade. Its id comes once more, in a `saccade` or a `withdrawn`."""

    viewer: str
    id: int
    onset: float
    x: float
    y: float


class Withdrawn(Message, gc=False):
    """The early notice with this id has proved wrong."""

    viewer: str
    id: int


class Event(Message, gc=False):
    """A final event, sent once. `x` and `y` are its centre in screen pixels."""

    viewer: str
    id: int
    onset: float
    offset: float
    duration_s: float
    x: float
    y: float


class Fixation(Event, gc=False):
    sd_deg: float
    rms_deg: float
    # The pipeline adds where and when it was on the stimulus, if one was shown.
    stimulus: str | None = None
    stimulus_t: float | None = None
    stimulus_x: float | None = None
    stimulus_y: float | None = None


class Saccade(Event, gc=False):
    x0: float
    y0: float
    x1: float
    y1: float
    amplitude_deg: float
    direction_deg: float
    peak_velocity_deg_s: float
    pso_s: float  # how long the eye was seen to oscillate after the offset


class Pursuit(Event, gc=False):
    x0: float
    y0: float
    x1: float
    y1: float
    amplitude_deg: float
    direction_deg: float
    velocity_deg_s: float
    stimulus: str | None = None
    stimulus_t: float | None = None
    stimulus_x: float | None = None
    stimulus_y: float | None = None


class Blink(Event, gc=False):
    """Its position is the last one measured before the eye closed."""


class MergedSaccade(Message, gc=False):
    """An arrow from one fixation's centre to a later one's, in stimulus pixels."""

    viewer: str
    id: int
    onset: float
    offset: float
    x0: float
    y0: float
    x1: float
    y1: float
    parts: int
    amplitude_deg: float
    direction_deg: float
    stimulus: str


class Cluster(msgspec.Struct, gc=False):
    id: int
    size: int
    viewers: list[str]
    x0: float
    y0: float
    x1: float
    y1: float
    direction_deg: float


class Clusters(Message):
    """The saccade clusters of the window that ends at `t`, largest first."""

    t: float
    stimulus: str
    window_s: float
    saccades: int
    clusters: list[Cluster]


class Frame(Message, gc=False):
    """The audience's dispersion in one video frame. Of several revisions, the last counts."""

    stimulus: str
    frame: int
    revision: int
    t: float
    viewers: int
    enrolled: int
    off_stimulus: int
    accepted: bool
    gini: float | None
    bvcea_px2: float | None
    bvcea_deg2: float | None
    x: float | None
    y: float | None
    sd_x_px: float | None
    sd_y_px: float | None
    covariance_px2: float | None
    gini_chance: float | None
    bvcea_chance_px2: float | None


class Moment(Message, gc=False):
    """A stretch of video time, with the frame at `t` in which it is most marked."""

    stimulus: str
    id: int
    onset: float
    offset: float
    duration_s: float
    t: float
    frame: int
    gini: float
    bvcea_px2: float


class KeyMoment(Moment, gc=False):
    gini_chance: float | None
    x: float
    y: float


class ScatterPeak(Moment, gc=False):
    pass


class MomentsReset(Message, gc=False):
    """This stimulus's key moments and scatter peaks so far are void, as their frames were revised."""

    stimulus: str


class AreaEnter(Message, gc=False):
    """A visit began at `t`. Each area in `came_from` makes one transition."""

    viewer: str
    stimulus: str
    area: str
    t: float
    stimulus_t: float
    came_from: list[str]


class AreaLeave(Message, gc=False):
    """The visit that began at `onset` ended at `t`."""

    viewer: str
    stimulus: str
    area: str
    t: float
    onset: float
    dwell_s: float
    fixations: int
    pursuits: int


class AreaShare(Message, gc=False):
    """The share of `viewers` who look into each area at the video time `t`."""

    stimulus: str
    frame: int | None
    t: float
    viewers: int
    shares: dict[str, float | None]

    @classmethod
    def of(
        cls, stimulus: str, frame: int | None, t: float, viewers: int, counts: dict[str, int]
    ) -> "AreaShare":
        return cls(
            stimulus, frame, t, viewers, {k: n / viewers if viewers else None for k, n in counts.items()}
        )


class Quality(Message, gc=False):
    """How a viewer's data has been lately. The counts run from the start."""

    viewer: str
    t: float | None
    state: str
    rate_hz: float | None
    loss: float | None
    rms_deg: float | None
    sd_deg: float | None
    samples: int
    lost: int
    dropped: int
    late: int
    clock_jumps: int
    lag_s: float | None = None
    clock_offset_s: float | None = None
    missing: int = 0


class Marker(Message, gc=False):
    """A label on the timeline. Without a viewer it holds for all."""

    t: float
    text: str
    viewer: str | None = None


class Notice(Message, gc=False):
    """Something that the experimenter should know, in words."""

    text: str
    viewer: str | None = None
    level: str = "warning"


class View(Message, gc=False):
    """What a viewer is shown from `t` on. `rect` is where it lies on their screen, `size` its own pixels."""

    viewer: str
    t: float | None
    stimulus: str | None
    position: float
    playing: bool
    fps: float | None
    size: tuple[float, float]
    rect: tuple[float, float, float, float]
    screen: tuple[float, float]


class Programme(Message, gc=False):
    """What /watch pages are to show at `t`. `take` goes up at each seek."""

    viewer: str | None
    playing: bool
    position: float
    t: float
    take: int


class Replay(Message, gc=False):
    playing: bool
    speed: float | None  # None is flat out
    position: float
    start: float
    end: float


class Reset(Message, gc=False):
    """Earlier frames and clusters are void. After a seek, so is all else, and ids start again."""

    reason: str
    text: str


class Settings(Message):
    """The settings after a change."""

    settings: dict[str, Any]


class Recording(Message, gc=False):
    path: str
    problem: str | None


class Reply(Message):
    """The answer to a command, for its sender alone."""

    id: int | str | None
    ok: bool
    t: float
    text: str = ""


class Media(msgspec.Struct):
    """The stimulus that the session was started with. `kind` is video, image or None."""

    name: str = "screen"
    kind: str | None = None
    size: tuple[float, float] | None = None
    fps: float | None = None
    duration_s: float | None = None


class Offer(msgspec.Struct):
    """What the session can do."""

    live: bool = False
    pointer: bool = False


class Session(Message):
    """The first message to every client: the settings and the state so far."""

    version: str
    viewers: list[str]
    settings: dict[str, Any]
    state: list[Message]
    stimulus: Media
    offer: Offer


class End(Message):
    """The last message to every client."""

    reason: str
    text: str
