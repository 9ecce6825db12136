import gzip

import numpy as np
import pytest
from format_cases import BOUNDARY, fuzz, read_one, xdf, xdf_stream
from numpy.testing import assert_allclose, assert_array_equal

from streamgaze.devices.files.reading import read, read_paths
from streamgaze.errors import NotARecordingError, SourceError
from streamgaze.settings import load_settings

T = np.r_[1:1.2:20j, 1.5:1.7:20j]  # with a gap that pyxdf's dejitter would close
ROWS = [(500 + i, 400) for i in range(40)]
GAZE = xdf_stream(1, "tracker", "Gaze", "xy", T, ROWS, offset=10)
MARKERS = xdf_stream(2, "task", "Markers", "m", [6.1], [["go"]], offset=5, rate=0)
EEG = xdf_stream(3, "amplifier", "EEG", "ab", T, ROWS)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_gaze_and_markers_are_on_the_recorders_clock(tmp_path, pack):
    recording = read_one(tmp_path / "p1.dat", pack(xdf(EEG, GAZE, MARKERS)))
    assert recording.name == "p1"
    assert_allclose(recording.t, T + 10)
    assert_array_equal(recording.x, range(500, 540))
    assert recording.markers == [(pytest.approx(11.1), "go")]


def test_each_gaze_stream_is_a_viewer_and_an_empty_one_is_noted(tmp_path):
    twin = xdf_stream(4, "tracker", "gaze", "xy", T, ROWS, host="booth")
    (tmp_path / "a.xdf").write_bytes(xdf(GAZE, twin, xdf_stream(5, "idle", "Gaze", "xy", [], []), MARKERS))
    first, second = read(tmp_path / "a.xdf")
    assert (first.name, second.name, len(second.markers)) == ("tracker@lab", "tracker@booth", 1)
    assert "Skipped stream 'idle': it has no gaze samples" in first.notes[-1]


def test_the_lsl_settings_choose_channels(tmp_path):
    (path := tmp_path / "a.xdf").write_bytes(xdf(EEG, MARKERS))
    with pytest.raises(NotARecordingError, match=r"no gaze stream.*amplifier \(EEG\)"):
        read(path)
    settings = load_settings(lsl={"channels": ["b", "a"], "origin": "centre"})
    (recording,), _ = read_paths([path], settings.table, settings=settings)
    assert (recording.first_valid, recording.origin) == ((400, 500), "centre")
    with pytest.raises(SourceError, match="--lsl-channels"):
        read_one(path, xdf(xdf_stream(1, "tracker", "Gaze", "ab", T, ROWS)))


def test_an_eyelinks_own_stamps_are_tied_to_the_markers_clock(tmp_path):
    labels = ["leftEyeX", "leftEyeY", "rightEyeX", "rightEyeY", "eyelink_timestamp"]
    rows = [(500, 400, 0, 0, 90_000 + i // 2 * 10) for i in range(40)]
    recording = read_one(
        tmp_path / "a.xdf", xdf(xdf_stream(1, "EyeLink", "Gaze", labels, 1 + np.arange(40) / 200, rows))
    )
    assert_allclose(recording.t, 1 + np.arange(20) / 100)
    assert recording.first_valid == (500, 400)
    assert "sent twice or have no time: 20" in recording.notes[-1]


def test_damage_loses_only_its_chunk(tmp_path):
    whole = xdf(GAZE)
    cut = read_one(tmp_path / "a.xdf", whole[:-27])
    assert_array_equal(cut.x, range(500, 530))
    second = whole.index(BOUNDARY) + len(BOUNDARY)
    broken = read_one(tmp_path / "a.xdf", whole[:second] + b"\x07" + whole[second + 1 :])
    assert_array_equal(broken.x, [*range(500, 510), *range(520, 540)])
    assert "cut off or damaged" in cut.notes[-1] == broken.notes[-1]


def test_damage_ends_in_a_result_or_a_clear_error(tmp_path):
    assert fuzz(tmp_path / "a.xdf", xdf(GAZE, MARKERS)) > 30
