"""How each known LSL app lays out its gaze. None of them states its origin or its codes for loss."""

from typing import NamedTuple

from streamgaze.device import Origin, Unit
from streamgaze.screen import ScreenSettings

from .description import Description


class Profile(NamedTuple):
    app: str
    unit: Unit | None
    # Each names the x and y channels, then any channels of which one must vouch for them.
    both: str = ""
    left: str = ""
    right: str = ""
    also: str = ""  # further labels that tell this app from others
    name: str = ""  # part of the stream's name, where the labels do not tell
    origin: Origin = "top-left"
    scene: bool = False
    camera: ScreenSettings = ScreenSettings()
    lost_values: tuple[float, ...] = ()
    min_confidence: float = 0.0
    limits: tuple[float, float] | None = None
    stamp_ms: str = ""  # the channel with the tracker's own clock, where LSL stamps only tell of polling
    repeats: bool = False  # it may send the same sample again
    remark: str = ""

    def fits(self, stream: Description) -> bool:
        needed = f"{self.both} {self.left} {self.right} {self.also} {self.stamp_ms}".lower().split()
        return self.name in stream.name.lower() and {c.label.lower() for c in stream.channels} >= set(needed)


def _titta(eye: str) -> str:
    labels = ("x.position_on_display_area", "y.position_on_display_area", "valid")
    return " ".join(f"{label}.gaze_point.{eye}_eye" for label in labels)


# Gazepoint's script can turn a small negative number into a large positive one.
_NEAR_SCREEN = (-1.0, 2.0)

PROFILES = (
    Profile(
        "Pupil Core",
        "fraction",
        both="norm_pos_x norm_pos_y confidence",
        origin="bottom-left",
        scene=True,
        min_confidence=0.6,
    ),
    Profile(
        "Neon Companion",
        "px",
        both="x y",
        name="neon gaze",
        scene=True,
        camera=ScreenSettings(1600, 1200, field_of_view_deg=(103, 77)),
    ),
    Profile("Pupil Labs relay", "px", both="x y", name="pupil_labs_gaze", scene=True),
    Profile(
        "Tobii Pro connector",
        "fraction",
        left="left_x left_y",
        right="right_x right_y",
        also="left_pupil right_pupil",
        name="tobii",
    ),
    Profile("TittaLSL", "fraction", left=_titta("left"), right=_titta("right")),
    Profile(
        "EyeLink",
        "px",
        left="leftEyeX leftEyeY",
        right="rightEyeX rightEyeY",
        lost_values=(0, -32768),
        stamp_ms="eyelink_timestamp",
    ),
    Profile(
        "Gazepoint",
        "fraction",
        both="BPOGX BPOGY BPOGV",
        left="LPOGX LPOGY LPOGV",
        right="RPOGX RPOGY RPOGV",
        limits=_NEAR_SCREEN,
    ),
    Profile(
        "Gazepoint, fixations only",
        "fraction",
        both="FPOGX FPOGY",
        also="FPOGV",  # it is 0 in saccades too, so it does not mark loss
        lost_values=(0,),
        limits=_NEAR_SCREEN,
        remark="It sends only Gazepoint's filtered fixation positions, so saccades cannot be measured. "
        "Use the script that also sends BPOGX and BPOGY.",
    ),
    Profile(
        "SMI iViewNG",
        "px",
        both="Screen_X_both Screen_Y_both PupilConfidence_left PupilConfidence_right",
        left="Screen_X_left Screen_Y_left PupilConfidence_left",
        right="Screen_X_right Screen_Y_right PupilConfidence_right",
        scene=True,
    ),
    Profile(
        "SMI iViewX",
        "px",
        left="Screen_X_left Screen_Y_left Confidence_left",
        right="Screen_X_right Screen_Y_right Confidence_right",
        name="iviewx",
        lost_values=(0,),
    ),
    Profile(
        "EyeTribe app",
        "px",
        both="Screen_X Screen_Y",
        left="Pupil_X_left Pupil_Y_left",
        right="Pupil_X_right Pupil_Y_right",
        name="eyetribe",
        lost_values=(0,),
        repeats=True,
        remark="It sends smoothed gaze, which blurs saccades. Use eyetribe://HOST for raw gaze.",
    ),
    Profile(
        "EyeLogic",
        "px",
        both="Screen_X_raw Screen_Y_raw",
        left="Screen_X_left Screen_Y_left",
        right="Screen_X_right Screen_Y_right",
    ),
)
