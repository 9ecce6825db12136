import asyncio

import numpy as np
import pytest

from streamgaze.clock import now
from streamgaze.device import Device
from streamgaze.inputs import Announce, Chunk, Note, Silence
from streamgaze.live.intake import MAX_TEXTS_PER_S, Intake
from streamgaze.messages import Frame, Notice
from streamgaze.pipeline.core import Pipeline
from streamgaze.screen import ScreenSettings
from streamgaze.settings import load_settings
from streamgaze.stimulus import Stimulus

SCREEN = {"width_px": 1000, "height_px": 500, "width_cm": 40, "height_cm": 20, "distance_cm": 60}


def new_intake(**sections):
    inputs = []
    return Intake(load_settings(**sections), inputs.extend, taken=["file"]), inputs


async def test_namesakes_stay_apart_and_an_identity_keeps_its_viewer():
    intake, _ = new_intake(viewers={"eye@lab3": {"name": "anna"}})
    links = [intake.link(n, ["eye", f"eye@lab{n}"], Device()) for n in (1, 2, 3)]
    assert [link.name for link in links] == ["eye", "eye@lab2", "anna"]
    assert intake.link(2, ["other"], Device()) is links[1]
    assert intake.link(4, ["file"], Device()).name == "file-2"
    assert intake.link(1, ["eye"], Device(unit="fraction")).name == "eye-2"


async def test_silence_is_announced_within_a_second_and_so_is_the_return():
    intake, inputs = new_intake()
    watching = asyncio.create_task(intake.watch())
    link = intake.link(1, ["a"], Device())
    link.push(*np.full((3, 1), began := now()), offset=0.0)
    while Silence("a") not in inputs:  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    assert 0.5 < now() - began < 2
    link.push(*np.full((3, 1), now()), offset=0.0)
    intake.flush()
    watching.cancel()
    assert [item.level for item in inputs if type(item) is Note] == ["error", "info"]


@pytest.mark.parametrize(("rate", "size"), [(30, 1), (60, 3), (1000, 10)])
async def test_gaps_are_counted_in_samples(rate, size):
    intake, _ = new_intake()
    link = intake.link(1, ["a"], Device())
    t = np.delete(np.arange(900) / rate, np.r_[301:400, 700:790])
    for start in range(0, len(t), size):
        link.push(*[t[start : start + size]] * 3, offset=0.0, trusted=True)
    assert link.missing == 99 + 90


async def test_a_flood_of_markers_is_cut_off_with_one_word():
    intake, inputs = new_intake()
    for _ in range(3 * MAX_TEXTS_PER_S):
        intake.mark(0, "x")
    intake.flush()
    assert len(inputs) == MAX_TEXTS_PER_S + 1 and "dropped" in inputs[-1].text


def live_messages(devices, start=lambda name: 0.0, **sections):
    """Each viewer stares for two seconds at the position given in their device's units."""
    pipeline = Pipeline(load_settings(**{"screen": SCREEN, **sections}), Stimulus(fps=10))
    inputs = [Announce(name, device, 100.0, 0.0, 0.0) for name, (device, _) in devices.items()]
    for name, (_, (x, y)) in devices.items():
        t = 100 + start(name) + np.arange(200) / 100
        inputs.append(Chunk(name, t, np.full(200, x), np.full(200, y)))
    return pipeline.process(inputs) + pipeline.finish()


def test_units_origins_and_screens_differ_by_viewer():
    double = ScreenSettings(width_px=2000, height_px=1000)
    messages = live_messages(
        {
            "px": (Device(), (250.0, 100.0)),
            "up": (Device(unit="fraction", origin="bottom-left"), (0.25, 0.8)),
            "large": (Device(given=double), (500.0, 200.0)),
        }
    )
    frame = next(message for message in messages if type(message) is Frame)
    assert (frame.viewers, frame.gini) == (3, 0) and (frame.x, frame.y) == pytest.approx((250, 100))


@pytest.mark.parametrize(("shares", "viewers"), [(None, 1), (True, 2)])
def test_a_scene_camera_stays_out_of_the_frames_unless_it_shares_the_stimulus(shares, viewers):
    devices = {"desk": (Device(), (250.0, 100.0)), "glasses": (Device(scene=True), (250.0, 100.0))}
    own = {"glasses": {"field_of_view_deg": [90, 60], "shares_stimulus": shares}}
    messages = live_messages(devices, viewers=own)
    assert {(m.viewers, m.enrolled) for m in messages if type(m) is Frame} == {(viewers, viewers)}
    assert {m.viewer for m in messages if m.type == "fixation"} == {"desk", "glasses"}


def test_a_viewer_without_geometry_is_named_and_stops_nobody():
    devices = {"known": (Device(given=ScreenSettings(**SCREEN)), (1.0, 1.0)), "bare": (Device(), (1.0, 1.0))}
    messages = live_messages(devices, screen={})
    assert [(m.viewer, m.level) for m in messages if type(m) is Notice] == [("bare", "error")]
    assert {m.viewer for m in messages if m.type == "fixation"} == {"known"}


def test_viewers_who_start_at_different_times_revise_the_same_frames():
    devices = {"early": (Device(), (100.0, 100.0)), "late": (Device(), (900.0, 100.0))}
    start = {"early": 0.0, "late": 5.0}.get
    messages = live_messages(devices, start, frames={"video_start": "first-sample"})
    fifth = [(m.revision, m.viewers, m.x) for m in messages if type(m) is Frame and m.frame == 5]
    assert fifth == [(0, 1, 100), (1, 2, 500)]


async def test_a_viewer_whose_device_changes_keeps_their_own_geometry():
    sections = {"screen": SCREEN, "viewers": {"eye": {"distance_cm": 90}}}
    intake, inputs = new_intake(**sections)
    for device in (Device(), Device(unit="fraction"), Device(unit="fraction")):
        intake.link(1, ["eye"], device).push(*np.full((3, 1), now()), offset=0.0)
    intake.flush()
    pipeline = Pipeline(load_settings(**sections), Stimulus())
    pipeline.process(inputs)
    assert {name: v.join.screen.distance_cm for name, v in pipeline.viewers.items()} == {
        "eye": 90,
        "eye-2": 90,
    }


@pytest.mark.parametrize(("count", "size"), [(1, 1), (2, 1), (20, 1), (20, 7), (20, 25)])
async def test_stray_stamps_far_ahead_do_not_end_the_frames(count, size):
    sections = {"screen": SCREEN, "frames": {"fps": 25}, "detector": {"name": "ivt"}}
    intake, inputs = new_intake(**sections)
    link, true = intake.link(1, ["a"], Device()), intake.origin + np.arange(1000) / 250
    stamps = true.copy()
    stamps[252 : 252 + count] += 500
    x = 100 + np.arange(1000) / 100
    for rows in (slice(start, start + size) for start in range(0, 1000, size)):
        link.push(stamps[rows], x[rows], x[rows], offset=0.0, arrived=true[rows][-1] + 0.001)
    intake.close()
    pipeline = Pipeline(load_settings(**sections), Stimulus(fps=25))
    messages = [message for item in inputs for message in pipeline.process([item])] + pipeline.finish()
    frames = [message.frame for message in messages if type(message) is Frame]
    assert frames[:100] == list(range(100)) and frames[-1] <= 100 and link.missing <= count


async def test_spaces_around_the_start_marker_count_for_nothing():
    sections = {"screen": SCREEN, "frames": {"fps": 25, "video_start": "marker: go"}}
    intake, inputs = new_intake(**sections)
    intake.mark(intake.origin, "go")
    t = intake.origin + np.arange(100) / 250
    intake.link(1, ["a"], Device()).push(t, t % 1, t % 1, offset=0.0, trusted=True)
    intake.close()
    pipeline = Pipeline(load_settings(**sections), Stimulus(fps=25))
    assert any(type(message) is Frame for message in pipeline.process(inputs) + pipeline.finish())
