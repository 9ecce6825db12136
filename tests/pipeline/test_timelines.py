import numpy as np
import pytest

import streamgaze as sg
from streamgaze.inputs import Chunk, Configure, Join, Note, Playback
from streamgaze.pipeline.core import Pipeline
from streamgaze.playback_markers import playback_in
from streamgaze.saccades.options import ClusterSettings
from streamgaze.saccades.window import Reclusterer
from streamgaze.settings import Settings
from streamgaze.stimulus import Stimulus

SCREEN = sg.Screen(1000, 500, 40, 20, 60)


def stare(name, start, stop, x, y=100.0):
    t = np.arange(round(start * 100), round(stop * 100)) / 100 + 0.005
    return Chunk(name, t, np.full(len(t), float(x)), np.full(len(t), y))


def play(action, t, viewer=None, **fields):
    return Playback(t, 0.0, action, viewer, **fields)


def live(name, screen=SCREEN, **fields):
    return Join(name, screen, live=True, **fields)


def results(inputs, stimulus=None):
    pipeline = Pipeline(Settings(), stimulus or Stimulus(fps=10))
    return [message for item in inputs for message in pipeline.process([item])] + pipeline.finish()


def last_frames(messages):
    frames = {}
    for message in messages:
        if message.type == "reset":
            frames.clear()
        elif message.type == "frame":
            before = frames.get((message.stimulus, message.frame))
            assert before is None or message.revision > before.revision
            frames[message.stimulus, message.frame] = message
    return frames


def test_paused_time_counts_for_no_frame():
    script = [play("start", 1), play("pause", 2), play("resume", 4), play("stop", 5)]
    gaze = [stare("a", 0, 2.5, 100), stare("a", 2.5, 3.5, 500), stare("a", 3.5, 6, 900)]
    frames = last_frames(results([live("a"), *script, *gaze]))
    assert [(number, frame.x) for (_, number), frame in frames.items()] == [
        (k, 100 if k < 10 else 900) for k in range(20)
    ]


def test_a_seek_breaks_the_chain_of_saccades_and_a_second_viewing_replaces_the_first():
    gaze = [stare("a", 0, 1.5, 100), stare("a", 1.5, 3, 900)]
    unbroken = results([live("a"), play("start", 0), *gaze])
    sought = results([live("a"), play("start", 0), play("seek", 1.5, position=0.5), *gaze])
    assert [sum(m.type == "merged_saccade" for m in run) for run in (unbroken, sought)] == [1, 0]
    frames = last_frames(sought)
    assert [(frames["screen", k].x, frames["screen", k].viewers) for k in (2, 8)] == [(100, 1), (900, 1)]


def test_frames_and_saccades_are_kept_apart_per_stimulus():
    script = [
        play("start", 0, stimulus="one"),
        play("start", 2, stimulus="two", fps=5, rect=(500, 0, 500, 250)),
    ]
    gaze = [stare("a", k, k + 1, x) for k, x in enumerate((100, 300, 600, 900))]
    messages = results([live("a"), *script, *gaze])
    frames = last_frames(messages)
    assert (frames["one", 15].x, frames["two", 7].x, frames["two", 7].t) == (300, 400, 1.4)
    assert ("one", 21) not in frames
    arrows = [(m.stimulus, m.x0, m.x1) for m in messages if m.type == "merged_saccade"]
    assert arrows == [("one", 100, 300), ("two", 100, 400)]


def test_screens_of_different_sizes_and_start_times_meet_in_the_same_stimulus_pixels():
    video = Stimulus("clip", (200, 100), 10, tuple(np.arange(21) / 10))
    tall = sg.Screen(400, 800, 20, 40, 60)
    shown = {"position": 0.0, "playing": True}
    messages = results(
        [
            live("wide"),
            live("tall", tall),
            play("shown", 0, "wide", picture=(0, 0, 1, 1), **shown),
            play("shown", 3, "tall", picture=(0, 0.375, 1, 0.25), **shown),
            stare("wide", 0, 6, 250, 125.0),
            stare("tall", 0, 6, 100, 350.0),
        ],
        video,
    )
    frames = last_frames(messages)
    assert len(frames) == 20
    assert {(f.revision, f.viewers, f.x, f.y, f.accepted) for f in frames.values()} == {(1, 2, 50, 25, True)}
    assert [m.rect for m in messages if m.type == "view"][-1] == (0, 300, 400, 200)


def test_a_players_first_start_voids_the_frames_from_the_wait_before_it():
    messages = results([live("a"), stare("a", 0, 5, 100), play("start", 5), stare("a", 5, 6, 100)])
    assert [m.reason for m in messages if m.type == "reset"] == ["player"]
    assert [number for _, number in last_frames(messages)] == list(range(10))


def test_a_viewer_who_joins_midway_takes_up_the_timeline():
    frames = last_frames(
        results([play("start", 1), play("pause", 2), play("resume", 3), live("a"), stare("a", 4, 5, 1)])
    )
    assert [number for _, number in frames] == list(range(20, 30))


@pytest.mark.parametrize("driven", [False, True])
def test_a_live_viewer_revises_the_cohorts_frames_and_shares_its_clusters(driven):
    pipeline = Pipeline(Settings(), Stimulus(fps=10))
    messages = pipeline.process(
        [Join("old", SCREEN, cohort=True), stare("old", 0, 1, 100), stare("old", 1, 9, 500)]
    )
    messages += pipeline.finish() + pipeline.process([live("new")])
    start = 20 * driven
    if driven:
        messages += pipeline.process([stare("new", 0, 20, 900), play("start", 20)])
    messages += pipeline.process(
        [stare("new", start, start + 1, 110), stare("new", start + 1, start + 3, 510)]
    )
    frames = last_frames(messages + pipeline.finish())
    assert [(frames["screen", k].viewers, frames["screen", k].x) for k in (5, 20, 60)] == [
        (2, 105),
        (2, 505),
        (1, 500),
    ]
    (snapshot,) = pipeline.windows_due(now=True)
    assert [cluster.viewers for cluster in Reclusterer().run(snapshot).clusters] == [["new", "old"]]


def test_new_cluster_settings_apply_without_further_samples():
    pipeline = Pipeline(Settings(), Stimulus())
    pipeline.process([live("a"), *(stare("a", k, k + 1, 100 + 400 * (k % 2)) for k in range(6))])
    assert len(pipeline.windows_due()[0].rows) == 4 and not pipeline.windows_due()
    assert (
        pipeline.process([Configure(ClusterSettings(window_s=3.5))])[0].settings["clusters"]["window_s"]
        == 3.5
    )
    assert len(pipeline.windows_due()[0].rows) == 2


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("trial 3", None),
        ("streamgaze:start my clip", play("start", 7, stimulus="my clip")),
        (" Streamgaze: Seek 12.5", play("seek", 7, position=12.5)),
        ('streamgaze:{"action": "start", "fps": 30, "viewer": "a"}', play("start", 7, "a", fps=30)),
    ],
)
def test_markers_that_drive_the_timeline(text, expected):
    assert playback_in(text, 7, 0.0, None) == ([expected] if expected else [])


@pytest.mark.parametrize(
    "text", ["seek", "seek soon", "seek nan", "rewind", "{", '{"action": "start", "fsp": 1}']
)
def test_a_misspelt_marker_is_reported(text):
    (note,) = playback_in(f"streamgaze:{text}", 7, 0.0, None)
    assert type(note) is Note and "not understood" in note.text
