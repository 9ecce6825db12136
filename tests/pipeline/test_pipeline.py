from collections import defaultdict

import numpy as np
import pytest
from gaze_cases import FAULTS, IVT, SCREEN, analyse, gaze, joined, of_type, pieces, stares

from streamgaze.detect.options import DETECTORS
from streamgaze.errors import SourceError
from streamgaze.inputs import Chunk, Join, Leave, Mark, Silence
from streamgaze.saccades.options import ClusterSettings
from streamgaze.saccades.window import Reclusterer
from streamgaze.settings import FrameSettings, Settings


def finals(messages):
    streams = defaultdict(list)
    for message in messages:
        if message.type not in ("quality", "notice", "view", "saccade_start"):
            streams[message.type, getattr(message, "viewer", None)].append(message)
    return streams


def windowed(pipeline):
    """The session time, viewer and segment of every saccade in the window."""
    (snapshot,) = pipeline.windows_due(now=True)
    return sorted(np.delete(snapshot.rows, 1, axis=1).tolist())


@pytest.mark.parametrize("name", DETECTORS)
@pytest.mark.parametrize("seed", range(4))
def test_chunking_interleaving_and_batching_change_no_final_result(name, seed):
    rng = np.random.default_rng(seed)
    audience = {
        fault: gaze(seed + k, [30, 120, 250][(seed + k) % 3], 6, fault) for k, fault in enumerate(FAULTS)
    }
    settings = Settings(detector=DETECTORS[name](), clusters=ClusterSettings(window_s=1e6))
    whole, cut = (joined(audience, settings, video_start=float(seed)) for _ in range(2))
    expected = (
        whole.process([Chunk(viewer, *samples) for viewer, samples in audience.items()]) + whole.finish()
    )

    queues = {
        viewer: [Chunk(viewer, *piece) for piece in pieces(samples, [0, 1, *rng.integers(1, 60, 5)])]
        + [Leave(viewer)]
        for viewer, samples in audience.items()
    }
    turns = rng.permutation([viewer for viewer, queue in queues.items() for _ in queue])
    found = []
    for batch in np.split(turns, np.sort(rng.integers(len(turns), size=len(turns) // 3))):
        found += cut.process([queues[viewer].pop(0) for viewer in batch])
    assert finals(found + cut.finish()) == finals(expected)
    assert len(of_type(found, "frame")) > 60
    assert windowed(cut) == windowed(whole)


@pytest.mark.parametrize("stop", [Silence("b"), Silence("b", 30.0), Leave("b")])
def test_a_silent_or_finished_viewer_holds_up_nobody(stop):
    pipeline = joined("ab", Settings(detector=IVT), fps=10)
    waiting = pipeline.process([Chunk("a", *stares((5, 100, 100))), Chunk("b", *stares((0.95, 900, 500)))])
    assert len(of_type(waiting, "frame")) == 9
    frames = of_type(pipeline.process([stop]), "frame")
    assert [(f.frame, f.viewers, f.enrolled) for f in frames] == [(k, 1 + (k == 9), 2) for k in range(9, 49)]


def test_a_viewer_who_has_left_is_not_waited_for_again():
    pipeline = joined("ab", Settings(detector=IVT), fps=10)
    pipeline.process([Chunk("b", *stares((1, 900, 500))), Leave("b"), Silence("b", 1.0)])
    assert of_type(pipeline.process([Chunk("a", *stares((5, 100, 100)))]), "frame")[-1].frame == 48


@pytest.mark.parametrize("name", DETECTORS)
def test_a_long_stare_holds_up_no_frame(name):
    pipeline, frames = joined("a", Settings(detector=DETECTORS[name]()), fps=10), []
    for chunk in pieces(stares((10, 100, 100)), [25]):
        frames += of_type(pipeline.process([Chunk("a", *chunk)]), "frame")
        assert len(frames) / 10 >= chunk[0][-1] - 1
    assert {frame.x for frame in frames} == {100}


@pytest.mark.parametrize("together", [False, True])
def test_late_samples_are_counted_and_no_frame_is_sent_twice(together):
    pipeline = joined("ab", fps=10)
    messages = pipeline.process([Chunk("a", *stares((2, 100, 100))), Silence("b"), Leave("a")])
    rest = [Chunk("b", *stares((3, 900, 500))), Leave("b")]
    for batch in [rest] if together else [rest[:1], rest[1:]]:
        messages += pipeline.process(batch)
    frames = of_type(messages, "frame")
    assert [frame.frame for frame in frames] == list(range(30))
    used = sum(frame.x == 900 for frame in frames)
    assert of_type(messages, "quality")[-1].late == 750 - 25 * used >= 500


def test_an_all_lost_viewer_has_full_loss_and_is_told_of():
    messages = analyse({"a": stares((0.9, np.nan, np.nan))})
    assert {quality.loss for quality in of_type(messages, "quality")} == {None, 1}
    assert "Every sample was lost" in of_type(messages, "notice")[-1].text
    assert {(frame.viewers, frame.accepted, frame.x) for frame in of_type(messages, "frame")} == {
        (0, False, None)
    }


def test_saccades_before_a_clock_reset_keep_their_session_time():
    t, x, y = stares((0.5, 100, 100), (0.5, 500, 100), (0.5, 500, 500), (0.5, 100, 500))
    t[250:] -= 100
    pipeline = joined("a")
    pipeline.process([Chunk("a", t, x, y), Leave("a")])
    assert [row[0] for row in windowed(pipeline)] == pytest.approx([0.5, 1.5], abs=0.02)


def test_one_clock_jumping_ahead_does_not_empty_the_window_of_the_others():
    t, x, y = gaze(1)
    t[500:] += 1000
    pipeline = joined("ab")
    pipeline.process([Chunk("a", *gaze(0)), Chunk("b", t, x, y)])
    (snapshot,) = pipeline.windows_due()
    assert snapshot.t == 5
    assert any("a" in cluster.viewers for cluster in Reclusterer().run(snapshot).clusters)
    assert pipeline.windows_due() == []


def test_a_marker_starts_the_video():
    pipeline = joined("a", Settings(frames=FrameSettings(video_start="marker:go")), fps=10, video_start=None)
    messages = pipeline.process(
        [Mark(1.0, "go"), Chunk("a", *stares((1, 100, 100), (1, 500, 100))), Leave("a")]
    )
    assert [frame.x for frame in of_type(messages, "frame")] == [500] * 10


def test_two_viewers_cannot_share_a_name():
    with pytest.raises(SourceError, match="rename"):
        joined("a").process([Join("a", SCREEN)])


@pytest.mark.parametrize("fps", [0.01, 1000])
@pytest.mark.parametrize("limit", [0.2, 2])
def test_frames_stay_in_order_at_extreme_rates_through_stalls_and_long_gaps(fps, limit):
    t, x, y = gaze(2, 30, 4, "everything")
    t[20:] += 1.9
    settings = Settings(detector=DETECTORS["ivt"](max_gap_s=limit, max_blink_s=limit))
    pipeline, messages = joined("ab", settings, fps), []
    for k, piece in enumerate(pieces((t, x, y), [7])):
        messages += pipeline.process([Chunk("a", *piece), Chunk("b", *piece), *[Silence("b")] * (k % 3 == 0)])
    numbers = [frame.frame for frame in of_type(messages + pipeline.finish(), "frame")]
    assert numbers[0] == 0
    assert numbers == sorted(set(numbers))
