from itertools import product

import numba
import numpy as np
import pytest
from gaze_cases import FAULTS, SCREEN, gaze, of_type, pieces

import streamgaze as sg
from streamgaze.detect.adaptive import network
from streamgaze.simulation import simulate_viewer

FIXATION, SACCADE, PSO, PURSUIT = 1, 2, 3, 4


@pytest.mark.parametrize("rate", [30, 60, 250, 2000])
@pytest.mark.parametrize("fault", [name for name in FAULTS if name not in ("jumps", "stray", "everything")])
def test_cutting_off_the_future_changes_no_measured_label_older_than_250_ms(rate, fault):
    t, x, y = gaze(FAULTS.index(fault), rate, 6, fault)
    whole, measured = sg.label_samples(t, x, y, SCREEN), (np.abs(x) < 1e4) & (np.abs(y) < 1e4)
    measured &= ~(t < np.fmax.accumulate(np.where(np.isinf(t), 0, t)))  # out of order, and so dropped
    gaps = np.flatnonzero(~(np.diff(t) < 2 / rate) | (measured[1:] != measured[:-1]))
    cuts = [*np.random.default_rng(0).integers(1, len(t), 25), *(gaps[:40, None] + [1, 2, 3]).ravel()]
    for cut in (cut for cut in cuts if cut <= len(t)):
        old = measured[:cut] & (t[:cut] < np.nanmax(np.where(np.isinf(t[:cut]), 0, t[:cut])) - 0.25)
        np.testing.assert_array_equal(
            sg.label_samples(t[:cut], x[:cut], y[:cut], SCREEN)[old], whole[:cut][old]
        )


@pytest.mark.parametrize("rate", [250, 500, 2000])
def test_saccades_are_announced_within_20_ms(rate):
    detector, heard, saccades = sg.detector("adaptive", SCREEN), {}, []
    for chunk in pieces(gaze(1, rate, 10), [1]):
        messages = detector.step(*chunk)
        heard |= {message.id: chunk[0][0] for message in of_type(messages, "saccade_start")}
        saccades += of_type(messages, "saccade")
    delays = np.array([heard[saccade.id] - saccade.onset for saccade in saccades])
    assert len(delays) > 15 and np.mean(delays <= 0.02) >= 0.95 and len(heard) < 1.5 * len(saccades)


@pytest.mark.parametrize("rate", [30, 60, 120, 500, 2000])
@pytest.mark.parametrize("noise", [0.015, 0.05])
def test_it_finds_simulated_movements_and_invents_no_oscillation_at_low_rates(rate, noise):
    viewer = simulate_viewer(seed=77, rate_hz=rate, noise_deg=noise)
    labels = sg.label_samples(viewer.t, viewer.x, viewer.y, SCREEN)
    assert np.mean(labels == viewer.labels) > 0.65
    assert np.mean(labels[viewer.labels == PURSUIT] == PURSUIT) > 0.5
    assert rate > 100 or PSO not in labels


@pytest.mark.parametrize("rate", [30, 250, 1000])
@pytest.mark.parametrize("noise_px", [0.3, 3, 10])
def test_a_slowly_drifting_stare_is_one_fixation(rate, noise_px):
    t = np.arange(20 * rate) / rate
    x, y = np.random.default_rng(0).normal(300, noise_px, (2, len(t))) + 10 * t  # 0.4 degrees a second
    labels = sg.label_samples(t, x, y, SCREEN)
    assert np.mean(labels == FIXATION) > 0.97


def test_the_compiled_network_equals_plain_matrix_products():
    weights, at = network.shipped_weights(), 0
    for shape, run in zip(
        network.SHAPES, (network.run_motion, network.run_steps, network.run_drift), strict=True
    ):
        scratch = np.random.default_rng(0).normal(size=network.SCRATCH).astype(np.float32)
        values = scratch[: shape[0]].astype(float)
        numba.njit(lambda weights, scratch: run(weights, scratch))(weights, scratch)  # noqa: B023
        for outputs in shape[1:]:
            matrix = weights[at : (at := at + outputs * len(values))].reshape(-1, outputs).T
            values = matrix @ values + weights[at : (at := at + outputs)]
            values = values if outputs == shape[-1] else np.maximum(values, 0)
        np.testing.assert_allclose(scratch[network.OUTPUTS :][: len(values)], values, rtol=1e-3, atol=1e-3)
    assert at == len(weights) < 6500


@pytest.mark.parametrize("rate", [30, 60, 100, 120, 250, 1000, 2000])
def test_made_up_steps_and_ramps_are_saccades(rate):
    t, rng = np.arange(int(1.2 * rate)) / rate + 0.003, np.random.default_rng(1)
    for length, ramp, noise in product((60, 400, 900), (1e-6, 0.02, 0.04), (0, 0.5, 2)):
        x = np.interp(t, [0.4, 0.4 + ramp, 0.8, 0.8 + ramp], [200, 200 + length, 200 + length, 200])
        detector = sg.detector("adaptive", SCREEN)
        events = detector.push(t, rng.normal(x, noise), rng.normal(300, noise, len(t))) + detector.flush()
        assert [event.type for event in events] == ["fixation", "saccade"] * 2 + ["fixation"]


@pytest.mark.parametrize("rate", [120, 250, 500, 1000])
def test_a_blink_short_enough_to_be_filled_is_no_saccade(rate):
    t = np.arange(rate) / rate
    falling, rising = np.clip((t - 0.38) / 0.02, 0, 1) ** 2, np.exp(-np.maximum(t - 0.46, 0) / 0.02)
    x, y = np.random.default_rng(0).normal(300, 0.5, (2, rate))
    y += 400 * falling * rising
    y[(t > 0.4) & (t < 0.46)] = np.nan
    labels = sg.label_samples(t, x, y, SCREEN)
    assert SACCADE not in labels and np.mean(labels == FIXATION) > 0.7


@pytest.mark.parametrize("rate", [60, 500])
def test_a_pursuit_ends_when_its_target_stops_and_lasts_while_it_swings(rate):
    t = np.arange(8 * rate) / rate
    x, y = np.random.default_rng(0).normal(300, 0.5, (2, len(t)))
    stopped = sg.label_samples(t, x + 120 * np.minimum(t, 2), y, SCREEN)
    assert np.mean(stopped[t < 2] == PURSUIT) > 0.8 and np.all(stopped[t > 2.5] == FIXATION)
    assert np.mean(sg.label_samples(t, x + 170 * np.sin(4.2 * t), y, SCREEN) == PURSUIT) > 0.8


def events_of(t, x, y):
    detector = sg.detector("adaptive", SCREEN)
    return detector.push(t, x, y) + detector.flush()


def to_and_fro(rate, length_px):
    """Twenty jumps, one after each half second."""
    t = np.arange(int(10.5 * rate)) / rate
    x, y = np.random.default_rng(0).normal(300, 3, (2, len(t)))
    return t, x + length_px * (t // 0.5 % 2), y


@pytest.mark.parametrize("rate", [30, 40, 60])
def test_a_lost_sample_does_not_join_the_fixations_around_a_jump(rate):
    t, x, y = to_and_fro(rate, 100)
    x[rate // 2 :: rate // 2] = np.nan
    looks = [event for event in events_of(t, x, y) if event.type in ("fixation", "pursuit")]
    assert len(looks) == 21 and max(look.duration_s for look in looks) < 0.5
    assert all(saccade.amplitude_deg > 2.5 for saccade in of_type(events_of(t, x, y), "saccade"))


def test_stamps_in_bursts_lose_no_saccade():
    t, x, y = to_and_fro(60, 200)
    rows = np.arange(len(t))
    assert len(of_type(events_of(rows // 2 / 30 + rows % 2 * 2e-4, x, y), "saccade")) == 20


@pytest.mark.parametrize("rate", [15, 25])
def test_one_lost_sample_of_a_webcam_is_no_blink(rate):
    t, x, y = to_and_fro(rate, 0)
    x[[rate, 3 * rate, 3 * rate + 1, 3 * rate + 2]] = np.nan
    assert [round(blink.onset) for blink in of_type(events_of(t, x, y), "blink")] == [3]


def test_the_noise_of_a_poor_tracker_is_not_taken_for_saccades():
    t = np.arange(1800) / 60
    assert len(of_type(events_of(t, *np.random.default_rng(0).normal(400, 30, (2, len(t)))), "saccade")) < 10
