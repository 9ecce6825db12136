"""Simulated gaze, clean and spoilt, and ways to feed it to the core."""

from functools import cache

import numpy as np

from streamgaze.detect.options import IvtOptions
from streamgaze.inputs import Chunk, Join
from streamgaze.pipeline.core import Pipeline
from streamgaze.settings import Settings
from streamgaze.simulation import DEMO_SCREEN as SCREEN
from streamgaze.simulation import simulate_viewer
from streamgaze.stimulus import Stimulus

IVT = IvtOptions()
FAULTS = "none loss absent repeated backward stray nan_stamps jumps bursts codes everything".split()  # noqa: SIM905


@cache
def _simulated(seed, rate, seconds):
    return simulate_viewer(seed=seed, rate_hz=rate, duration_s=seconds, blinks_per_min=25)


def gaze(seed=0, rate=250, seconds=6, fault="none"):
    viewer = _simulated(seed, rate, seconds)
    t, x, y = viewer.t.copy(), viewer.x.copy(), viewer.y.copy()
    rng = np.random.default_rng(seed)

    def stretches():
        chosen = np.zeros(len(t), bool)
        for length in (0.004, 0.03, 0.07, 0.12, 0.3, 0.7):
            start = rng.integers(len(t))
            chosen[start : start + max(round(length * rate), 1)] = True
        return chosen

    def some():
        return rng.choice(len(t) - 1, 8, replace=False) + 1

    for name in FAULTS if fault == "everything" else [fault]:
        if name == "loss":
            x[stretches()] = np.nan
        elif name == "absent":
            kept = ~stretches()
            t, x, y = t[kept], x[kept], y[kept]
        elif name == "repeated":
            rows = some()
            t[rows] = t[rows - 1]
        elif name == "backward":
            t[some()] -= 2.5 / rate
        elif name == "stray":
            t[some()] += [0.05, 0.2, 3, 1e4, 1e15, -0.7, -50, -1e9]
        elif name == "nan_stamps":
            t[some()] = [np.nan, np.inf, -np.inf, np.nan] * 2
        elif name == "jumps":
            t[len(t) // 3 :] -= 100
            t[2 * len(t) // 3 :] += 500
        elif name == "bursts":
            size = min(12, rate // 30 + 1)
            t = t[np.arange(len(t)) // size * size] + np.arange(len(t)) % size * 1e-5
        elif name == "codes":
            x[stretches()] = 1e8
            y[some()] = [np.inf, -32768] * 4
    return t, x, y


def stares(*stops, rate=250):
    """Noiseless gaze from (seconds, x, y) stops."""
    x, y = np.repeat(np.array(stops, float)[:, 1:], [round(stop[0] * rate) for stop in stops], axis=0).T
    return np.arange(len(x)) / rate, x.copy(), y.copy()


def pieces(samples, sizes):
    """Cut t, x and y into chunks, going round `sizes`."""
    cuts = np.cumsum(np.resize(sizes, len(sizes) * (len(samples[0]) // sum(sizes) + 1)))
    return list(zip(*(np.split(column, cuts[cuts < len(column)]) for column in samples), strict=True))


def messages_of(detector, chunks):
    return [message for chunk in chunks for message in detector.step(*chunk)] + detector.close()


def of_type(messages, *types):
    return [message for message in messages if message.type in types]


def joined(names, settings=None, fps=30, screen=SCREEN, **join):
    pipeline = Pipeline(settings or Settings(), Stimulus(fps=fps))
    pipeline.process([Join(name, screen, **join) for name in names])
    return pipeline


def analyse(audience, *args, **kwargs):
    """Every message for an audience given as {name: (t, x, y)}."""
    pipeline = joined(audience, *args, **kwargs)
    return pipeline.process([Chunk(name, *samples) for name, samples in audience.items()]) + pipeline.finish()
