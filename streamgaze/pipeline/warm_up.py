"""Compile or load every kernel before a source opens, so that no sample waits for the compiler."""

from collections.abc import Callable

import msgspec
import numpy as np
from numba.core import event

from streamgaze.inputs import Chunk, Join
from streamgaze.pipeline.core import Pipeline
from streamgaze.saccades.window import Reclusterer, label_segments
from streamgaze.screen import Screen
from streamgaze.settings import Settings
from streamgaze.stimulus import Stimulus

FIRST_START = "First start: compiling for this computer. This takes some seconds, once."


class _FirstCompile(event.Listener):  # type: ignore[misc]
    def __init__(self, tell: Callable[[str], None]) -> None:
        self._tell: Callable[[str], None] | None = tell

    def on_start(self, _: object) -> None:
        if self._tell:
            self._tell(FIRST_START)
            self._tell = None

    def on_end(self, _: object) -> None:
        pass


def warm_up(settings: Settings, tell: Callable[[str], None]) -> None:
    with event.install_listener("numba:compile", _FirstCompile(tell)):
        pipeline = Pipeline(Settings(detector=settings.detector), Stimulus(fps=2))
        t = np.arange(300) / 100
        x = 200 + 300 * (t // 0.5 % 2)
        pipeline.process([Join("", Screen(1000, 1000, 40, 40, 60)), Chunk("", t, x, x)])
        pipeline.finish()
        for snapshot in pipeline.windows_due(now=True):
            Reclusterer().run(snapshot)
        # A chain that is not plainly one cluster reaches every kernel of the chosen linkages.
        chain = np.array([[0.0, 0, 100, 0], [90, 0, 200, 0], [190, 0, 300, 0], [0, 0, 0, 100]])
        label_segments(chain, msgspec.structs.replace(settings.clusters, min_size=1, distance_cutoff_px=1))
