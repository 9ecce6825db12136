"""What a reader of the tables needs besides the measures: the stimuli, the notices, and where markers fell."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np
import polars as pl

from streamgaze.frames.timeline import NO_STIMULUS
from streamgaze.messages import Notice
from streamgaze.pipeline.core import Pipeline
from streamgaze.results.tables import schema_of

_AGREE_S = 0.1
_MARGIN_S = 1.0  # a marker may come just before a viewer's first sample, or after their last


class Shown(msgspec.Struct):
    stimulus: str
    width_px: float
    height_px: float
    fps: float | None
    px_per_deg_x: float  # at the centre of the screen, as the viewers' mean
    px_per_deg_y: float
    kind: str | None
    file: str | None


def stimuli_table(pipeline: Pipeline) -> pl.DataFrame:
    scales: defaultdict[int, dict[str, tuple[float, float]]] = defaultdict(dict)
    for name, viewer in pipeline.viewers.items():
        across, down = (math.radians(distance) for distance in viewer.join.screen.distance_px)
        for number, x, y in viewer.points.timeline.table[["stimulus", "scale_x", "scale_y"]].tolist():
            scales[number][name] = (x * across, y * down)
    chosen, rows = pipeline.settings.stimulus, []
    for number in sorted(scales.keys() - {NO_STIMULUS}):
        stimulus, file = pipeline.stimuli[number], None if number else chosen.video or chosen.image
        source = ("video" if chosen.video else "image", str(Path(file).resolve())) if file else (None, None)
        scale = np.mean(list(scales[number].values()), axis=0).tolist()
        rows.append(
            (stimulus.name, *(stimulus.size or pipeline.stimulus_size), stimulus.fps, *scale, *source)
        )
    return pl.DataFrame(rows, schema_of(Shown), orient="row")


def notices_table(notices: Sequence[Notice]) -> pl.DataFrame:
    rows = sorted(
        {msgspec.structs.astuple(notice) for notice in notices}, key=lambda row: (row[1] or "", row[0])
    )
    return pl.DataFrame(rows, schema_of(Notice), orient="row")


def placed_markers(markers: pl.DataFrame, pipeline: Pipeline) -> pl.DataFrame:
    """Add the stimulus and its time. They stay empty where the marker's viewers saw different things."""
    stamps = markers["t"].to_numpy()
    rows = dict(markers.with_row_index().group_by("viewer").agg("index").iter_rows())
    low, high = np.full((2, len(markers)), math.inf), np.full((2, len(markers)), -math.inf)
    for name, viewer in pipeline.viewers.items() if len(markers) else ():
        counts, timeline = viewer.detector.counts(), viewer.points.timeline.table
        if counts.clock_jumps:
            continue  # a stamp no longer names one moment
        own = np.array(rows.get(name, []) + rows.get(None, []), int)
        time = stamps[own] - viewer.points.origin
        present = (time >= viewer.first_time - _MARGIN_S) & (stamps[own] <= counts.last_t + _MARGIN_S)
        own, time = own[present], time[present]
        spans = timeline[np.searchsorted(timeline["start"], time, "right") - 1]
        timed = np.isfinite(spans["start"])
        elapsed = time - np.where(timed, spans["start"], viewer.first_time)
        place = [spans["stimulus"], spans["position"] + elapsed * (spans["playing"] | ~timed)]
        low[:, own], high[:, own] = np.minimum(low[:, own], place), np.maximum(high[:, own], place)
    agreed = (np.abs(high - low) <= _AGREE_S).all(axis=0) & (low[0] != NO_STIMULUS)
    names = [
        pipeline.stimuli[int(n)].name if known else None for n, known in zip(low[0], agreed, strict=True)
    ]
    times = pl.Series(np.where(agreed, low[1], math.nan), nan_to_null=True)
    return markers.with_columns(stimulus=pl.Series(names, dtype=pl.String), stimulus_t=times)
