"""A simulated eye tracker: samples one viewer's movements, with a real tracker's faults."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from streamgaze.device import Floats
from streamgaze.errors import SettingsError
from streamgaze.simulation.movements import (
    BLINK,
    LID_CLOSING_S,
    LID_OPENING_S,
    PSO,
    SACCADE,
    Movement,
    plan_movements,
)
from streamgaze.simulation.scene import DEMO_SCENE, Scene

Points = NDArray[np.complex128]

MAX_SAMPLES = 10_000_000


@dataclass(frozen=True, eq=False)
class SimulatedGaze:
    """Seconds, pixels (NaN when lost) and true labels: 1 fixation, 2 saccade, 3 PSO, 4 pursuit, 5 blink."""

    t: Floats
    x: Floats
    y: Floats
    labels: NDArray[np.int8]


def simulate_viewer(
    scene: Scene = DEMO_SCENE,
    *,
    seed: int,
    rate_hz: float = 250,
    duration_s: float | None = None,
    noise_deg: float = 0.015,
    jitter_s: float = 0.0001,
    blinks_per_min: float = 12,
    offset_deg: float = 0.3,
) -> SimulatedGaze:
    """Record one viewer of `scene`, which loops if `duration_s` is longer.

    A seed is a person: it gives the same eye movements at any rate, noise, jitter and offset.
    `noise_deg` (white noise, with a slower wobble four times as large), `offset_deg` (calibration
    error) and `jitter_s` are standard deviations. Stamps start at 0 and always increase: jitter is
    held within 0.4 of a sampling interval. A blink's label covers its lid artefacts too.
    """
    _require("seed", seed, 0, 2**32 - 1)
    _require("rate_hz", rate_hz, 30, 2000)
    duration_s = scene.duration_s if duration_s is None else duration_s
    _require("duration_s", duration_s, 0, min(86_400, MAX_SAMPLES / rate_hz))
    _require("noise_deg", noise_deg, 0, 5)
    _require("jitter_s", jitter_s, 0, 1)
    _require("blinks_per_min", blinks_per_min, 0, 60)
    _require("offset_deg", offset_deg, 0, 5)

    # Unlike Generator's, RandomState's streams are the same in every NumPy release.
    eye_rng, tracker_rng = np.random.RandomState([seed, 0]), np.random.RandomState([seed, 1])
    t = np.arange(round(duration_s * rate_hz), dtype=np.float64) / rate_hz
    gaze, labels = _sample(plan_movements(scene, eye_rng, duration_s, blinks_per_min), t)
    gaze += offset_deg * _normal_points(tracker_rng, 1)
    gaze += noise_deg * _noise(tracker_rng, t, duration_s)
    t[1:] += tracker_rng.normal(0, jitter_s, len(t))[1:].clip(-0.4 / rate_hz, 0.4 / rate_hz)

    screen = scene.screen
    across, down = screen.distance_px
    x = screen.width_px / 2 + across * np.tan(np.radians(gaze.real))
    y = screen.height_px / 2 + down * np.tan(np.radians(gaze.imag))
    return SimulatedGaze(t, x, y, labels)


def _require(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise SettingsError(f"The simulator's {name} must be from {low:,} to {high:,.0f}, not {value!r}.")


def _sample(movements: list[Movement], t: Floats) -> tuple[Points, NDArray[np.int8]]:
    label, onset, duration, start, shift, bend = map(np.array, zip(*movements, strict=True))
    index = np.searchsorted(onset, t, side="right") - 1
    labels = label[index].astype(np.int8)
    elapsed = t - onset[index]
    progress = elapsed / duration[index]
    stray = np.zeros_like(t)

    # Minimum jerk, skewed so that a saccade speeds up faster than it slows down.
    saccade = labels == SACCADE
    u = progress[saccade] ** 0.85
    progress[saccade] = u**3 * (10 - 15 * u + 6 * u**2)
    stray[saccade] = np.sin(np.pi * progress[saccade])

    # A damped swing back from the saccade's overshoot.
    pso = labels == PSO
    u = progress[pso]
    progress[pso] = 1 - np.cos(2.5 * np.pi * u) * np.exp(-4 * u**2)

    # The lid hides the top of the pupil first and last, so gaze seems to dive and come back.
    blink = labels == BLINK
    remaining = duration[index[blink]] - elapsed[blink]
    covered = np.minimum(elapsed[blink] / LID_CLOSING_S, remaining / LID_OPENING_S)
    stray[blink] = np.where(covered < 1, covered**2, np.nan)

    return start[index] + shift[index] * progress + bend[index] * stray, labels


def _noise(rng: np.random.RandomState, t: Floats, duration_s: float) -> Points:
    noise = _normal_points(rng, len(t))
    for interval_s, size in ((0.02, 2), (0.1, 4)):
        knots = interval_s * np.arange(math.ceil(duration_s / interval_s) + 1)
        noise += np.interp(t, knots, size * _normal_points(rng, len(knots)))
    return noise


def _normal_points(rng: np.random.RandomState, count: int) -> Points:
    return rng.standard_normal(2 * count).view(np.complex128)
