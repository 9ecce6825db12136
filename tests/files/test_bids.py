import gzip
import json
from pathlib import Path

import numpy as np
import pytest
from format_cases import fuzz
from numpy.testing import assert_allclose, assert_array_equal

import streamgaze as sg
from streamgaze.devices.files.reading import read
from streamgaze.errors import SettingsError, SourceError
from streamgaze.recording import Recording
from streamgaze.results.bids import write_bids

SCREEN = sg.Screen(1280, 720, 40.1, 22.7, 57)
RUN = "sub-01/ses-a/beh/sub-01_ses-a_task-look"
SHARED = {
    "Columns": ["timestamp", "x_coordinate", "y_coordinate", "pupil_size"],
    "SamplingFrequency": 500,
    "StartTime": -1,
    "RecordedEye": "left",
    "timestamp": {"Units": "ms"},
    "x_coordinate": {"Units": "pixel"},
    "y_coordinate": {"Units": "pixel"},
}
SHOWN = {
    "ScreenDistance": 0.6,
    "ScreenOrigin": ["bottom", "left"],
    "ScreenResolution": [800, 600],
    "ScreenSize": "n/a",
}


def rows(stamps, x):
    return "".join(f"{t}\t{x}\t400\t900\n" for t in stamps)


def data_set(root, changes=None):
    files = {
        "dataset_description.json": {},
        "participants.tsv": "participant_id\nsub-01\n",
        "task-look_physio.json": SHARED,
        "task-other_physio.json": {"Columns": ["wrong"]},
        "task-look_events.json": {"StimulusPresentation": SHOWN},
        "task-look_physioevents.json": {
            "Columns": ["onset", "duration", "message"],
            "OnsetSource": "timestamp",
        },
        f"{RUN}_events.tsv": "onset\tduration\ttrial_type\n0.5\t1\tface\n",
        f"{RUN}_recording-eye1_physio.tsv.gz": rows([1000, 1002, 1004], 500) + "1006\tn/a\tn/a\t0\n",
        f"{RUN}_recording-eye2_physio.tsv.gz": rows([1000, 1002, 1004, 1006], 510),
        f"{RUN}_recording-eye2_physio.json": {"RecordedEye": "right"},
        f"{RUN}_recording-eye1_physioevents.tsv.gz": '1002\tn/a\t"go\n1003\t1\tn/a\n1004\t0\tstop\n',
        f"{RUN}_recording-eye2_physioevents.tsv.gz": "1004\t0\tstop\n",
        "sub-01/ses-a/beh/sub-01_ses-a_task-rest_physio.tsv.gz": "1\n2\n",
        "sub-01/ses-a/beh/sub-01_ses-a_task-rest_physio.json": {"Columns": ["cardiac"]},
    }
    for name, content in (files | (changes or {})).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        data = (content if isinstance(content, str) else json.dumps(content)).encode()
        (root / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    return root


@pytest.mark.parametrize("folder", ["", "sub-01", "sub-01/ses-a", "sub-01/ses-a/beh"])
def test_a_runs_eyes_are_one_viewer_with_inherited_sidecars(tmp_path, folder):
    (recording,) = read(data_set(tmp_path) / folder)
    assert (recording.name, recording.eyes) == ("sub-01_ses-a_task-look", "left and right, averaged")
    assert_array_equal([recording.t, recording.x], [[1, 1.002, 1.004, 1.006], [505] * 4])
    assert (recording.origin, recording.stated.width_px, recording.stated.distance_cm) == (
        "bottom-left",
        800,
        60,
    )
    assert recording.markers == [(1.002, '"go'), (1.004, "stop"), (2.5, "face")]
    assert [note.split(":")[0] for note in recording.notes] == [
        "Skipped sub-01_ses-a_task-rest_physio.tsv.gz"
    ]


def test_one_eyes_file_is_read_alone_and_needs_its_sidecar(tmp_path):
    path = data_set(tmp_path) / f"{RUN}_recording-eye2_physio.tsv.gz"
    assert [(r.eyes, r.first_valid) for r in read(path)] == [("right", (510, 400))]
    (tmp_path / "task-look_physio.json").unlink()
    with pytest.raises(SourceError, match="lists its Columns"):
        read(path)


def test_eyes_are_paired_by_time_and_a_cut_line_is_left_out(tmp_path):
    other = {f"{RUN}_recording-eye2_physio.tsv.gz": rows([1002.2, 1006.2, 1008.2], 510) + "1010\t510\t4"}
    (recording,) = read(data_set(tmp_path, other), eyes="right")
    assert_allclose(
        [recording.t, recording.x], [[1, 1.002, 1.004, 1.006, 1.0082], [np.nan, 510, np.nan, 510, 510]]
    )
    assert "cut off or unreadable: 1" in recording.notes[0]


def test_an_unstated_time_unit_follows_from_the_rate(tmp_path):
    (recording,) = read(data_set(tmp_path, {"task-look_physio.json": SHARED | {"timestamp": {}}}))
    assert recording.first_t == 1
    assert "Took the timestamps as ms" in recording.notes[0]


@pytest.mark.parametrize(
    "name",
    [
        "task-look_physio.json",
        "task-look_events.json",
        f"{RUN}_events.tsv",
        f"{RUN}_recording-eye1_physio.tsv.gz",
    ],
)
def test_damage_ends_in_a_result_or_a_clear_error(tmp_path, name):
    path = data_set(tmp_path) / name
    unpack, pack = (gzip.decompress, gzip.compress) if name.endswith(".gz") else (bytes, bytes)
    assert fuzz(path, unpack(path.read_bytes()), tmp_path, pack) > 3


def simulated(name, scene=False):
    rng = np.random.default_rng(1)
    recording = Recording(name, Path(name), unit="fraction", origin="bottom-left")
    x, y = np.repeat(rng.random((2, 12)), 100, axis=1) + rng.normal(0, 0.0005, (2, 1200))
    x[430:470] = np.nan
    recording.append(1.7e9 + np.arange(1200) / 300, x, y)
    recording.scene, recording.markers = (
        scene,
        [(1.7e9 + 1 / 3, '"a\tb\nc'), (1.7e9 + 2, "z"), (1.7e9 + 2, "=größe")],
    )
    return recording


def events(recording, screen):
    detector = sg.detector("ivt", screen)
    return [
        event for block in recording.pixel_blocks(screen) for event in detector.push(*block)
    ] + detector.flush()


@pytest.mark.parametrize("scene", [False, True])
def test_an_export_read_back_gives_the_same_samples_and_events(tmp_path, scene):
    source, shares = simulated("p1", scene), []
    write_bids(tmp_path, [(source, SCREEN)], "free view", shares.append)
    (back,) = read(tmp_path)
    screen = back.stated.under(back.given).complete("")
    assert (screen, back.scene, back.markers, back.notes, shares[-1]) == (
        SCREEN,
        scene,
        source.markers,
        [],
        1,
    )
    assert_array_equal([back.t, back.x, back.y], next(source.pixel_blocks(SCREEN)))
    assert len(events(source, SCREEN)) > 20
    assert repr(events(back, screen)) == repr(events(source, SCREEN))


def test_an_export_has_what_bids_requires(tmp_path):
    write_bids(tmp_path, [(simulated(name), SCREEN) for name in ("P_1", "p1", "../é", "=被験者")], "a-b")
    assert (tmp_path / "participants.tsv").read_text("utf-8").splitlines() == [
        "participant_id\tviewer",
        "sub-P1\tP_1",
        "sub-p1n2\tp1",
        "sub-e\t../é",
        "sub-04\t'=被験者",
    ]
    run = tmp_path / "sub-e/beh/sub-e_task-ab"
    physio = json.loads(Path(f"{run}_recording-eye1_physio.json").read_text())
    required = {
        "PhysioType": "eyetrack",
        "RecordedEye": "cyclopean",
        "SamplingFrequency": 300,
        "StartTime": 0,
    }
    assert physio.items() >= required.items()
    assert json.loads(Path(f"{run}_events.json").read_text())["StimulusPresentation"]["ScreenSize"] == [
        0.401,
        0.227,
    ]
    lines = gzip.decompress(Path(f"{run}_recording-eye1_physio.tsv.gz").read_bytes()).splitlines()
    assert len(lines) == 1200
    assert lines[440].endswith(b"\tn/a\tn/a")


def test_an_export_needs_the_geometry(tmp_path):
    with pytest.raises(SettingsError, match="--screen-size"):
        write_bids(tmp_path, [(simulated("p1"), None)], "look")
