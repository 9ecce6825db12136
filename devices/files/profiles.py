"""What the table reader needs to know about a kind of table, and the profile of plain tables.

A column has a role:

- `time`, and `fine_time` for a second clock in microseconds that only samples have;
- `x` and `y`, and the same after `left_` or `right_`;
- `viewer` and `recording`, which together tell viewers apart;
- `stimulus`, `trial`, and `marker`, of which a vendor's table may have several;
- `width`, `height` and `media` for the screen's resolution;
- any other, for the profile's own tests.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import polars as pl

from streamgaze.device import Origin, Unit

SIDES = ("", "left_", "right_")
POSITIONS = tuple(side + axis for side in SIDES for axis in "xy")
Test = Callable[[pl.Expr], pl.Expr]


@dataclass(frozen=True)
class Profile:
    """A vendor's names are patterns for a name's lower-case letters and digits, best first."""

    format: str
    names: dict[str, list[str]]
    signature: str = ""  # a column that tells this vendor's tables from others
    time_unit: str | None = None
    unit: Unit | None = None
    origin: Origin = "top-left"
    scene: str = ""  # a column that shows gaze to be in a scene camera's picture
    # The first of these roles that a table has tells samples from other rows.
    is_sample: dict[str, Test] = field(default_factory=dict)
    # A failed test loses the eye that its role begins with, or else the sample.
    is_seen: dict[str, Test] = field(default_factory=dict)
    zero_is_lost: bool = False
    x_is_mean: bool = False  # of the eyes that were found, so it jumps when one is lost
    message_cell: int | None = None  # where short rows have the word MSG
    markers_persist: bool = False  # a marker's text is repeated until the next one
    events_file: str = ""
    remark: str = ""
    refusal: str = ""


def _position_names(axis: str, eyes: tuple[str, ...] = ("",)) -> list[str]:
    words = "gaze,gazepoint,gazepos,gazeposition,por,pog,,pos,position,coord,coordinate,screen,eye".split(",")  # noqa: SIM905
    orders = ("{w}{a}{e}", "{a}{w}{e}", "{e}{w}{a}", "{w}{e}{a}", "{e}{a}{w}", "{a}{e}{w}")
    names = (order.format(w=word, a=axis, e=eye) for word in words for eye in eyes for order in orders)
    return list(dict.fromkeys(names))


def _with_endings(words: str) -> list[str]:
    endings = ("", "id", "name", "nr", "no", "number", "code", "index", "file")
    return [word + ending for word in words.split() for ending in endings]


PLAIN_TABLE = Profile(
    "table",
    {
        "time": (  # noqa: SIM905
            "t time timestamp timestamps ts gazetime gazetimestamp sampletime recordingtime "
            "recordingtimestamp elapsed elapsedtime timeelapsed devicetime devicetimestamp systemtime "
            "systemtimestamp unixtime unixtimestamp epochtime datetime clock clocktime trialtime times zeit "
            "temps tiempo s sec seconds ms msec millis milliseconds microseconds nanoseconds"
        ).split(),
        **{axis: _position_names(axis) for axis in "xy"},
        **{
            f"{eye}_{axis}": _position_names(axis, (eye, eye[0], eye + "eye"))
            for eye in ("left", "right")
            for axis in "xy"
        },
        "viewer": _with_endings("viewer participant subject subj observer"),
        "stimulus": _with_endings("stimulus stim media"),
        "trial": _with_endings("trial"),
        "marker": "marker markers message messages msg samplemessage event events trigger".split(),  # noqa: SIM905
    },
    markers_persist=True,
)
