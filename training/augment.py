"""Labelled gaze as other trackers would have recorded it: other rates, noise, dropouts and drift."""

from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

SLOW_RATES = (15, 22, 30, 30, 30, 30, 40, 50, 60, 60, 60, 75, 90)
FAST_RATES = (100, 120, 120, 150, 200, 250, 300, 300, 500, 600, 1000, 2000)


class Example(NamedTuple):
    t: np.ndarray
    gaze: np.ndarray  # complex, in degrees
    labels: np.ndarray  # one row per coder
    saccades: np.ndarray  # likewise: how many saccades have begun by each sample


def resampled(example: Example, rate: float, rng: np.random.RandomState) -> Example:
    """A slower tracker takes the next sample on each tick. A faster one gets a line between samples."""
    t = example.t
    ticks = np.arange(t[0] + rng.uniform(0, 1 / rate), t[-1], 1 / rate)
    rows = np.searchsorted(t, ticks)
    if rate * np.median(np.diff(t)) <= 0.55:
        return Example(t[rows], example.gaze[rows], example.labels[:, rows], example.saccades[:, rows])
    rows = np.rint(np.interp(ticks, t, np.arange(len(t)))).astype(int)
    return Example(
        ticks, np.interp(ticks, t, example.gaze), example.labels[:, rows], example.saccades[:, rows]
    )


def degraded(example: Example, rates: tuple[int, ...], rng: np.random.RandomState) -> Example:
    rate = rng.choice(rates)
    example = resampled(example._replace(t=example.t * rng.lognormal(0, 0.06)), rate, rng)
    t, count = example.t, len(example.t)
    gaze = example.gaze * rng.lognormal(0, 0.1)
    gaze = gaze.conj() if rng.rand() < 0.5 else gaze
    size = _log_uniform(rng, 0.01, 0.35 if rate < 200 else 0.7)
    if rate in SLOW_RATES and rng.rand() < 0.6:  # slow trackers are mostly cheap and noisy
        size = _log_uniform(rng, 0.08, 1.3)
    swell = np.exp(rng.uniform(0, 0.6) * _wander(rng, t, 0.7).real)
    noise = _points(rng, count)
    if rng.rand() < 0.3:  # a tracker's own filter makes its noise smooth
        memory = np.exp(-1 / (rate * rng.uniform(0.002, max(0.012, 1.2 / rate))))
        noise = lfilter([np.sqrt(1 - memory**2)], [1, -memory], noise) * 0.5
    if rng.rand() < 0.3:
        noise += 5 * _points(rng, count) * (rng.rand(count) < 0.015)
    gaze = gaze + size * swell * (
        noise.real * rng.lognormal(0, 0.2) + 1j * noise.imag * rng.lognormal(0, 0.2)
    )
    if rng.rand() < 0.5:  # the pupil's size and the head's sway move the estimate slowly
        gaze += rng.uniform(0, 0.1 + 0.3 * size) * _wander(rng, t, rng.uniform(0.15, 0.6))
    if rng.rand() < 0.4:
        for start in rng.uniform(t[0], t[-1], rng.poisson(_log_uniform(rng, 0.3, 8) * np.ptp(t))):
            gaze[np.searchsorted(t, start) : np.searchsorted(t, start + _log_uniform(rng, 0.003, 0.15))] = (
                np.nan
            )
    # Some trackers send nothing while they have lost the eye.
    sent = np.isfinite(gaze) | (rng.rand() < 0.8)
    return Example(t[sent], gaze[sent], example.labels[:, sent], example.saccades[:, sent])


def _log_uniform(rng: np.random.RandomState, low: float, high: float) -> float:
    return np.exp(rng.uniform(np.log(low), np.log(high)))


def _points(rng: np.random.RandomState, count: int) -> np.ndarray:
    return rng.standard_normal(2 * count).view(complex)


def _wander(rng: np.random.RandomState, t: np.ndarray, step_s: float) -> np.ndarray:
    knots = np.arange(t[0], t[-1] + step_s, step_s)
    return np.interp(t, knots, _points(rng, len(knots)))
