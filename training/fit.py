"""Fit the adaptive detector's weights: python training/fit.py --data FOLDER

It uses Lund 2013, GazeCom and simulated gaze, never Hooge 2018. It is seeded, and takes about a minute.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import perceptron
from augment import FAST_RATES, SLOW_RATES, Example, degraded
from scipy.signal import lfilter

sys.path.append(str(Path(__file__).parent.parent / "benchmarks"))
from common import Labelled, load

from streamgaze import Detector, Screen
from streamgaze.detect import adaptive
from streamgaze.detect.adaptive import motion
from streamgaze.detect.adaptive.network import DRIFT, MOTION, SHAPES, STEPS, weights_of
from streamgaze.detect.options import AdaptiveOptions
from streamgaze.detect.samples import FIXATION, PSO, PURSUIT, SACCADE
from streamgaze.simulation import random_scene, simulate_viewer

WEIGHTS = Path(adaptive.__file__).with_name("weights.txt")
SCREEN = Screen(2000, 2000, 200, 200, 60)
# For each set: degraded copies of each recording, and its share in learning motion and in learning drift.
SETS = {
    "lund2013/images": (36, 0.36, 0.25),
    "lund2013/videos": (36, 0.26, 0.25),
    "lund2013/dots": (24, 0.05, 0.02),
    "gazecom/*": (3, 0.28, 0.42),
    "simulated": (3, 0.04, 0.03),
    "swings": (4, 0.01, 0.03),
    "stares": (4, 0.01, 0.03),
}
AS_RECORDED = 0.35  # the share of the recordings as they are
# For each network: the rates that it meets, and how many times those copies it gets.
COPIES = {
    MOTION: (FAST_RATES, 1),
    STEPS: (SLOW_RATES, 3),
    DRIFT: (FAST_RATES + tuple(r for r in SLOW_RATES if r >= 30), 1),
}
DRIFT_TEACHERS = 6
PSO_LEEWAY = 0.2


def example_of(recording: Labelled) -> Example:
    screen = recording.screen
    across, down = screen.distance_px
    h, v = (
        np.arctan((recording.x - screen.width_px / 2) / across),
        np.arctan((recording.y - screen.height_px / 2) / down),
    )
    labels = recording.coders.astype(np.int8)
    saccades = np.cumsum(np.diff((labels == SACCADE).astype(int), prepend=0) > 0, axis=1)
    return Example(recording.t, np.degrees(h) + 1j * np.degrees(v), labels, saccades)


def simulated() -> list[Labelled]:
    """Free viewing, and long stares that drift slowly, which no real set has."""
    recordings = []
    for seed in range(12):
        scene = random_scene(seed=seed, duration_s=12, moving=seed % 2 == 0)
        gaze = simulate_viewer(scene, seed=1000 + seed, rate_hz=1000, noise_deg=0.01 * (seed % 3))
        recordings.append(Labelled(f"sim{seed}", gaze.t, gaze.x, gaze.y, gaze.labels[None], scene.screen))
        rng, t = np.random.RandomState(seed), np.arange(6000) / 500
        knots = np.arange(0, 14, rng.uniform(0.4, 2))
        speed = np.interp(t, knots, rng.uniform(0.1, 0.6) * rng.standard_normal(2 * len(knots)).view(complex))
        path = 1000 + 1000j + np.cumsum(speed) / 500 * np.radians(SCREEN.distance_px[0])
        recordings.append(Labelled(f"stare{seed}", t, path.real, path.imag, np.ones((1, len(t))), SCREEN))
        recordings.append(_staircase(rng, f"steps{seed}"))
    return recordings


def _staircase(rng: np.random.RandomState, name: str) -> Labelled:
    """Still gaze joined by straight ramps, as test scripts, pointers and heavily filtered trackers give."""
    t, ramps = np.arange(6000) / 1000, rng.uniform(-0.02, 0.04, 20).clip(0.001)
    times = np.cumsum(np.column_stack([rng.uniform(0.15, 0.6, 20), ramps]))
    stops = 1000 + 1000j + 80 * rng.standard_normal(42).view(complex)
    path = np.interp(t, times, np.repeat(stops, 2)[1:-1])
    return Labelled(name, t, path.real, path.imag, 1 + np.searchsorted(times, t)[None] % 2, SCREEN)


def swing(rng: np.random.RandomState) -> Labelled:
    """Pursuit of a target that goes to and fro or round, and may pause. The real sets have none."""
    t, turns_hz = np.arange(3000) / 500, rng.uniform(0.15, 1.1)
    reach = rng.uniform(4, 40) / (2 * np.pi * turns_hz) * np.radians(SCREEN.distance_px[0])
    pause = rng.uniform(1, 8)
    moving = (t < pause) | (t > pause + rng.uniform(0.5, 2))
    phase, roundness = (
        2 * np.pi * (turns_hz * np.cumsum(moving) / 500 + rng.rand()),
        max(rng.uniform(-2, 1), 0),
    )
    path = (
        min(reach, 150) * (np.cos(phase) + 1j * roundness * np.sin(phase)) * np.exp(2j * np.pi * rng.rand())
    )
    path += 1000 + 1000j + 0.1 * rng.standard_normal(2 * len(t)).view(complex)
    return Labelled("swing", t, path.real, path.imag, np.where(moving, PURSUIT, FIXATION)[None], SCREEN)


def stare(recording: Labelled, rng: np.random.RandomState) -> Labelled:
    """A recording with most of its saccades cut out. In the real sets a long spell is nearly always a pursuit."""
    steps = np.diff(recording.x + 1j * recording.y)
    still = (recording.coders == FIXATION).all(0)[1:] & np.isfinite(steps)
    spell = np.cumsum(np.diff(still, prepend=False) & still)
    still &= np.convolve(still, np.ones(5), "same") == 5
    turns = np.exp(2j * np.pi * rng.rand(spell.max() + 1))
    steps = (steps * turns[spell] * rng.uniform(0.8, 1.5))[still]
    path = complex(recording.screen.width_px, recording.screen.height_px) / 2 + np.cumsum(steps)
    # A held gaze stays on its target: take away the wandering that the joins add up to.
    path -= lfilter([pull := 3 / recording.rate_hz], [1, pull - 1], path - path[0])
    t = np.arange(len(path)) / recording.rate_hz
    return Labelled(recording.name, t, path.real, path.imag, np.ones((1, len(t))), recording.screen)


def traced(example: Example, weights: np.ndarray, shape: tuple) -> tuple[np.ndarray, np.ndarray]:
    """The samples at which the detector asked that network, and the features that it gave it."""
    trace = np.full((len(SHAPES), len(example.t), MOTION[0]), np.nan, np.float32)
    options, angles = AdaptiveOptions(), np.radians(example.gaze.real) + 1j * np.radians(example.gaze.imag)
    x, y = (1000 + SCREEN.distance_px[0] * np.tan(axis) for axis in (angles.real, angles.imag))
    Detector(SCREEN, options, classifier=adaptive.create(options, weights, trace)).label_all(example.t, x, y)
    features = trace[SHAPES.index(shape), :, : shape[0]]
    rows = np.flatnonzero(np.isfinite(features[:, 0]))
    return rows, features[rows]


def motion_targets(example: Example, rows: np.ndarray, has_pso: bool) -> np.ndarray:
    labels = example.labels
    slow, numbers = np.isin(labels, (FIXATION, PURSUIT)), np.arange(len(example.t))
    before = np.append(
        0, np.maximum.accumulate(numbers * np.isfinite(example.gaze))[:-1]
    )  # the last measured
    jump = (example.saccades > example.saccades[:, before]) & slow & slow[:, before]
    fast, swing = labels == SACCADE, labels == PSO
    classes = [slow, fast, swing, ~(slow | fast | swing), jump, np.full(labels.shape, not has_pso)]
    return np.stack([members[:, rows].mean(0) for members in classes], axis=1)


def motion_gradient(outputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """GazeCom's coders did not mark oscillations, so there one costs less when called a saccade or slow gaze."""
    chances, wanted = perceptron.softmax(outputs[:, :4]), targets[:, :4].copy()
    leeway = PSO_LEEWAY * targets[:, 5] * chances[:, motion.SWING]
    for named in (motion.SLOW, motion.FAST):
        moved = wanted[:, named] * leeway / (leeway + chances[:, named] + 1e-9)
        wanted[:, named] -= moved
        wanted[:, motion.SWING] += moved
    return np.column_stack([chances - wanted, perceptron.sigmoid(outputs[:, 4]) - targets[:, 4]])


def drift_gradient(outputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    return perceptron.sigmoid(outputs) - targets


def gathered(sets: dict[str, list[Labelled]], weights: np.ndarray, shape: tuple, rng: np.random.RandomState):
    features, targets, importance = [], [], []
    rates, times = COPIES[shape]
    for name, recordings in sets.items():
        copies, *shares = SETS[name]
        originals = [example_of(recording) for recording in recordings]
        variants = (degraded(example, rates, rng) for example in originals for _ in range(copies * times))
        for examples, share in ((originals, AS_RECORDED), (variants, 1 - AS_RECORDED)):
            worth, seconds = [], 0.0
            for example in examples:
                rows, found = traced(example, weights, shape)
                step, seconds = np.median(np.diff(example.t)), seconds + np.ptp(example.t)
                if shape != DRIFT:
                    target = motion_targets(example, rows, not name.startswith("gazecom"))
                    # Most samples are plainly slow. Fewer of them, counted for more, fit as well.
                    chance = np.where(target[:, motion.SLOW] - target[:, motion.JUMP] == 1, 0.3, 1.0)
                    chance *= min(max(step, 0.002) / 0.008, 1) if examples is variants else 1
                    kept, stands_for = rng.rand(len(rows)) < chance, max(step, 0.002) / chance
                else:
                    pursuit, fixation = (
                        (example.labels[:, rows] == label).mean(0) for label in (PURSUIT, FIXATION)
                    )
                    kept, target = (
                        pursuit + fixation > 0,
                        (pursuit / np.maximum(pursuit + fixation, 0.1))[:, None],
                    )
                    stands_for = (pursuit + fixation) * max(step, 0.02)
                features.append(found[kept])
                targets.append(target[kept].astype(np.float32))
                worth.append(stands_for[kept])
            importance.append(np.concatenate(worth) * share * shares[shape == DRIFT] / seconds)
    return perceptron.Lessons(*map(np.concatenate, (features, targets, importance)))


def fit(data: Path, held_out=lambda recording: False) -> np.ndarray:
    rng = np.random.RandomState(0)
    sets = {name: [r for r in load(data, name) if not held_out(r)] for name in SETS if "/" in name}
    sets["simulated"], sets["swings"] = simulated(), [swing(rng) for _ in range(40)]
    sets["stares"] = [stare(r, rng) for r in (*sets["lund2013/images"] * 2, *sets["gazecom/*"][::8])]
    weights = np.zeros(weights_of(SHAPES[-1]).stop, np.float32)
    weights[weights_of(MOTION)] = perceptron.fit(
        gathered(sets, weights, MOTION, rng), motion_gradient, MOTION, 70_000, 0.02, rng
    ).flat()
    weights[weights_of(STEPS)] = perceptron.fit(
        gathered(sets, weights, STEPS, rng), motion_gradient, STEPS, 40_000, 0.03, rng
    ).flat()
    # Few people's pursuits are soon learnt by heart, each time differently. So it learns the mean of several fits.
    lessons = gathered(sets, weights, DRIFT, rng)
    teachers = [
        perceptron.fit(lessons.jittered(0.25, rng), drift_gradient, DRIFT, 4_000, 0.7, rng)
        for _ in range(DRIFT_TEACHERS)
    ]
    agreed = perceptron.sigmoid(np.mean([teacher(lessons.features) for teacher in teachers], axis=0))
    weights[weights_of(DRIFT)] = perceptron.fit(
        lessons._replace(targets=agreed), drift_gradient, DRIFT, 6_000, 0.02, rng
    ).flat()
    return weights


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    np.savetxt(WEIGHTS, fit(parser.parse_args().data), "%.7g")
