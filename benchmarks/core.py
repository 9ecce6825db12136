"""The core alone: many 1,000 Hz viewers in 10 ms chunks, with merger, frames and clusters, on one core."""

import time
from pathlib import Path

import numpy as np
from common import SCREENS, Row, real_gaze

from streamgaze.detect.options import DETECTORS
from streamgaze.inputs import Chunk, Join
from streamgaze.pipeline.core import Pipeline
from streamgaze.pipeline.warm_up import warm_up
from streamgaze.saccades.window import Reclusterer
from streamgaze.settings import Settings
from streamgaze.stimulus import Stimulus

VIEWERS, SECONDS = 500, 6


def real_time_viewers(data: Path, detector: str) -> float:
    settings = Settings(detector=DETECTORS[detector]())
    warm_up(settings, lambda text: None)
    gaze = real_gaze(data, VIEWERS, 1000, SECONDS)
    pipeline, reclusterer = Pipeline(settings, Stimulus(fps=29.97)), Reclusterer()
    pipeline.process([Join(str(number), SCREENS["gazecom"]) for number in range(VIEWERS)])
    spent = 0.0
    for start in range(0, 1000 * SECONDS, 10):
        chunks = [
            Chunk(str(k), *(np.array(c[start : start + 10]) for c in own)) for k, own in enumerate(gaze)
        ]
        began = time.process_time()
        pipeline.process(chunks)
        for snapshot in pipeline.windows_due():
            reclusterer.run(snapshot)
        spent += time.process_time() - began
    return VIEWERS * SECONDS / spent


def measure(data: Path) -> list[Row]:
    rows = []
    for detector in ("ivt", "adaptive"):
        viewers = real_time_viewers(data, detector)
        work = f"The core with `{detector}`: 1,000 Hz viewers in real time on one core"
        rows.append((work, f"{viewers:,.0f}", "", f"{viewers / 500:.1f}x the 500 wanted", viewers >= 500))
    return rows
