import gzip
import shutil

import pytest
from numpy.testing import assert_array_equal

from streamgaze.devices.files.reading import read
from streamgaze.errors import NotARecordingError


@pytest.mark.parametrize(
    ("name", "samples", "rate_hz", "first_t", "first_valid"),
    [
        ("eyelink_binocular.asc", 1745, 500, 6185.399, (504.5, 367.1)),
        ("eyelink_mono_2000hz.asc", 8976, 2000, 8258.957, (528.2, 374.1)),
        ("eyelink_remote.asc", 5129, 250, 12976.172, (513.2, 402)),
        ("xdf_gazepoint_multistream.xdf", 1449, 60.3, 1385.6604, (0.27571, 0.86971)),
    ],
)
def test_samples_give_their_known_values(data, name, samples, rate_hz, first_t, first_valid):
    (recording,) = read(data / "formats" / name, eyes="left")
    assert recording.samples == samples
    assert recording.rate_hz == pytest.approx(rate_hz, rel=0.005)
    assert recording.first_t == pytest.approx(first_t, abs=1e-4)
    assert recording.first_valid == pytest.approx(first_valid)
    assert recording.markers
    if name.endswith(".asc"):
        lines = [line.split() for line in recording.path.read_text().splitlines() if line[:1].isdigit()]
        assert_array_equal([recording.x, recording.y], [[float(line[i]) for line in lines] for i in (1, 2)])
        assert (recording.stated.width_px, recording.stated.height_px) == (1024, 768)


def test_an_xdf_without_gaze_says_so(data):
    with pytest.raises(NotARecordingError, match="no gaze stream"):
        read(data / "formats/xdf_minimal.xdf")


def test_the_standards_example_sidecars_are_understood(data, tmp_path):
    for sidecar in (data / "formats/bids").iterdir():
        shutil.copyfile(sidecar, tmp_path / sidecar.name)
    samples = gzip.compress(b"1000\t500\t400\t9\n1001\t501\t401\t9\n")
    (tmp_path / "sub-01_task-FreeView_run-01_recording-eye1_physio.tsv.gz").write_bytes(samples)
    (recording,) = read(tmp_path)
    assert (round(recording.rate_hz), recording.eyes, recording.notes) == (1000, "left", [])
    assert recording.stated.complete("").width_cm == 69.6
