from importlib.resources import files

import msgspec
import numpy as np
import pytest
from gaze_cases import IVT, SCREEN, analyse, of_type, stares
from product import stream, streamgaze, table

import streamgaze as sg
from streamgaze.frames.moments import Moments
from streamgaze.messages import Frame
from streamgaze.settings import Settings
from streamgaze.simulation import DEMO_SCENE

DEMO = files("streamgaze.replay_data")
BLANK = Frame(*["clip", 0, 0, 0.0, 10, 10, 0, True], *[None] * 10)


def frames(spread_px, accepted=lambda t: True):
    for number, t in enumerate(np.arange(750) / 25):
        measures = {"gini": min(spread_px(t) / 200, 0.9), "bvcea_px2": spread_px(t) ** 2, "x": 5.0, "y": 6.0}
        yield msgspec.structs.replace(BLANK, frame=number, t=t, accepted=accepted(t), **measures)


def found(*passes):
    moments = Moments("clip", 25)
    messages = [
        m for run in passes for frame in run for m in moments.add(frame, len(passes) > 1)
    ] + moments.finish()
    return messages, [(m.onset, m.offset) for m in of_type(messages, "key_moment")]


def test_the_demos_planted_moments_are_found_live_and_by_analyze(tmp_path):
    source = (DEMO / "audience", "--config", DEMO / "demo.toml")
    streamgaze("analyze", *source, "--out", tmp_path)
    written = [(float(row["onset"]), float(row["offset"])) for row in table(tmp_path, "key_moments")]
    np.testing.assert_allclose(written, DEMO_SCENE.convergent_stretches, atol=0.45)
    live = stream(*source, "--speed", "max", types="key_moment,scatter_peak")
    assert [(m.onset, m.offset) for m in of_type(live, "key_moment")] == written
    peaks = [m.t for m in of_type(live, "scatter_peak")]
    assert peaks == [float(row["t"]) for row in table(tmp_path, "scatter_peaks")]
    assert peaks and not any(onset < t < offset for t in peaks for onset, offset in written)


def test_a_moment_is_sent_soon_after_it_ends_and_one_at_the_start_is_not_missed():
    moments, sent = Moments("clip", 25), []
    for frame in frames(lambda t: 40 if t < 2 or 15 <= t < 16 else 200):
        sent += [(m.onset, m.offset, frame.t) for m in of_type(moments.add(frame, False), "key_moment")]
    np.testing.assert_allclose(sent, [(0, 2, 10.7), (15, 16, 16.8)], atol=0.1)


def test_even_dispersion_has_no_moments_and_a_brief_scatter_has_its_peak():
    rng = np.random.default_rng(0)
    assert found(frames(lambda t: rng.uniform(90, 110)))[0] == []
    (peak,) = found(frames(lambda t: 100 + 100 * np.exp(-((t - 20) ** 2) * 4)))[0]
    assert (peak.type, peak.t) == ("scatter_peak", pytest.approx(20))


def test_frames_under_quorum_make_no_moment_and_a_long_lack_divides_one():
    spans = found(
        frames(lambda t: 40 if 12 <= t < 17 else 200, lambda t: not (12.5 < t < 12.7 or 14 <= t < 15.2))
    )[1]
    np.testing.assert_allclose(spans, [(12, 14), (15.2, 17)], atol=0.05)


def test_revised_frames_give_the_moments_of_their_last_revision():
    messages, _ = found(
        frames(lambda t: 40 if 12 <= t < 14 else 200), frames(lambda t: 40 if 20 <= t < 22 else 200)
    )
    last = messages[[message.type for message in messages].index("moments_reset") + 1 :]
    assert last == found(frames(lambda t: 40 if 20 <= t < 22 else 200))[0]


def test_chance_is_what_drawing_points_from_other_times_gives():
    rng = np.random.default_rng(0)
    places = rng.normal((640, 360), (150, 80), (6, 60, 2)).clip(1, (1279, 719))
    audience = {str(k): stares(*((0.5, *place) for place in own), rate=100) for k, own in enumerate(places)}
    results = of_type(analyse(audience, Settings(detector=IVT), fps=10), "frame")
    assert results[20].gini_chance is None and results[-1].viewers == 6
    draws = rng.choice(places[:, :56].reshape(-1, 2), (3000, 6))
    assert results[-1].gini_chance == pytest.approx(
        np.mean([sg.gini(draw, SCREEN) for draw in draws]), rel=0.02
    )
    assert results[-1].bvcea_chance_px2 == pytest.approx(
        np.mean([sg.bvcea(draw) for draw in draws]), rel=0.04
    )
