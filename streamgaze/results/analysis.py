"""Run stored sources through the pipeline flat out, and write the results."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import msgspec
import numpy as np
import polars as pl

from streamgaze.messages import (
    AreaEnter,
    AreaLeave,
    Blink,
    Cluster,
    Event,
    Fixation,
    Frame,
    KeyMoment,
    Marker,
    MergedSaccade,
    Message,
    Moment,
    MomentsReset,
    Notice,
    Pursuit,
    Reset,
    Saccade,
    ScatterPeak,
    Settings,
)
from streamgaze.pipeline.core import Pipeline
from streamgaze.results.areas import AreaResults
from streamgaze.results.context import notices_table, placed_markers, stimuli_table
from streamgaze.results.quality import quality_table
from streamgaze.results.tables import Table, schema_of, write_table
from streamgaze.saccades.options import ClusterSettings
from streamgaze.saccades.window import label_segments, summarise
from streamgaze.sources import StoredSource, flat_out

TABLES = (
    *("events", "saccades", "clusters", "frames", "markers", "quality", "key_moments", "scatter_peaks"),
    *("areas", "transitions", "area_shapes", "stimuli", "notices"),
)


def replay_flat_out(
    pipeline: Pipeline, sources: Sequence[StoredSource], progress: Callable[[float], None]
) -> Iterator[list[Message]]:
    yield from map(pipeline.process, flat_out(sources, progress))
    yield pipeline.finish()


class Results:
    """Collects the final messages, and writes them as tables."""

    def __init__(self, pipeline: Pipeline, find_areas: bool = False) -> None:
        self.counts: Counter[str] = Counter()
        self.notices: list[Notice] = []
        self._pipeline = pipeline
        self._areas = AreaResults(pipeline, find_areas)
        self._events = Table({"type": pl.String, **schema_of(Fixation, Saccade, Pursuit, Blink)})
        self._saccades = Table(schema_of(MergedSaccade))
        self._frames = Table(schema_of(Frame))
        self._moments: list[Moment] = []
        self._markers = Table(schema_of(Marker))

    def add(self, messages: list[Message]) -> None:
        groups: defaultdict[tuple[Table, str], list[Message]] = defaultdict(list)
        for message in messages:
            if isinstance(message, Event):
                groups[self._events, message.viewer].append(message)
            elif type(message) is MergedSaccade:
                groups[self._saccades, message.viewer].append(message)
            elif type(message) is Frame:
                groups[self._frames, message.stimulus].append(message)
            elif type(message) is Marker:
                groups[self._markers, message.viewer or ""].append(message)
            elif type(message) is Notice:
                self.notices.append(message)
            elif isinstance(message, Moment):
                self._moments.append(message)
            elif type(message) is MomentsReset:
                self._moments = [moment for moment in self._moments if moment.stimulus != message.stimulus]
            elif isinstance(message, AreaEnter | AreaLeave):
                self._areas.tally.add(message)
            elif type(message) is Settings:
                self._areas.note_areas()
            elif type(message) is Reset:
                self._areas.reset()
                self._moments.clear()
                self._frames.close()
                self._frames = Table(schema_of(Frame))
        for (table, group), rows in groups.items():
            if not table.closed:
                table.add(group, rows)
        self.counts.update([message.type for message in messages])

    def write(self, folder: Path, suffix: str) -> None:
        settings = self._pipeline.settings
        saccades, clusters = _clustered(pl.concat(self._saccades.batches()), settings.clusters)
        frames = pl.concat(self._frames.batches()).unique(["stimulus", "frame"], keep="last")
        frames = frames.sort("stimulus", "frame")
        self.counts["cluster"], self.counts["frame"] = len(clusters), len(frames)
        moments = [[_rows_of(kind, self._moments)] for kind in (KeyMoment, ScatterPeak)]
        self.counts["key_moment"] = len(moments[0][0])
        markers = placed_markers(pl.concat(self._markers.batches()), self._pipeline)
        tables = (self._events.batches(), [saccades], [clusters], [frames], [markers])
        summaries = (
            [quality_table(self._pipeline)],
            *moments,
            *([t] for t in self._areas.tables(self.notices)),
            [stimuli_table(self._pipeline)],
            [notices_table(self.notices)],
        )
        for name, batches in zip(TABLES, (*tables, *summaries), strict=True):
            write_table(folder / f"{name}.{suffix}", batches)
        (folder / "settings.toml").write_bytes(settings.as_toml())
        for table in (self._events, self._saccades, self._frames, self._markers):
            table.close()


def _rows_of(kind: type[Moment], moments: list[Moment]) -> pl.DataFrame:
    rows = [msgspec.structs.astuple(moment) for moment in moments if type(moment) is kind]
    return pl.DataFrame(rows, schema_of(kind), orient="row").sort("stimulus", "onset")


def _clustered(saccades: pl.DataFrame, settings: ClusterSettings) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The saccades with their cluster's id, and the clusters, over the whole of each stimulus."""
    segments = saccades.select("x0", "y0", "x1", "y1").to_numpy()
    names = saccades["viewer"].unique().sort().to_list()
    viewers = saccades["viewer"].rank("dense").to_numpy().astype(np.int64) - 1
    membership = np.full(len(saccades), -1)
    rows: list[tuple[object, ...]] = []
    for stimulus in saccades["stimulus"].unique().sort():
        on_it = (saccades["stimulus"] == stimulus).to_numpy()
        labels = label_segments(segments[on_it], settings)
        ids = len(rows) + np.arange(labels.max() + 1)
        membership[on_it] = np.where(labels < 0, -1, labels + len(rows))
        for cluster in summarise(segments[on_it], labels, ids, viewers[on_it], names, settings):
            number, size, members, *segment = msgspec.structs.astuple(cluster)
            rows.append((stimulus, number, size, ";".join(members), *segment, len(members)))
    schema = {"stimulus": pl.String, **schema_of(Cluster), "viewer_count": pl.Int64}
    return saccades.with_columns(cluster=membership), pl.DataFrame(rows, schema, orient="row")
