import csv

import pytest
from numpy.testing import assert_array_equal

from streamgaze.devices.files.reading import read
from streamgaze.errors import NotARecordingError


@pytest.mark.parametrize(
    ("folder", "viewers", "rates"),
    [
        ("gazecom/street", 50, (250, 500)),
        ("lund2013/images", 14, (200, 500)),
        ("hooge2018/infant", None, (300,)),
    ],
)
def test_real_folders_match_a_plain_reading(data, folder, viewers, rates):
    recordings = read(data / folder)
    assert len(recordings) == (viewers or len(list((data / folder).iterdir())))
    for recording in recordings:
        with recording.path.open() as file:
            rows = [[float(row[name] or "nan") for name in "txy"] for row in csv.DictReader(file)]
        assert_array_equal([recording.t, recording.x, recording.y], list(zip(*rows, strict=True)))
        assert any(recording.rate_hz == pytest.approx(rate, rel=0.03) for rate in rates)
        assert (recording.unit, recording.notes) == ("px", [])


def test_a_table_of_saccades_is_not_a_recording(data):
    with pytest.raises(NotARecordingError):
        read(data / "gazecom/saccades.csv")
