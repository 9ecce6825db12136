"""Which saccades are clustered when: the last seconds on each stimulus, and a cohort's from the same part."""

import math
from collections import defaultdict
from collections.abc import Collection

import numpy as np

from streamgaze.kernels import Floats
from streamgaze.pipeline.quality import TRACKING
from streamgaze.pipeline.viewer import Viewer
from streamgaze.saccades.options import ClusterSettings
from streamgaze.saccades.window import MAX_WINDOW_SACCADES, SaccadeWindow, Snapshot


class Windows:
    def __init__(self) -> None:
        self._recent: defaultdict[str, SaccadeWindow] = defaultdict(SaccadeWindow)  # by session time
        self._cohort: defaultdict[str, SaccadeWindow] = defaultdict(
            lambda: SaccadeWindow(1 << 40)
        )  # video time
        self._emptied: set[str] = set()
        self._clustered = -math.inf

    def collect(self, viewer: Viewer) -> None:
        for arrow, time in viewer.arrows:
            if viewer.join.cohort:
                self._cohort[arrow.stimulus].add(arrow, viewer.video_time(time), viewer.number)
            else:
                self._recent[arrow.stimulus].add(arrow, time, viewer.number)
                self._emptied.discard(arrow.stimulus)
        viewer.arrows.clear()

    def clear(self) -> None:
        self._recent.clear()

    def due(self, viewers: Collection[Viewer], settings: ClusterSettings, now: bool) -> list[Snapshot]:
        next_time = self._clustered + settings.every_s * (1 - 1e-9)
        if not now and any(
            v.state == TRACKING and -math.inf < v.points.watermark < next_time for v in viewers
        ):
            return []
        started = [v for v in viewers if v.points.watermark > -math.inf and not v.join.cohort]
        if not started:
            return []
        # The slowest sets the time, or one clock that jumped ahead would push everyone else out of the window.
        tracking = [viewer for viewer in started if viewer.state == TRACKING]
        lead = min(tracking, key=_watermark) if tracking else max(started, key=_watermark)
        tick = math.floor(_watermark(lead) / settings.every_s) * settings.every_s
        if not now and tick <= self._clustered:
            return []
        self._clustered, time = tick, _watermark(lead) if now else tick
        names = [viewer.join.viewer for viewer in viewers]
        snapshots = []
        for stimulus in {*self._recent, *self._cohort} - (set() if now else self._emptied):
            rows = self._rows(stimulus, lead, time, settings.window_s)
            snapshots.append(Snapshot(time, stimulus, rows, names, settings))
            if not len(rows) and stimulus not in self._cohort:
                self._emptied.add(stimulus)  # said once, not every second for each past stimulus
        return sorted(snapshots, key=lambda snapshot: snapshot.stimulus)

    def _rows(self, stimulus: str, lead: Viewer, time: float, window_s: float) -> Floats:
        rows = self._recent[stimulus].since(time - window_s)
        if stimulus in self._cohort:
            reached = lead.video_time(time)
            rows = np.concatenate([self._cohort[stimulus].since(reached - window_s, reached), rows])
        return rows[-MAX_WINDOW_SACCADES:]


def _watermark(viewer: Viewer) -> float:
    return viewer.points.watermark
