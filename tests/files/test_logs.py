import numpy as np
import pytest
from format_cases import eyetribe_line, fuzz, read_one
from numpy.testing import assert_allclose, assert_array_equal

from streamgaze.errors import SourceError

EYETRIBE = (
    '{"category":"tracker","values":{"screenresw":1920,"screenresh":1080,"screenpsyw":0.53,"screenpsyh":0.3}}\n'
    + eyetribe_line(1000, 500, 400)
    + '{"category":"heartbeat","statuscode":200}\n'
    + eyetribe_line(1033, 0, 0, state=8)
    + eyetribe_line(1066, 502, 402)
)


def record(time, valid=1, user="0"):
    eyes = 'LPOGX="0.2" LPOGY="0.3" LPOGV="1" RPOGX="0.4" RPOGY="0.5" RPOGV="1"'
    best = f'BPOGX="-1.25" BPOGY="0.5" BPOGV="{valid}"'
    return f'<REC TIME="{time}" FPOGX="0.9" FPOGY="0.9" FPOGV="1" {eyes} {best} USER="{user}" />\r\n'


OPEN_GAZE = '<ACK ID="SCREEN_SIZE" X="0" Y="0" WIDTH="1920" HEIGHT="1080" />\r\n' + "".join(
    [record(1.0), record(1.016, 0, "a>b &amp; c"), record(1.032, 1, "a>b &amp; c")]
)


@pytest.mark.parametrize("between", ["\n", "\r\n", ""])
def test_an_eyetribe_log_gives_raw_gaze(tmp_path, between):
    recording = read_one(tmp_path / "a.txt", EYETRIBE.replace("\n", between) + eyetribe_line(1099, 5, 5)[:-9])
    assert_array_equal([recording.t, recording.x], [[1, 1.033, 1.066], [500, np.nan, 502]])
    assert (recording.stated.width_px, recording.stated.height_cm) == (1920, 30)
    assert "no whole message" in recording.notes[0]


@pytest.mark.parametrize("before", ["", "2024-03-28 14:03:07.250, b'"])
def test_an_open_gaze_log_gives_the_best_point_and_markers(tmp_path, before):
    recording = read_one(
        tmp_path / "a.csv", (OPEN_GAZE + record(1.048)[:-30]).replace("<REC", before + "<REC")
    )
    assert_array_equal([recording.t, recording.x], [[1, 1.016, 1.032], [-1.25, np.nan, -1.25]])
    assert (recording.unit, recording.stated.width_px) == ("fraction", 1920)
    assert recording.markers == [(1.016, "a>b & c")]
    assert recording.notes == ["Left out records that are cut off or lack a time or a position: 1."]


def test_open_gaze_uses_what_was_switched_on(tmp_path):
    path = tmp_path / "a.xml"
    assert read_one(path, OPEN_GAZE, eyes="right").first_valid == (0.4, 0.5)
    assert_allclose(read_one(path, OPEN_GAZE.replace("BPOG", "B")).first_valid, (0.3, 0.4))
    fixations = read_one(path, OPEN_GAZE.replace("BPOG", "B").replace("LPOG", "L").replace("RPOG", "R"))
    assert "saccades cannot be measured" in fixations.notes[0]
    with pytest.raises(SourceError, match="ENABLE_SEND_TIME"):
        read_one(path, OPEN_GAZE.replace("TIME", "CNT"))


@pytest.mark.parametrize("log", [EYETRIBE, OPEN_GAZE], ids=["eyetribe", "open gaze"])
def test_damage_ends_in_a_result_or_a_clear_error(tmp_path, log):
    assert fuzz(tmp_path / "a.txt", log.encode()) > 20
