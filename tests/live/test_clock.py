import numpy as np
import pytest

from streamgaze.live.clock_map import ClockMap, Piece


def mapped(stamps, true_times, measured=None, size=5, latency=lambda rng: 0.0005 + rng.exponential(0.003)):
    """The error of each sample's mapped time, when chunks arrive a little after their last sample."""
    clock, rng, out, arrived = ClockMap(), np.random.default_rng(0), [], 0
    for start in range(0, len(stamps), size):
        t = stamps[start : start + size]
        arrived = max(arrived, true_times[start : start + size][-1] + latency(rng))
        out += clock.add(Piece(t, t, t, arrived), measured, False)
    out += clock.release(np.inf)
    return np.concatenate([piece.t + offset for piece, offset in out]) - true_times, clock


TRUE = 1000 + np.arange(15_000) / 250


@pytest.mark.parametrize("ahead", [0, -7200, 1.8e9])
def test_an_unknown_clock_is_placed_by_arrival(ahead):
    error, _ = mapped(TRUE + ahead, TRUE)
    assert np.abs(error).max() < 0.002
    assert np.ptp(error) < 1e-6  # so no interval changes


def test_a_measured_offset_is_used_exactly():
    error, clock = mapped(TRUE - 50, TRUE, measured=50.0)
    assert np.abs(error).max() < 1e-9 and not clock.foreign


def test_a_measured_offset_that_cannot_be_right_is_set_aside():
    error, clock = mapped(TRUE + 1.8e9, TRUE, measured=0.0)
    assert np.abs(error).max() < 0.002 and clock.foreign


@pytest.mark.parametrize("drift", [-2e-4, 2e-4])
def test_drift_is_followed_without_bending_intervals(drift):
    error, _ = mapped(TRUE * (1 + drift), TRUE)
    assert np.abs(error).max() < 0.004
    assert np.abs(np.diff(error)).max() < 1.1e-4


@pytest.mark.parametrize("jump", [-1000, -2, 3, 1e6])
@pytest.mark.parametrize("size", [1, 7])
def test_a_jump_of_the_device_clock_leaves_time_unbroken(jump, size):
    error, _ = mapped(TRUE + jump * (TRUE > 1020.01), TRUE, size=size)
    assert np.abs(error).max() < 0.003


def test_one_stray_stamp_moves_no_other():
    stamps = TRUE.copy()
    stamps[5000] += 500
    error, _ = mapped(stamps, TRUE, size=1)
    assert np.ptp(np.delete(error, 5000)) < 1e-6


def test_a_backlog_is_not_taken_for_a_change_of_clock():
    delays = iter([0.001] * 1000 + [4.0] + [0.001] * 2000)
    error, _ = mapped(TRUE, TRUE, latency=lambda rng: next(delays))
    assert np.ptp(error) < 1e-6
