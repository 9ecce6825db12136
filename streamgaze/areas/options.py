"""Areas as the settings give them, and their limits."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from streamgaze.screen import Positive

MAX_AREAS = 1000
MAX_PER_STIMULUS = 100
MAX_CORNERS = 50_000  # over all key frames, with a box as two

_Name = Annotated[str, Meta(min_length=1, max_length=200)]
_Time = Annotated[float, Meta(ge=0, le=1e6)]
_Place = Annotated[float, Meta(ge=-1e6, le=1e6)]
Box = tuple[_Place, _Place, Positive, Positive]
Corners = Annotated[tuple[tuple[_Place, _Place], ...], Meta(min_length=3, max_length=100)]


class KeyFrame(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    t: _Time
    box: Box | None = None
    points: Corners | None = None


class Area(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """In stimulus pixels and video time. Without a `stimulus`, it lies on each one."""

    name: _Name
    shape: Literal["rectangle", "ellipse", "polygon"]
    box: Box | None = None
    points: Corners | None = None
    keys: Annotated[tuple[KeyFrame, ...], Meta(max_length=1000)] = ()
    stimulus: _Name | None = None
    start: _Time | None = None
    end: _Time | None = None

    def __post_init__(self) -> None:
        needed, other = ("points", "box") if self.shape == "polygon" else ("box", "points")
        if self.keys and (self.box or self.points):
            raise ValueError(f"give '{self.name}' either {needed} or keys, not both")
        if any(getattr(key, other) or not getattr(key, needed) for key in self.key_frames):
            raise ValueError(f"the {self.shape} '{self.name}' needs {needed}, and takes no {other}")
        if any(later.t <= key.t for key, later in pairwise(self.keys)):
            raise ValueError(f"the keys of '{self.name}' must be in order of t, each at its own time")
        if len({len(key.points or ()) for key in self.keys}) > 1:
            raise ValueError(f"each key of '{self.name}' needs the same number of points")
        if self.end is not None and self.end <= (self.start or 0):
            raise ValueError(f"'{self.name}' must end after its start")

    @property
    def key_frames(self) -> tuple[KeyFrame, ...]:
        return self.keys or (KeyFrame(self.start or 0.0, self.box, self.points),)


Areas = Annotated[tuple[Area, ...], Meta(max_length=MAX_AREAS)]


class AutoAreaSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    bandwidth_deg: Annotated[float, Meta(ge=0.25, le=30)] = 2.0
    min_share: Annotated[float, Meta(ge=0, le=1)] = 0.02


def check_together(areas: Sequence[Area]) -> None:
    if (
        len(areas) > MAX_AREAS
        or sum(len(k.points or ()) or 2 for a in areas for k in a.key_frames) > MAX_CORNERS
    ):
        raise ValueError(f"there can be at most {MAX_AREAS:,} areas, with {MAX_CORNERS:,} corners in all")
    names: defaultdict[str | None, list[str]] = defaultdict(list)
    for area in areas:
        names[area.stimulus].append(area.name)
    everywhere = names.pop(None, [])
    for together in (everywhere + own for own in [[], *names.values()]):
        if len(together) > MAX_PER_STIMULUS:
            raise ValueError(f"a stimulus can have at most {MAX_PER_STIMULUS} areas")
        if twice := [name for name, after in pairwise(sorted(together)) if name == after]:
            raise ValueError(f"two areas on one stimulus are named '{twice[0]}', so rename one")
