"""Vendors' tables, and plain ones with eyes, markers and stimuli, as text, Parquet and workbooks."""

import contextlib
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from numpy.testing import assert_allclose

from streamgaze.devices.files import sheets, text
from streamgaze.devices.files.reading import read
from streamgaze.errors import NotARecordingError, SourceError
from streamgaze.screen import ScreenSettings

N = 40
T = np.arange(N) / 100


def table(header, row, lost, one_eye=None, marker=None, title=""):
    """Gaze rests at (500, 400), between the eyes. Sample 10 is lost, 20 has one eye, and a marker follows 5."""
    rows = [{10: lost, 20: one_eye or row}.get(n, row) for n in range(N)]
    rows = [r.format(s=n / 100, ms=n * 10, us=n * 10**4, ns=n * 10**7) for n, r in enumerate(rows)]
    rows[6:6] = [marker] if marker else []
    return (title + "\n".join([header, *rows]) + "\n").replace("|", "\t")


PRO_LAB = table(
    "Recording timestamp|Sensor|Participant name|Recording name|Recording resolution width|"
    "Recording resolution height|Event|Gaze point X|Gaze point Y|Gaze point left X|Gaze point left Y|"
    "Gaze point right X|Gaze point right Y|Validity left|Validity right|Gaze point X (MCSnorm)",
    "{us}|Eye Tracker|P1|R1|1920|1080||500|400|490|400|510|400|Valid|Valid|0,3",
    "{us}|Eye Tracker|P1|R1|1920|1080||||||||Invalid|Invalid|",
    "{us}|Eye Tracker|P1|R1|1920|1080||510|400|||510|400|Invalid|Valid|0,3",
    "50000||P1|R1|1920|1080|go|||||||||\n51000|Mouse|P1|R1|1920|1080||||||||||",
)
VENDORS = {
    "Tobii Pro Lab": PRO_LAB,
    "Tobii Studio 3": table(
        "RecordingResolution|RecordingTimestamp|EyeTrackerTimestamp|StudioEvent|GazePointX (MCSpx)|"
        "GazePointLeftX (ADCSpx)|GazePointLeftY (ADCSpx)|GazePointRightX (ADCSpx)|GazePointRightY (ADCSpx)|"
        "ValidityLeft|ValidityRight",
        "1920 x 1080|{ms}|{us}||7|490|400|510|400|0|0",
        "1920 x 1080|{ms}|{us}|||||||4|4",
        "1920 x 1080|{ms}|{us}||7|490|400|||0|4",
        "1920 x 1080|50||go|||||||",
    ),
    "Tobii Studio 2": table(
        "Timestamp|GazePointXLeft|GazePointYLeft|ValidityLeft|GazePointXRight|GazePointYRight|ValidityRight|Event",
        "{ms}|490,0|400,0|0|510,0|400,0|0|",
        "{ms}|-1920|-1080|4|-1920|-1080|4|",
        "{ms}|-1920|-1080|4|510,0|400,0|0|",
        "50|||||||go",
        title="Data properties:\n\nRecording resolution:|1920 x 1080\n\n",
    ),
    "SMI IDF": table(
        "Time|Type|Trial|L POR X [px]|L POR Y [px]|R POR X [px]|R POR Y [px]|Timing",
        "{us}|SMP|1|490.00|400.00|510.00|400.00|0",
        "{us}|SMP|1|0.00|0.00|0.00|0.00|0",
        "{us}|SMP|1|0.00|0.00|510.00|400.00|0",
        "50000|MSG|1|# Message: go",
        title="## Calibration Area:|1920|1080\n## Stimulus Dimension [mm]:|474|297\n## Head Distance [mm]:|700\n",
    ),
    "SMI BeGaze": table(
        "RecordingTime [ms]|Category Group|Category Right|Category Left|Point of Regard Right X [px]|"
        "Point of Regard Right Y [px]|Point of Regard Left X [px]|Point of Regard Left Y [px]|Content",
        "{ms}|Eye|Fixation|Fixation|510|400|490|400|-",
        "{ms}|Eye|Blink|Blink|510|900|490|900|-",
        "{ms}|Eye|Fixation|Blink|510|400|490|900|-",
        "50|Information|User Event|User Event|-|-|-|-|go",
        title="## [BeGaze]\nParticipant|Sample Rate|Calibration Area [px]\nP1|100|1920x1080\n## [Data]\n",
    ),
    "PyTribe": table(
        "timestamp|time|state|rawx|rawy|Lrawx|Lrawy|Rrawx|Rrawy",
        "2020-01-02 10:00:00.5|{ms}|7|500|400|490|400|510|400",
        "2020-01-02 10:00:00.5|{ms}|8|0.0|0.0|0.0|0.0|0.0|0.0",
        "2020-01-02 10:00:00.5|{ms}|7|510|400|0.0|0.0|510|400",
        "MSG|2020-01-02 10:00:00.5||go",
    ),
    "peyetribe": table(
        "eT;dT;State;Rwx;Rwy;LRwx;LRwy;RRwx;RRwy",
        "9.5;{s};..PEG;500;400;490;400;510;400",
        "9.5;{s};.F...;0;0;0;0;0;0",
        "9.5;{s};..PEG;490;400;490;400;0;0",
    ),
    "Gazepoint": table(
        "CNT|TIME|FPOGX|FPOGY|LPOGX|LPOGY|LPOGV|RPOGX|RPOGY|RPOGV|BPOGX|BPOGY|BPOGV|USER",
        "1|{s}|0|0|0.49|0.4|1|0.51|0.4|1|0.5|0.4|1|0",
        "1|{s}|0|0|0.49|0.4|0|0.51|0.4|0|0.5|0.4|0|0",
        "1|{s}|0|0|0.1|0.1|0|0.51|0.4|1|0.51|0.4|1|0",
    ),
    "Pupil Core": table(
        "timestamp,index,confidence,norm_pos_x,norm_pos_y", "{s},1,0.9,0.5,0.4", "{s},1,0.2,0.9,0.9"
    ),
    "Pupil Cloud": table(
        "recording id,timestamp [ns],gaze x [px],gaze y [px],worn,blink id",
        "a,{ns},500,400,1.0,",
        "a,{ns},500,400,0.0,",
    ),
    "table": table(
        "t,left_x,left_y,Gaze X right,Gaze Y right,message",
        "{s},490,400,510,400,",
        "{s},,,,,",
        "{s},0,0,510,400,",
        ",,,,,go",
    ),
}


@pytest.fixture
def load(tmp_path):
    def load(content, **options):
        path = tmp_path / "gaze.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read(path, **options)

    return load


@pytest.mark.parametrize("block_bytes", [500, 1 << 20])
@pytest.mark.parametrize("vendor", VENDORS)
def test_loss_and_one_eye_leave_resting_gaze_at_rest(load, monkeypatch, vendor, block_bytes):
    monkeypatch.setattr(text, "BLOCK_BYTES", block_bytes)
    (recording,) = load(VENDORS[vendor])
    scale = 1000 if recording.unit == "fraction" else 1
    gaze = np.where(np.arange(N) == 10, np.nan, [[500], [400]])
    assert vendor.startswith(recording.format)
    assert_allclose([recording.t, recording.x * scale, recording.y * scale], [T, *gaze], atol=1e-9)
    assert recording.scene == vendor.startswith("Pupil")
    assert recording.stated.width_px == (1920 if vendor.startswith(("Tobii", "SMI")) else None)
    times = [t for t, marker in recording.markers if marker == "go"]
    assert times == pytest.approx([0.05] if "go" in VENDORS[vendor] else [])


@pytest.mark.parametrize("vendor", VENDORS)
def test_a_cut_off_last_line_loses_only_that_line(load, vendor):
    (recording,) = load(VENDORS[vendor][:-12])
    assert (recording.samples, recording.lost) == (N - 1, 1)
    assert "cut off" in recording.notes[-1]


@pytest.mark.parametrize(
    ("options", "x", "lost"),
    [
        ({"eyes": "left"}, 490, 2),
        ({"eyes": "right"}, 510, 1),
        ({"eyes": "strict"}, 500, 2),
        ({"x_column": "GazePointXLeft", "y_column": "GazePointYLeft"}, 490, 2),
    ],
)
def test_eyes_can_be_chosen(load, options, x, lost):
    (recording,) = load(VENDORS["Tobii Studio 2"], **options)
    assert (np.nanmin(recording.x), np.nanmax(recording.x), recording.lost) == (x, x, lost)


def test_idf_gives_the_whole_geometry(load):
    assert load(VENDORS["SMI IDF"])[0].stated == ScreenSettings(1920, 1080, 47.4, 29.7, 70)


def test_recordings_in_one_export_are_viewers(load):
    rows = PRO_LAB.partition("\n")[2]
    failed = rows.replace("P1", "P3").partition("\n")[0] + "\n"
    recordings = load(PRO_LAB + rows.replace("R1", "R2") + rows.replace("P1", "P2") + failed)
    assert [(r.name, r.samples, len(r.markers)) for r in recordings] == [
        (name, N, 1) for name in ("P1 R1", "P1 R2", "P2")
    ]
    assert "Left out 'P3 R1'" in recordings[0].notes[-1]


def test_the_trackers_clock_refines_rounded_times(load):
    rows = (f"{round(n / 1.2)},{7e9 + n / 1200 * 1e6:.0f},500,400\n" for n in range(200))
    (recording,) = load(
        "Recording timestamp [ms],Eyetracker timestamp,Gaze point X,Gaze point Y\n" + "".join(rows)
    )
    assert_allclose(recording.t, np.arange(200) / 1200, atol=1e-6)


def test_pupil_clouds_events_are_markers(load, tmp_path):
    (tmp_path / "events.csv").write_text("recording id,timestamp [ns],name\na,50000000,go\nb,1,other\n")
    assert load(VENDORS["Pupil Cloud"])[0].markers == [(0.05, "go")]


def test_a_position_outside_the_samples_is_noted(load):
    (recording,) = load(VENDORS["SMI IDF"].replace("SMP", "SMP.", 1))
    assert recording.notes == ["Left out a position in a row that is not marked as a sample (line 5)."]


def test_pupil_positions_are_not_gaze(load):
    with pytest.raises(NotARecordingError, match="not gaze"):
        load(VENDORS["Pupil Core"].replace("index", "method"))


def test_a_common_column_name_does_not_make_a_vendors_table(load):
    content = table("time,type,confidence,h,v", "{s},a,0.1,500,400", "{s},a,0.1,,")
    (recording,) = load(content, x_column="h", y_column="v")
    assert (recording.format, recording.samples, recording.lost) == ("table", N, 1)


@pytest.mark.parametrize("block_bytes", [64, 1 << 20])
def test_stimuli_with_their_own_clocks_follow_one_another(load, monkeypatch, block_bytes):
    monkeypatch.setattr(text, "BLOCK_BYTES", block_bytes)
    rows = (
        f"{t},500,400,{shown},{'key' * (t == 0.2)}\n" for shown in ("a.png", "", "b.png") for t in T.tolist()
    )
    (recording,) = load("t,x,y,stimulus,marker\n" + "".join(rows))
    assert_allclose(recording.t, np.concatenate([T, T + 2, T + 4]))
    times, texts = zip(*recording.markers, strict=True)
    assert texts[::2] == ("streamgaze:start a.png", "streamgaze:stop", "streamgaze:start b.png")
    assert times == pytest.approx([0, 0.2, 2, 2.2, 4, 4.2])


def test_a_vendors_stimuli_drive_playback_only_on_request(load):
    content = table("MEDIA_NAME,TIME(2020/01/02),BPOGX,BPOGY", "film,{s},0.5,0.4", "film,{s},,")
    assert load(content)[0].markers == [(0, "stimulus film")]
    assert load(content, stimulus_column="media_name")[0].markers == [(0, "streamgaze:start film")]


START = datetime(2024, 3, 28, 14, 3, 7, 250_000)
MOMENTS = [START + timedelta(seconds=t) for t in T]
SINCE_1970 = START.replace(tzinfo=UTC).timestamp() + T
X = np.where(np.arange(N) == 10, np.nan, 500.125 + np.arange(N))


@pytest.mark.parametrize(
    ("stamps", "seconds"), [(T * 1000, T), (MOMENTS, SINCE_1970), ([m - START for m in MOMENTS], T)]
)
def test_parquet(load, tmp_path, monkeypatch, stamps, seconds):
    monkeypatch.setattr(sheets, "BLOCK_CELLS", 6)
    pl.DataFrame({"Time": stamps, "x": X, "y": X, "more": [[1]] * N}).write_parquet(tmp_path / "p")
    content = (tmp_path / "p").read_bytes()
    (recording,) = load(content)
    assert_allclose([recording.t, recording.x], [seconds, X], rtol=0, atol=1e-6)
    with pytest.raises(SourceError, match="cut-off Parquet"):
        load(content[:-9])


@pytest.mark.parametrize(
    ("stamps", "style", "seconds"),
    [
        (T, "0.00", T),
        (1.7e9 + T, "0.00", 1.7e9 + T),
        (MOMENTS, "yyyy-mm-dd hh:mm:ss.000", SINCE_1970),
        ([m.time() for m in MOMENTS], "hh:mm:ss.000", None),
        ([m - START for m in MOMENTS], "[h]:mm:ss.000", None),
    ],
)
def test_a_workbook_with_a_title_and_empty_rows(tmp_path, stamps, style, seconds):
    path = tmp_path / "p1.xlsx"
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("About").write(0, 0, "Study 4")
        sheet, style = book.add_worksheet(), book.add_format({"num_format": style})
        sheet.write(1, 0, "Gaze, second day")
        sheet.write_row(3, 1, ["Time", "X", "Y"])
        for n, (stamp, x) in enumerate(zip(stamps, X, strict=True)):
            sheet.write(5 + n + n // 9, 1, stamp, style)
            sheet.write_row(5 + n + n // 9, 2, [] if np.isnan(x) else [x, 400])
    (recording,) = read(path)
    assert_allclose([recording.t - recording.first_t, recording.x], [T, X], rtol=0, atol=1e-6)
    assert seconds is None or recording.first_t == pytest.approx(seconds[0], abs=1e-6)
    assert recording.name == "p1"
    path.write_bytes(path.read_bytes()[:-50])
    with pytest.raises(SourceError, match="cut-off workbook"):
        read(path)


def test_damage_ends_in_a_result_or_a_clear_error(load, trials=330, seed=2):
    random = np.random.default_rng(seed)
    sources, accepted = list(VENDORS.values()), 0
    for trial in range(trials):
        content = bytearray(sources[trial % len(sources)].encode()[: random.integers(1, 1500)])
        for _ in range(random.integers(5)):
            content[random.integers(len(content))] = random.choice(list(b'",;\t\n\r\0#:-.e9 \xff'))
        with contextlib.suppress(SourceError):
            for recording in load(bytes(content)):
                assert np.isfinite([*recording.t, *(t for t, _ in recording.markers)]).all()
            accepted += 1
    assert trials / 10 < accepted < trials
