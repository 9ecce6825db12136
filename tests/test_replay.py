import math
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from product import scanpath

from streamgaze import recording
from streamgaze.devices.replay import FileReplay
from streamgaze.errors import SettingsError
from streamgaze.inputs import Chunk
from streamgaze.messages import Event, Frame, Marker, MergedSaccade, Notice
from streamgaze.pipeline.core import Pipeline
from streamgaze.settings import load_settings
from streamgaze.sources import Context
from streamgaze.stimulus import load_stimulus

SCREEN = {"width_px": 1280, "height_px": 720, "width_cm": 40, "height_cm": 22.5, "distance_cm": 45}


def replay(audience, step=math.inf, markers=(), **frames):
    """Final messages by type and viewer. Checks that every sample is played once, in file order."""
    settings = load_settings(screen=SCREEN, frames={"fps": 25, **frames})
    recordings = [recording.Recording(str(n), Path(f"{n}.csv")) for n in range(len(audience))]
    for stored, rows in zip(recordings, audience, strict=True):
        stored.append(*rows.T)
    for stored, marker in zip(recordings, markers, strict=False):
        stored.markers.append(marker)
    context = Context(settings, load_stimulus(settings))
    source, pipeline = FileReplay(recordings, [], context), Pipeline(settings, context.stimulus)
    messages, played = pipeline.process(source.opening()), []
    while source.next_time() < math.inf:
        inputs = source.read_until(source.next_time() + step)
        played += [item for item in inputs if type(item) is Chunk]
        messages += pipeline.process(inputs)
    for n, rows in enumerate(audience):
        assert np.array_equal(np.concatenate([c.x for c in played if c.viewer == str(n)]), rows[:, 1], True)
    finals = defaultdict(list)
    for message in messages + pipeline.finish():
        about_all = type(message) is Notice and message.viewer is None
        if about_all or isinstance(message, Event | MergedSaccade | Frame | Marker):
            finals[message.type, getattr(message, "viewer", None)].append(message)
    return finals


def untidy(random):
    rows = scanpath(3, random.integers(1000), rate_hz=random.choice([30, 60, 250]))
    for fault in random.choice(["gap", "reset", "stray", "repeat", "loss"], 3):
        at, seconds = random.integers(2, len(rows) - 2), random.choice([0.05, 0.3, 0.55, 2, 15])
        if fault == "loss":
            rows[at : at + 20, 1:] = np.nan
        elif fault == "repeat":
            rows[at, 0] = rows[at - 1, 0]
        elif fault == "stray":
            rows[at, 0] += seconds * random.choice([-1, 1])
        else:
            rows[at:, 0] += seconds if fault == "gap" else -seconds
    return rows


@pytest.mark.parametrize("seed", range(30))
def test_neither_pace_nor_block_size_changes_a_result(seed, monkeypatch):
    random = np.random.default_rng(seed)
    audience = [untidy(random) for _ in range(3)]
    at_once = replay(audience)
    assert at_once["frame", None]
    assert replay(audience, 0.01) == at_once
    monkeypatch.setattr(recording, "BLOCK_SAMPLES", 37)
    assert replay(audience, 0.4) == at_once


def frame_positions(finals):
    return np.array([(f.frame, f.viewers, f.x or 0) for f in finals["frame", None] if f.viewers])


def test_each_form_of_video_start_lines_up_the_same_frames():
    def audience(*starts):
        return [scanpath(seed=n, start=start, rate_hz=256) for n, start in enumerate(starts)]

    expected = pytest.approx(frame_positions(replay(audience(0, 0), fps=16)))
    marked = replay(audience(8, 64), markers=[(8, "go"), (64, "go")], video_start="marker:go", fps=16)
    assert frame_positions(marked) == expected
    assert marked["marker", "1"] == [Marker(64, "go", "1")]
    assert frame_positions(replay(audience(8, 64), video_start="first-sample", fps=16)) == expected
    assert frame_positions(replay(audience(64, 64), video_start=64, fps=16)) == expected
    assert frame_positions(replay(audience(64, 64), video_start=63, fps=16))[0, 0] >= 16
    assert frame_positions(replay(audience(64, 64), video_start=65, fps=16))[-1, 0] == 15


@pytest.mark.parametrize(
    ("start", "words"), [(None, "56 s apart"), (500, "after the last sample"), ("marker:og", "'go'")]
)
def test_a_video_start_that_cannot_be_right_is_refused(start, words):
    with pytest.raises(SettingsError, match=words):
        replay([scanpath(start=8), scanpath(start=64)], markers=[(8, "go")], video_start=start)


def test_a_video_start_long_before_the_data_is_pointed_out():
    [notice] = replay([scanpath(start=5000)], video_start=0)["notice", None]
    assert "5,000 s after" in notice.text
    assert not replay([scanpath(start=5000)], video_start=4999)["notice", None]


def test_a_video_start_before_a_clock_reset_is_accepted():
    rows = scanpath(start=100)
    rows[250:, 0] -= 100
    assert len(replay([rows], video_start=100)["frame", None]) == 50


@pytest.mark.parametrize("stray", [0.0, 98.0, 104.0, 1e6])
@pytest.mark.parametrize(("count", "block"), [(2, 65_536), (2, 37), (40, 37)])
def test_a_run_of_stray_stamps_does_not_shift_the_rest_of_the_video(stray, count, block, monkeypatch):
    monkeypatch.setattr(recording, "BLOCK_SAMPLES", block)
    rows = scanpath(3, start=100)
    expected = frame_positions(replay([rows]))
    rows[258 : 258 + count, 0] = stray + np.arange(count) / 250
    found = frame_positions(replay([rows]))
    assert found[found[:, 0] > 50] == pytest.approx(expected[expected[:, 0] > 50], abs=1)
