"""The tables that eye trackers' own software writes."""

from dataclasses import replace

import polars as pl

from .profiles import Profile, Test


def _names(**roles: str) -> dict[str, list[str]]:
    """Patterns by role. `both`, `left` and `right` stand for two roles each, with @ for the axis."""
    for eye, side in (("both", ""), ("left", "left_"), ("right", "right_")):
        if patterns := roles.pop(eye, None):
            roles |= {side + axis: patterns.replace("@", axis) for axis in "xy"}
    return {role: patterns.split() for role, patterns in roles.items()}


def _number(cell: pl.Expr) -> pl.Expr:
    return cell.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)


def _filled(cell: pl.Expr) -> pl.Expr:
    return cell != ""


def _is_set(cell: pl.Expr) -> pl.Expr:
    return (_number(cell) != 0).fill_null(cell.str.to_lowercase() != "false")


def _is_not(word: str) -> Test:
    return lambda cell: cell.str.to_lowercase() != word


def _each_eye(test: Test) -> dict[str, Test]:
    return dict.fromkeys(("valid", "left_valid", "right_valid"), test)


_TOBII_SAMPLES: dict[str, Test] = dict.fromkeys(("left_valid", "right_valid", "fine_time"), _filled)
_TOBII_STUDIO = Profile(
    "Tobii Studio",
    _names(
        time="recordingtimestamp(ms)?",
        fine_time="eyetrackertimestamp",
        both="gazepoint@adcspx",
        left="gazepointleft@adcspx",
        right="gazepointright@adcspx",
        left_valid="validityleft",
        right_valid="validityright",
        viewer="participantname",
        recording="recordingname",
        stimulus="medianame",
        marker="studioevent(data)? externalevent(value)? keypressevent mouseevent",
        width="recordingresolution",
    ),
    signature="gazepoint.*adcspx",
    time_unit="ms",
    unit="px",
    is_sample=_TOBII_SAMPLES,
    # 2 is an eye that may be either, 3 one that is probably the other, and 4 none.
    is_seen=_each_eye(lambda code: _number(code) <= 2),
    x_is_mean=True,
)
_OLD_TOBII_STUDIO = replace(
    _TOBII_STUDIO,
    names=_names(
        time="timestamp",
        both="gazepoint@",
        left="gazepoint@left",
        right="gazepoint@right",
        left_valid="validityleft",
        right_valid="validityright",
        stimulus="stimuliname",
        marker="event descriptor",
        media="stimuliname",
        width="mediawidth",
        height="mediaheight",
    ),
    signature="gazepointx(left|right)|datetimestamp.*|microsecondtimestamp|stimuliname",
    zero_is_lost=True,
)
_TOBII_PRO_LAB = Profile(
    "Tobii Pro Lab",
    _names(
        time="recordingtimestamp.{0,3}",
        fine_time="eyetrackertimestamp.{0,3}",
        both="gazepoint@(dacspx|px)? gazepoint@mcspx",
        left="gazepointleft@(dacspx|px)?",
        right="gazepointright@(dacspx|px)?",
        left_valid="validityleft",
        right_valid="validityright",
        sensor="sensor",
        viewer="participantname",
        recording="recordingname",
        stimulus="presentedstimulusname presentedmedianame",
        marker="event eventvalue",
        width="recordingresolutionwidth(px)? recordingmediawidth(px)?",
        height="recordingresolutionheight(px)? recordingmediaheight(px)?",
    ),
    signature="sensor|validity(left|right)|(eyetracker|computer)timestamp.*|recordingname|eyemovementtype",
    unit="px",
    scene="gazepoint3dx.*|gyrox.*|recordingmediawidth.*",
    is_sample={"sensor": lambda cell: cell.str.contains("(?i)^eye.?tracker"), **_TOBII_SAMPLES},
    is_seen=_each_eye(_is_not("invalid")),
    x_is_mean=True,
)
_SMI_BEGAZE = Profile(
    "SMI BeGaze",
    _names(
        time="recordingtime(ms)?",
        both="pointofregardbinocular@(px)?",
        left="pointofregardleft@(px)?",
        right="pointofregardright@(px)?",
        valid="categorybinocular",
        left_valid="categoryleft",
        right_valid="categoryright",
        group="categorygroup",
        viewer="participant",
        stimulus="stimulus",
        trial="trial",
        marker="annotationname content",
    ),
    signature="pointofregard.*",
    time_unit="ms",
    unit="px",
    scene="pointofregardbinocular.*|videotimehmsms",
    is_sample={"group": lambda cell: cell.str.to_lowercase() == "eye"},
    is_seen=_each_eye(_is_not("blink")),
    zero_is_lost=True,
    markers_persist=True,
)
_SMI_IDF = Profile(
    "SMI IDF",
    _names(
        time="time",
        both="bpor@(px)?",
        left="lpor@(px)?",
        right="rpor@(px)?",
        valid="beventinfo",
        left_valid="leventinfo",
        right_valid="reventinfo",
        type="type",
        stimulus="stimulus",
        trial="trial",
    ),
    signature="type",
    time_unit="us",
    unit="px",
    scene="bporx(px)?",
    is_sample={"type": lambda cell: cell.str.to_lowercase() == "smp"},
    is_seen=_each_eye(_is_not("blink")),
    zero_is_lost=True,
    message_cell=1,
)
_GAZEPOINT_SHARED = _names(time=r"time\d*", stimulus="medianame", trial="mediaid", marker="user(data)?")
_GAZEPOINT = Profile(
    "Gazepoint",
    _GAZEPOINT_SHARED
    | _names(
        both="bpog@", left="lpog@", right="rpog@", valid="bpogv", left_valid="lpogv", right_valid="rpogv"
    ),
    signature="[blr]pogx",
    time_unit="s",
    unit="fraction",
    is_seen=_each_eye(_is_set),
    x_is_mean=True,
    markers_persist=True,
)
_FILTERED_GAZEPOINT = replace(
    _GAZEPOINT,
    names=_GAZEPOINT_SHARED | _names(both="fpog@", valid="fpogv"),
    signature="fpogx",
    remark="Only FPOGX and FPOGY are given, which are smoothed and lost in saccades; export BPOGX and BPOGY.",
)
_PUPIL_CORE = Profile(
    "Pupil Core",
    _names(time="gazetimestamp timestamp worldtimestamp", both="normpos@", valid="confidence"),
    signature="confidence",
    time_unit="s",
    unit="fraction",
    origin="bottom-left",
    scene="normposx",
    is_seen={"valid": lambda confidence: _number(confidence) >= 0.6},
    remark="Took samples with a confidence under 0.6 as lost.",
)
_PUPIL_CORE_PUPILS = replace(
    _PUPIL_CORE,
    names=_names(time="pupiltimestamp timestamp worldtimestamp", both="normpos@"),
    signature="ellipsecenterx|diameter3d|eyeid|method",
    refusal="it has positions of the pupil in Pupil Core's eye cameras, not gaze; use gaze_positions.csv.",
)
_PUPIL_CORE_SURFACE = replace(
    _PUPIL_CORE,
    names=_names(time="gazetimestamp", both="@norm", valid="confidence"),
    signature="onsu?rf",
    scene="",
)
_PUPIL_CLOUD = Profile(
    "Pupil Cloud",
    _names(time="timestampns", both="gaze@px", blink="blinkid", worn="worn", recording="recordingid"),
    signature="recordingid|worn|blinkid|azimuthdeg",
    time_unit="ns",
    unit="px",
    scene="gazexpx",
    is_seen={"blink": lambda cell: _number(cell).fill_nan(None).is_null(), "worn": _is_set},
    events_file="events.csv",
)
_PUPIL_CLOUD_SURFACE = replace(
    _PUPIL_CLOUD,
    names=_PUPIL_CLOUD.names | _names(both="gazepositiononsurface@normalized"),
    unit="fraction",
    scene="",
)
_PYTRIBE = Profile(
    "PyTribe",
    _names(time="time", both="raw@", left="lraw@", right="rraw@", valid="state"),
    signature="psize|lrawx",
    time_unit="ms",
    unit="px",
    is_seen={"valid": lambda state: _number(state) % 2 == 1},
    zero_is_lost=True,
    x_is_mean=True,
    message_cell=0,
)
_PEYETRIBE = replace(
    _PYTRIBE,
    format="peyetribe",
    names=_names(time="dt", both="rw@", left="lrw@", right="rrw@", valid="state"),
    signature="et",
    time_unit="s",
    is_seen={"valid": lambda state: state.str.contains("[Gg]")},
    message_cell=None,
)

VENDORS = (
    _TOBII_STUDIO,
    _TOBII_PRO_LAB,
    _OLD_TOBII_STUDIO,
    _SMI_BEGAZE,
    _SMI_IDF,
    _GAZEPOINT,
    _FILTERED_GAZEPOINT,
    _PUPIL_CORE_PUPILS,
    _PUPIL_CORE,
    _PUPIL_CORE_SURFACE,
    _PUPIL_CLOUD,
    _PUPIL_CLOUD_SURFACE,
    _PYTRIBE,
    _PEYETRIBE,
)
