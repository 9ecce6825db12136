"""A live session without a clock: the inputs of three viewers, with a stall, a late joiner and a marker."""

import numpy as np
from product import scanpath

from streamgaze.device import Device
from streamgaze.inputs import Announce, Chunk, Health, Mark, Silence
from streamgaze.record.writer import Recorder
from streamgaze.settings import load_settings
from streamgaze.stimulus import Stimulus

ORIGIN = 5000.0
SCREEN = {"width_px": 1280, "height_px": 720, "width_cm": 40, "height_cm": 22.5, "distance_cm": 45}
SETTINGS = load_settings(screen=SCREEN, frames={"fps": 25}, detector={"name": "idt"})
STIMULUS = Stimulus(fps=25)


def batches(seconds=4, rate_hz=100):
    rows = {name: scanpath(seconds, seed, ORIGIN, rate_hz) for seed, name in enumerate(("a", "b", "c"))}
    rows["b"][:, 1:] /= (1280, 720)
    rows["c"] = rows["c"][rate_hz:]
    devices = {"a": Device(), "b": Device(unit="fraction"), "c": Device()}
    sent = dict.fromkeys(rows, 0)
    for tick in range(1, 50 * seconds + 1):
        batch = [Silence("a")] if tick == 100 else [Mark(ORIGIN + 1, "=cue")] if tick == 52 else []
        for name, own in rows.items():
            stop = np.searchsorted(own[:, 0], ORIGIN + tick / 50)
            if stop > sent[name] and not (name == "a" and 75 <= tick < 125):
                if not sent[name]:
                    batch.append(Announce(name, devices[name], ORIGIN, own[0, 0] - ORIGIN, 0.0))
                batch.append(Chunk(name, *own[sent[name] : stop].T.copy()))
                sent[name] = stop
        yield batch
    yield [Health("b", 0.001, 0.0, 7)]


def record(path, inputs=None, settings=SETTINGS):
    recorder = Recorder(path, settings, STIMULUS, print)
    for batch in inputs or batches():
        recorder.add(batch)
    recorder.close()
    return path
