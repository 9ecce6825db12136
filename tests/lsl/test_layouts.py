# ruff: noqa: E501
import subprocess
import sys

import numpy as np
import pytest

from streamgaze.devices.lsl.decoding import GazeDecoder, MarkerDecoder
from streamgaze.devices.lsl.description import from_xml
from streamgaze.devices.lsl.layout import choose_layout, overlay
from streamgaze.devices.lsl.profiles import PROFILES
from streamgaze.errors import SourceError
from streamgaze.settings import LslSettings

NAN = np.nan
TITTA_EYE = [
    *(f"{axis}.position_on_display_area.gaze_point" for axis in "xy"),
    *(f"{axis}.position_in_user_coordinates.gaze_point" for axis in "xyz"),
    "valid.gaze_point",
    *["other"] * 15,
]
TITTA = " ".join(f"{label}.{eye}_eye" for eye in ("left", "right") for label in TITTA_EYE) + " "
FPOG = "FPOGX FPOGY FPOGS FPOGD FPOGID FPOGV"
SCREENS = "Screen_X_left Screen_Y_left Screen_X_right Screen_Y_right"
EYELINK = "leftEyeX leftEyeY rightEyeX rightEyeY a a p p eyelink_timestamp LSL_timestamp"
EYETRIBE = (
    "Screen_X Screen_Y Pupil_X_left Pupil_Y_left Diameter_left Pupil_X_right Pupil_Y_right Diameter_right"
)
EYES = {0: 0.1, 1: 0.3, 2: 0.3, 3: 0.5}

# The stream's name and labels, its unit, channel values that mean (0.2, 0.4), and changes that mean loss.
APPS = {
    "Pupil Core": ("pupil_capture", "confidence norm_pos_x norm_pos_y" + " o" * 19, "fraction", {0: 0.9, 1: 0.2, 2: 0.4}, {0: 0.5}),
    "Neon Companion": ("lab_Neon Gaze", "x y PupilDiameter PupilDiameter", "px", {0: 0.2, 1: 0.4}, {0: NAN}),
    "Pupil Labs relay": ("pupil_labs_Gaze", "x y", "px", {0: 0.2, 1: 0.4}, {1: NAN}),
    "Tobii Pro connector": ("Tobii", "left_x left_y left_pupil right_x right_y right_pupil", "fraction", {0: 0.1, 1: 0.3, 3: 0.3, 4: 0.5}, {0: NAN, 3: NAN}),
    "TittaLSL": ("Tobii_gaze", TITTA, "fraction", {0: 0.1, 1: 0.3, 5: 1, 21: 0.3, 22: 0.5, 26: 1}, {5: 0, 26: 0}),
    "EyeLink": ("EyeLink", EYELINK, "px", EYES, {0: -32768, 1: -32768, 2: 0, 3: 0, 8: 11}),
    "Gazepoint": ("Gazepoint", FPOG + " LPOGX LPOGY LPOGV RPOGX RPOGY RPOGV BPOGX BPOGY BPOGV" + " o" * 24, "fraction", {12: 0.2, 13: 0.4, 14: 1}, {12: 1234}),
    "Gazepoint, fixations only": ("GazepointEyeTracker", FPOG, "fraction", {0: 0.2, 1: 0.4, 5: 1}, {0: 0, 1: 0, 5: 0}),
    "SMI iViewNG": ("iViewNG-Gaze", f"Screen_X_both Screen_Y_both {SCREENS} PupilConfidence_left PupilConfidence_right", "px", {0: 0.2, 1: 0.4, 6: 0}, {7: 0}),
    "SMI iViewX": ("iViewX", SCREENS + " o" * 12 + " Confidence_left Confidence_right", "px", EYES, {0: 0, 1: 0, 17: 0}),
    "EyeTribe app": ("EyeTribe", EYETRIBE, "px", {0: 0.2, 1: 0.4}, {0: 0, 1: 0}),
    "EyeLogic": ("EyeLogic", f"FrameNumber Screen_X_raw Screen_Y_raw Screen_X_filtered Screen_Y_filtered {SCREENS}", "px", {1: 0.2, 2: 0.4}, {1: NAN}),
}  # fmt: skip


def stream(labels, name="tracker"):
    """Each channel is label:type:eye:unit:coordinate_system, as far as it is described."""
    tags, channels = ("label", "type", "eye", "unit", "coordinate_system"), labels.split(" ")
    fields = (zip(tags, channel.split(":"), strict=False) for channel in channels if channel)
    xml = "".join(f"<channel>{''.join(f'<{t}>{v}</{t}>' for t, v in f)}</channel>" for f in fields)
    head = f"<name>{name}</name><type>Gaze</type><channel_count>{len(channels)}</channel_count>"
    return from_xml(f"<info>{head}<desc><channels>{xml}</channels></desc></info>")


def decode(description, rows, **wanted):
    decoder = GazeDecoder(choose_layout(description, LslSettings(**wanted)))
    return np.hstack(
        [decoder.push(np.array([row], float), np.array([n + 0.0])) for n, row in enumerate(rows)]
    )


@pytest.mark.parametrize("app", [profile.app for profile in PROFILES])
def test_each_apps_layout(app):
    name, labels, unit, good, lost = APPS[app]
    description = stream(labels, name)
    layout = choose_layout(description, LslSettings())
    assert (layout.profile.app, layout.device.unit) == (app, unit)
    assert layout.device.scene == app.startswith(("Pupil", "Neon", "SMI iViewNG"))
    assert layout.device.origin == ("bottom-left" if app == "Pupil Core" else "top-left")
    rows = [[values.get(n, 9) for n in range(len(description.channels))] for values in (good, good | lost)]
    np.testing.assert_allclose(decode(description, rows)[1:], [[0.2, NAN], [0.4, NAN]])


def test_repeats_are_dropped_and_eyelink_keeps_its_own_time():
    rows = [[5, 6, 0, 0, 0, 0, 0, 0, stamp, poll] for poll, stamp in enumerate([1000, 1000, 1002])]
    assert decode(stream(EYELINK), rows).tolist() == [[1, 1.002], [5, 5], [6, 6]]
    rows = [[x] * 8 for x in (3, 3, 4, 0, 0)]
    assert decode(stream(EYETRIBE, "EyeTribe"), rows)[0].tolist() == [0, 2, 3, 4]


def test_the_xdf_convention_and_overrides():
    eyes = "a:ScreenX:left:pixels b:ScreenY:left:pixels c:ScreenX:right:pixels d:ScreenY:right:pixels"
    described, row = stream(f"{eyes} e:Confidence:left"), [1, 2, 3, 4, 0.5]
    assert decode(described, [row])[1] == 3
    assert decode(described, [row], min_confidence=0.4)[1] == 2
    assert decode(described, [row], valid_channels=(), eyes="left")[1] == 1
    assert decode(stream("X Y"), [[1, 2]], unit="deg")[2] == 2
    rows, chosen = [[1, 2, 3], [0, 2, 3]], {"channels": (2, 1), "valid_channels": (0,), "unit": "px"}
    np.testing.assert_array_equal(decode(stream("  "), rows, **chosen)[1], [3, NAN])
    assert overlay(LslSettings(**chosen), LslSettings(channels=(0, 1))) == LslSettings((0, 1), unit="px")


@pytest.mark.parametrize(
    ("labels", "wanted", "words"),
    [
        ("a b", {}, "--lsl-channels.*0 a, 1 b"),
        ("x y", {}, "--unit"),
        ("x:::percent y:::percent", {}, r"--unit.*0 x \(percent\)"),
        ("x y x y", {"unit": "px"}, "--lsl-channels"),
        ("a:ScreenX:both:pixels:eye b:ScreenY:both:pixels:eye", {}, "--lsl-channels"),
        ("x y x", {"channels": ("x", "y")}, "several channels 'x'"),
        ("x y", {"channels": (0, 2)}, "no channel 2"),
        ("x y", {"channels": (0,)}, "X,Y"),
    ],
)
def test_it_never_guesses(labels, wanted, words):
    with pytest.raises(SourceError, match=words):
        choose_layout(stream(labels), LslSettings(**wanted))


def test_a_steady_trigger_line_gives_its_onsets():
    decoder, stamps = MarkerDecoder(100), np.arange(3.0)
    assert decoder.push(np.float32([[0], [5], [5]]), stamps) == [(1, "5")]
    assert decoder.push(np.float32([[5], [0], [5]]), stamps) == [(2, "5")]


def test_layouts_need_neither_pylsl_nor_numba():
    code = "import sys, streamgaze.devices.lsl.decoding; sys.exit(len({'pylsl', 'numba'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
