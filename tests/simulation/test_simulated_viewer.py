from itertools import pairwise

import numpy as np
import pytest

from streamgaze.errors import SettingsError
from streamgaze.simulation import DEMO_SCENE, DEMO_SCREEN, Scene, Shot, Target, random_scene, simulate_viewer

FIXATION, SACCADE, PSO, PURSUIT, BLINK = range(1, 6)
PERFECT = {"noise_deg": 0, "jitter_s": 0, "offset_deg": 0}


def degrees(gaze):
    return np.array([complex(*DEMO_SCREEN.degrees(x, y)) for x, y in zip(gaze.x, gaze.y, strict=True)])


def runs(gaze, label):
    edges = np.flatnonzero(np.diff(gaze.labels)) + 1
    return [slice(start, stop) for start, stop in pairwise(edges) if gaze.labels[start] == label]


@pytest.fixture(scope="module")
def fine():
    gaze = simulate_viewer(seed=1, rate_hz=2000, duration_s=72, **PERFECT)
    return gaze, degrees(gaze)


@pytest.mark.parametrize("rate_hz", [30, 59.94, 250, 2000])
@pytest.mark.parametrize("jitter_s", [0.0001, 0.5])
def test_arrays_are_well_formed_at_any_rate(rate_hz, jitter_s):
    gaze = simulate_viewer(seed=2, rate_hz=rate_hz, jitter_s=jitter_s)
    for array, dtype in [(gaze.t, "f8"), (gaze.x, "f8"), (gaze.y, "f8"), (gaze.labels, "i1")]:
        assert (array.dtype, array.shape) == (dtype, (round(24 * rate_hz),))
    assert gaze.t[0] == 0
    assert np.diff(gaze.t).min() > 0
    assert np.diff(gaze.t).std() > 0.00005
    assert gaze.t[-1] == pytest.approx(24, abs=2 / rate_hz)
    assert set(gaze.labels) == {FIXATION, SACCADE, PSO, PURSUIT, BLINK}
    assert np.array_equal(np.isnan(gaze.x), np.isnan(gaze.y))
    assert set(gaze.labels[np.isnan(gaze.x)]) == {BLINK}


def test_a_seed_decides_everything():
    first, again, other = (simulate_viewer(seed=seed) for seed in (3, 3, 4))
    np.testing.assert_equal(vars(first), vars(again))
    assert np.mean(first.labels != other.labels) > 0.1


def test_a_seed_is_the_same_person_at_any_rate_and_length(fine):
    gaze, _ = fine
    coarse = simulate_viewer(seed=1, rate_hz=50, duration_s=10, **PERFECT)
    np.testing.assert_allclose(coarse.x, gaze.x[:20_000:40])
    np.testing.assert_array_equal(coarse.labels, gaze.labels[:20_000:40])


def test_saccades_lie_on_the_main_sequence_and_curve_slightly(fine):
    gaze, path = fine
    saccades = [path[run] for run in runs(gaze, SACCADE)]
    amplitude = np.array([abs(points[-1] - points[0]) for points in saccades])
    peak = np.array([abs(np.diff(points)).max() * 2000 for points in saccades])
    assert amplitude.min() < 1 and amplitude.max() > 20
    # The usual saturating fit to human saccades.
    ratio = peak / (600 * (1 - np.exp(-amplitude / 7)))
    assert ratio.min() > 0.6 and ratio.max() < 1.5
    bow = [abs(((points - points[0]) / (points[-1] - points[0])).imag).max() for points in saccades]
    assert 0.01 < np.median(bow) < 0.06


def test_labels_agree_with_speed_and_the_eye_never_jumps(fine):
    gaze, path = fine
    speed = abs(np.diff(path)) * 2000
    assert np.nanmax(speed) < 1000
    for label, slowest, fastest in [(FIXATION, 0.001, 5), (PURSUIT, 1.5, 15)]:
        inside = speed[(gaze.labels[1:] == label) & (gaze.labels[:-1] == label)]
        assert slowest < inside.min() and inside.max() < fastest


def test_fixations_last_as_long_as_real_ones(fine):
    durations = [(run.stop - run.start) / 2000 for run in runs(fine[0], FIXATION)]
    assert min(durations) > 0.099
    assert 0.2 < np.median(durations) < 0.35


def test_oscillations_follow_saccades_and_swing_back(fine):
    gaze, path = fine
    assert len(runs(gaze, PSO)) > 0.4 * len(runs(gaze, SACCADE))
    for run in runs(gaze, PSO):
        assert gaze.labels[run.start - 1] == SACCADE
        heading = path[run.start - 1] - path[run.start - 20]
        swing = ((path[run] - path[run.start]) / heading).real
        assert swing.min() < swing[-1] < 0


def test_pursuit_lags_and_saccades_catch_up():
    ball = Target("ball", 640, 360, radius_px=1, orbit_px=(300, 300))
    gaze = simulate_viewer(Scene(DEMO_SCREEN, (Shot(0, 60, (ball,)),)), seed=5, **PERFECT)
    eye = gaze.x + 1j * gaze.y
    target = np.array([complex(*ball.position(t)) for t in gaze.t])
    pursuits = runs(gaze, PURSUIT)
    gain = np.array([(eye[run][-1] - eye[run][0]) / (target[run][-1] - target[run][0]) for run in pursuits])
    assert 0.75 < np.median(gain.real) < 0.97
    error = abs(eye - target)
    assert np.mean([error[run][0] for run in pursuits]) < 0.8 * np.mean([error[run][-1] for run in pursuits])


@pytest.mark.parametrize("blinks_per_min", [0, 12, 40])
def test_blinks_come_as_often_as_asked(blinks_per_min):
    gaze = simulate_viewer(seed=6, rate_hz=60, duration_s=600, blinks_per_min=blinks_per_min)
    assert len(runs(gaze, BLINK)) / 10 == pytest.approx(blinks_per_min, rel=0.2)


def test_the_lid_drags_gaze_down_on_both_sides_of_the_loss(fine):
    gaze, path = fine
    assert runs(gaze, BLINK)
    for run in runs(gaze, BLINK):
        y = path[run].imag
        lost = np.flatnonzero(np.isnan(y))
        assert len(lost) == lost[-1] - lost[0] + 1 > 0.06 * 2000
        assert y[lost[0] - 1] > y[0] + 1 and y[lost[-1] + 1] > y[-1] + 1


def test_noise_and_offset_have_the_size_asked():
    def error(seed, **fault):
        settings = {"seed": seed, "rate_hz": 2000, "duration_s": 0.5, **PERFECT}
        return degrees(simulate_viewer(**settings | fault)) - degrees(simulate_viewer(**settings))

    noise = error(7, noise_deg=0.1).real
    assert np.nanstd(np.diff(noise)) == pytest.approx(0.1 * np.sqrt(2), rel=0.1)
    assert np.nanstd(noise) > 0.2
    assert np.std([error(seed, offset_deg=1)[0].real for seed in range(40)]) == pytest.approx(1, rel=0.3)


def test_viewers_need_time_to_react_to_a_cut_in_every_loop():
    left, right = Target("left", 200, 360), Target("right", 1080, 360)
    scene = Scene(DEMO_SCREEN, (Shot(0, 2, (left,)), Shot(2, 4, (right,))))
    x = np.array([simulate_viewer(scene, seed=seed, rate_hz=100, duration_s=8).x for seed in range(40)])
    for cut, before, after in [(200, left, right), (400, right, left), (600, left, right)]:
        assert np.mean(abs(x[:, cut + 12] - before.x) < 120) > 0.8
        assert np.mean(abs(x[:, cut + 50] - after.x) < 120) > 0.8


def test_a_still_scene_has_no_pursuit():
    assert PURSUIT not in simulate_viewer(random_scene(8, moving=False), seed=8).labels
    assert PURSUIT in simulate_viewer(random_scene(8, moving=True), seed=8).labels


def test_no_time_gives_no_samples():
    assert len(simulate_viewer(seed=9, duration_s=0).x) == 0


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("seed", -1),
        ("rate_hz", 29),
        ("rate_hz", 2001),
        ("duration_s", 1e9),
        ("duration_s", np.nan),
        ("noise_deg", -1),
        ("jitter_s", -1),
        ("blinks_per_min", 1000),
        ("offset_deg", np.inf),
    ],
)
def test_a_setting_out_of_range_is_named(name, value):
    with pytest.raises(SettingsError, match=name):
        simulate_viewer(DEMO_SCENE, **{"seed": 0, name: value})
