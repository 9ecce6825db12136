"""Score a whole analysis: on the areas given or drawn, or else on those found."""

import math
from collections import defaultdict

import numpy as np
import polars as pl

from streamgaze.areas.finding import find_areas
from streamgaze.areas.looks import Look
from streamgaze.areas.options import Area
from streamgaze.areas.tables import Tally
from streamgaze.areas.visits import Visits
from streamgaze.frames.timeline import NO_STIMULUS
from streamgaze.messages import Notice
from streamgaze.pipeline.core import Pipeline


class AreaResults:
    def __init__(self, pipeline: Pipeline, find: bool) -> None:
        self.tally = Tally()
        self._pipeline = pipeline
        self._areas: dict[tuple[str | None, str], Area] = {}
        self.note_areas()
        if find and not self._areas:
            pipeline.visits.kept = []

    def note_areas(self) -> None:
        """One that is removed later keeps its rows, as it had its messages."""
        self._areas |= {(area.stimulus, area.name): area for area in self._pipeline.settings.areas}

    def reset(self) -> None:
        """A player has taken over, so the session's own viewers had not been watching."""
        self.tally.forget(self._pipeline.voided)

    def tables(self, notices: list[Notice]) -> list[pl.DataFrame]:
        audiences, looks = self._audiences(), self._pipeline.visits.kept
        if self._areas or not looks:
            for name in sorted({name for name, _ in self._areas if name and name not in audiences}):
                shown = ", ".join(sorted(audiences)[:5]) or "none"
                notices.append(
                    Notice(f"Areas name the stimulus '{name}', which nobody saw (shown: {shown}).")
                )
            return self.tally.tables(list(self._areas.values()), audiences, automatic=False)
        areas = self._found(looks)
        visits = Visits(areas)
        for look in looks:
            for message in visits.add(look._replace(framed=True)):
                self.tally.add(message)
        for message in visits.end(self._pipeline.viewers):
            self.tally.add(message)
        return self.tally.tables(areas, audiences, automatic=True)

    def _audiences(self) -> dict[str, list[str]]:
        audiences = defaultdict(list)
        for name, viewer in self._pipeline.viewers.items():
            spans = viewer.points.timeline.table
            lasting = spans["start"] < np.append(spans["start"][1:], math.inf)
            for number in set(spans["stimulus"][lasting].tolist()) - {NO_STIMULUS}:
                audiences[self._pipeline.stimuli[number].name].append(name)
        return audiences

    def _found(self, looks: list[Look]) -> list[Area]:
        pipeline, areas = self._pipeline, []
        fixations: defaultdict[str, dict[tuple[str, int], Look]] = defaultdict(dict)
        for look in looks:
            if not look.path:
                fixations[look.stimulus].setdefault((look.viewer, look.id), look)
        degree = {name: math.radians(v.join.screen.distance_px[0]) for name, v in pipeline.viewers.items()}
        for stimulus in pipeline.stimuli:
            width, height = stimulus.size or (math.inf, math.inf)
            if own := [
                k for k in fixations[stimulus.name].values() if 0 <= k.x < width and 0 <= k.y < height
            ]:
                rows = np.array([(k.x, k.y, k.t, k.video_time(k.offset)) for k in own])
                px_per_deg = float(np.median([k.scale * degree[k.viewer] for k in own]))
                still = stimulus is pipeline.stimuli[0] and pipeline.settings.stimulus.image
                video = bool(stimulus.fps and not still)
                areas += find_areas(stimulus.name, rows, px_per_deg, video, pipeline.settings.auto_areas)
        return areas
