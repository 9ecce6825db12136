import gzip

import numpy as np
import pytest
from format_cases import fuzz, read_one
from numpy.testing import assert_allclose, assert_array_equal

from streamgaze.devices.files import text
from streamgaze.errors import NotARecordingError, SourceError

HEAD = """** CONVERTED FROM test.edf
MSG\t10 DISPLAY_COORDS 0 0 1023 767
MSG\t20 !CAL Cal coeff:
5656.2  233.84 -41.107  1.4823 -0.60013
MSG\t30 VALIDATE L POINT 0  LEFT  at 512,384
"""


def trial(eyes, stamps, fields, rate=500, kind="GAZE"):
    lines = "".join(f"{t}\t{fields}\n" for t in stamps)
    layout = f"SAMPLES\t{kind}\t{eyes}\tRATE\t{rate:7.2f}"
    return f"START\t{stamps[0]} \t{eyes}\tSAMPLES\n{layout}\n{lines}END\t{stamps[-1]}\n"


ONE = "  100.0\t  200.0\t  900.0\t..."
TWO = "  100.0\t  200.0\t  900.0\t  110.0\t  220.0\t  900.0\t....."
REMOTE = "  300.0\t  400.0\t  228.0\t... \t 4717.0\t 2908.0\t  611.2 ............."
MIXED = (
    HEAD
    + trial("LEFT", [100, 102], ONE)
    + "MSG\t150 -14 shown\nMSG\t160 12\nMSG 170 größe 2\n"
    + trial("LEFT\tRIGHT", [200, 202], TWO)
    + trial("RIGHT\tHTARGET", [300, 302], REMOTE)
)


@pytest.mark.parametrize(
    "saved",
    [
        str.encode,
        lambda asc: gzip.compress(asc.encode()),
        lambda asc: asc.replace("\n", "\r\n").encode("utf-16"),
        lambda asc: asc.expandtabs().encode(),
        lambda asc: asc.replace(".0", ",0").encode(),
    ],
)
def test_the_layout_is_read_for_each_trial(tmp_path, saved):
    recording = read_one(tmp_path / "any.csv", saved(MIXED))
    assert_allclose(recording.t, [0.1, 0.102, 0.2, 0.202, 0.3, 0.302])
    assert_array_equal([recording.x, recording.y], np.repeat([[100, 105, 300], [200, 210, 400]], 2, axis=1))
    assert recording.eyes == "left; left and right, averaged; right"
    assert (recording.stated.width_px, recording.stated.height_px) == (1024, 768)
    assert recording.markers == [(0.164, "shown"), (0.16, "12"), (0.17, "größe 2")]
    assert len(recording.notes) == 1


def test_an_eye_can_be_chosen(tmp_path):
    recording = read_one(tmp_path / "a.asc", MIXED, eyes="right")
    assert_array_equal(recording.x, [100, 100, 110, 110, 300, 300])
    assert any("in spite of" in note for note in recording.notes)


@pytest.mark.parametrize("lost", ["   .\t   .", "100000000.0\t100000000.0", "1e8\t1e8"])
def test_losing_one_eye_makes_no_leap_and_losing_both_is_loss(tmp_path, lost):
    rows = f"104\t{lost}\t0.0\t110.0\t220.0\t900.0\n106\t{lost}\t0.0\t{lost}\t0.0\n"
    recording = read_one(
        tmp_path / "a.asc", trial("LEFT\tRIGHT", [100, 102], TWO).replace("END", rows + "END")
    )
    assert_array_equal(recording.x, [105, 105, 105, np.nan])


@pytest.mark.parametrize("block_bytes", [170, 333, 1 << 20])
@pytest.mark.parametrize("first", [1000.0, 1000.5])
@pytest.mark.parametrize("written", [int, float])
def test_half_milliseconds_are_restored(tmp_path, monkeypatch, block_bytes, first, written):
    monkeypatch.setattr(text, "BLOCK_BYTES", block_bytes)
    true = first + np.arange(41) / 2
    recording = read_one(tmp_path / "a.asc", trial("LEFT", list(map(written, true)), ONE, 2000))
    assert_array_equal(recording.t, true / 1000)


@pytest.mark.parametrize(
    ("fields", "x"),
    [(ONE, 100), (TWO, 105), (REMOTE, 300), (ONE[:-4], 100), (TWO[:-6], 105)],
    ids=["one", "two", "remote", "old one", "old two"],
)
def test_samples_alone_are_told_by_their_shape(tmp_path, fields, x):
    recording = read_one(tmp_path / "a.txt", f"100\t{fields}\n104\t{fields}\n")
    assert_array_equal(recording.x, [x, x])
    assert "look like" in recording.notes[0]


def test_a_cut_loses_only_its_line_and_never_gives_a_wrong_number(tmp_path):
    whole = trial("LEFT\tRIGHT", [100, 102, 104], TWO).partition("END")[0]
    for cut in range(1, len(TWO) + 5):
        recording = read_one(tmp_path / "a.asc", whole[:-cut])
        assert recording.samples + len(recording.notes) == 3
        assert set(recording.y) == {210}


def test_other_coordinates_and_restarts_are_told(tmp_path):
    centred = "MSG\t1 GAZE_COORDS -512.00 384.00 511.00 -383.00\n"
    recording = read_one(
        tmp_path / "a.asc", centred + trial("LEFT", [9000, 9002], ONE) + trial("LEFT", [2, 4], ONE)
    )
    assert (recording.samples, recording.first_valid) == (4, (612, 184))
    assert "converted to 1024x768" in recording.notes[0]
    assert "restart: 1." in recording.notes[1]


@pytest.mark.parametrize(
    ("content", "error", "words"),
    [
        (trial("LEFT", [1, 2], ONE, kind="HREF"), SourceError, "HREF.*-sg"),
        (trial("LEFT", [1, 2], ONE, kind="PUPIL"), SourceError, "raw pupil"),
        (trial("LEFT", [1], ONE), SourceError, "only one"),
        (HEAD, NotARecordingError, "no gaze samples"),
        (b"SR_RESEARCH_1000FILE\n\0\1", NotARecordingError, "edf2asc"),
    ],
    ids=["href", "raw", "one sample", "events only", "edf"],
)
def test_what_is_not_gaze_is_refused(tmp_path, content, error, words):
    with pytest.raises(error, match=words):
        read_one(tmp_path / "a.asc", content)


def test_damage_ends_in_a_result_or_a_clear_error(tmp_path):
    assert fuzz(tmp_path / "a.asc", MIXED.encode()) > 50
