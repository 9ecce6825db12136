"""The areas' tables, summed from the same messages that the feed sends."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from streamgaze.areas.geometry import Atlas
from streamgaze.areas.options import Area
from streamgaze.messages import AreaEnter, AreaLeave, Message

_TEXT, _REAL, _COUNT = pl.String, pl.Float64, pl.Int64
_AREAS = {
    **dict.fromkeys(("stimulus", "area", "viewer"), _TEXT),
    **dict.fromkeys(("dwell_s", "first_fixation_s"), _REAL),
    **dict.fromkeys(("fixations", "pursuits", "visits"), _COUNT),
    "first_visit_s": _REAL,
    "automatic": pl.Boolean,
}
_TRANSITIONS = {**dict.fromkeys(("stimulus", "viewer", "from_area", "to_area"), _TEXT), "count": _COUNT}
_SHAPES = {
    **dict.fromkeys(("stimulus", "area"), _TEXT),
    **{"t": _REAL, "shape": _TEXT, "automatic": pl.Boolean, "points": _TEXT, "start": _REAL, "end": _REAL},
}


@dataclass
class _Sums:
    first_t: float = math.inf
    first_visit_s: float | None = None
    dwell_s: float = 0.0
    fixations: int = 0
    pursuits: int = 0
    visits: int = 0


class Tally:
    def __init__(self) -> None:
        self._sums: defaultdict[tuple[str, str, str], _Sums] = defaultdict(_Sums)
        self._transitions: Counter[tuple[str, str, str, str]] = Counter()

    def add(self, message: Message) -> None:
        if type(message) is AreaEnter:
            sums = self._sums[message.stimulus, message.viewer, message.area]
            if not sums.visits:
                sums.first_t = message.stimulus_t
            sums.visits += 1
            for former in message.came_from:
                self._transitions[message.stimulus, message.viewer, former, message.area] += 1
        elif type(message) is AreaLeave:
            sums = self._sums[message.stimulus, message.viewer, message.area]
            if sums.first_visit_s is None:
                sums.first_visit_s = message.dwell_s
            sums.dwell_s += message.dwell_s
            sums.fixations += message.fixations
            sums.pursuits += message.pursuits

    def forget(self, viewers: Iterable[str]) -> None:
        void = set(viewers)
        self._sums = defaultdict(_Sums, {k: sums for k, sums in self._sums.items() if k[1] not in void})
        self._transitions = Counter({k: n for k, n in self._transitions.items() if k[1] not in void})

    def tables(
        self, areas: Sequence[Area], audiences: Mapping[str, Sequence[str]], automatic: bool
    ) -> list[pl.DataFrame]:
        """Areas, transitions and shapes. `audiences` has the viewers who were shown each stimulus."""
        atlas, measures, shapes = Atlas(areas), [], []
        for stimulus in sorted(audiences):
            for region in {region.name: region for region in atlas.on(stimulus)}.values():
                area, about = region.area, (stimulus, region.name)
                for viewer in sorted(audiences[stimulus]):
                    s = self._sums.get((stimulus, viewer, area.name), _Sums())
                    first = max(s.first_t - (area.start or 0), 0.0) if s.visits else None
                    counts = (s.fixations, s.pursuits, s.visits)
                    measures.append((*about, viewer, s.dwell_s, first, *counts, s.first_visit_s, automatic))
                for key, t in enumerate(region.times.tolist()):
                    points = ";".join(f"{x:g} {y:g}" for x, y in region.outline(key).round(2).tolist())
                    shapes.append((*about, t, area.shape, automatic, points, area.start, area.end))
        transitions = sorted((*key, count) for key, count in self._transitions.items())
        return [
            pl.DataFrame(measures, _AREAS, orient="row"),
            pl.DataFrame(transitions, _TRANSITIONS, orient="row"),
            pl.DataFrame(shapes, _SHAPES, orient="row"),
        ]
