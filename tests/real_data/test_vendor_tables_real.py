import pytest

from streamgaze.devices.files.reading import read

# format, samples, lost, duration in s, rate in Hz, first position, scene camera, screen width
EXPECTED = {
    "gazepoint_all_gaze.csv": ("Gazepoint", 1165, 30, 19.124, 61, (0.4531, 0.56713), False, None),
    "pupil_cloud_gaze.csv": ("Pupil Cloud", 2541, 110, 12.72, 248, (629.146, 647.936), True, None),
    "pupil_core_gaze_positions.csv": ("Pupil Core", 1035, 138, 3.502, 295, (0.501013, 0.489436), True, None),
    "pytribe.tsv": ("PyTribe", 299, 1, 9.924, 30, (762.347, 560.46), False, None),
    "smi_begaze.txt": ("SMI BeGaze", 1335, 33, 22.154, 60, (534.959, -65.3833), True, 960),
    "smi_idf_columns.txt": ("SMI IDF", 15, 0, 0.056, 251, (858.16, 516.11), False, None),
    "tobii_prolab_layout.tsv": ("Tobii Pro Lab", 1500, 40, 2.999, 500, (499, 353), False, 1024),
    "tobii_studio_decimal_comma.tsv": ("Tobii Studio", 1231, 23, 24.556, 50, (640, 269), False, 1280),
}


@pytest.mark.parametrize("name", EXPECTED)
def test_a_vendors_export_gives_its_known_values(data, name):
    kind, samples, lost, duration, rate, first, scene, width = EXPECTED[name]
    (recording,) = read(data / "formats" / name)
    assert (recording.format, recording.samples, recording.lost) == (kind, samples, lost)
    assert (recording.scene, recording.stated.width_px) == (scene, width)
    assert recording.duration_s == pytest.approx(duration, abs=1e-3)
    assert recording.rate_hz == pytest.approx(rate, rel=0.02)
    assert recording.first_valid == pytest.approx(first, rel=1e-5)
