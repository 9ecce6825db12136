import pytest
from gaze_cases import SCREEN, analyse, gaze, of_type, stares
from references import check_frames

from streamgaze.detect.options import DETECTORS
from streamgaze.settings import Settings


@pytest.mark.parametrize("name", DETECTORS)
@pytest.mark.parametrize("fps", [5, 29.97, 120])
def test_frames_match_the_plain_reference(name, fps):
    kinds = [(30, "none"), (30, "absent"), (60, "loss"), (250, "absent"), (500, "none")]
    audience = {str(seed): gaze(seed, rate, 4, fault) for seed, (rate, fault) in enumerate(kinds)}
    audience["2"][1][:] += 500
    frames = check_frames(audience, SCREEN, Settings(detector=DETECTORS[name]()), fps)
    assert {frame.accepted for frame in frames} == {True, False}
    assert any(frame.off_stimulus for frame in frames)


def test_measures_are_null_and_frames_refused_as_viewers_go():
    audience = {str(k): stares((k - 0.1, 200 * k, 20 * k * k)) for k in range(1, 6)}
    frames = of_type(analyse(audience, fps=1), "frame")
    assert [(f.viewers, f.enrolled, f.accepted, f.gini is None, f.bvcea_px2 is None) for f in frames] == [
        (5, 5, True, False, False),
        (4, 5, True, False, False),
        (3, 5, False, False, False),
        (2, 5, False, False, True),
        (1, 5, False, True, True),
    ]


def test_frames_carry_on_across_a_clock_reset():
    t, x, y = stares((2, 300, 300))
    t[260:] -= 100
    frames = of_type(analyse({"a": (t, x, y)}, fps=10), "frame")
    assert [(frame.frame, frame.x) for frame in frames] == [(k, 300) for k in range(20)]


def test_frames_count_from_the_video_start():
    frames = of_type(analyse({"a": stares((1, 100, 100), (1, 500, 100))}, fps=10, video_start=1.0), "frame")
    assert [(frame.frame, frame.x) for frame in frames] == [(k, 500) for k in range(10)]
