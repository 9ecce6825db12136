"""Each viewer's data quality over the whole recording."""

import msgspec
import polars as pl

from streamgaze.pipeline.core import Pipeline
from streamgaze.pipeline.viewer import Viewer
from streamgaze.results.tables import schema_of


class Summary(msgspec.Struct):
    viewer: str
    samples: int
    duration_s: float
    rate_hz: float | None
    loss: float | None
    rms_deg: float | None
    sd_deg: float | None
    lost: int
    dropped: int
    late: int
    missing: int
    clock_jumps: int
    width_px: float
    height_px: float
    width_cm: float
    height_cm: float
    distance_cm: float


def quality_table(pipeline: Pipeline) -> pl.DataFrame:
    rows = [
        msgspec.structs.astuple(_summary(pipeline.viewers[name], pipeline))
        for name in sorted(pipeline.viewers)
    ]
    return pl.DataFrame(rows, schema_of(Summary), orient="row")


def _summary(viewer: Viewer, pipeline: Pipeline) -> Summary:
    """Pauses of over 10 s, as between recordings in one file, count neither as duration nor as loss."""
    counts = viewer.detector.counts()
    kept = counts.samples - counts.dropped
    rate = (kept - counts.breaks) / counts.tracked_s if counts.tracked_s > 0 else None
    absent = counts.absent_s * (rate or 0)
    loss = (counts.lost + absent) / (kept + absent) if kept else None
    totals = (counts.lost, counts.dropped, pipeline.late(viewer), viewer.quality.link[2], counts.clock_jumps)
    screen = viewer.join.screen
    return Summary(
        viewer.join.viewer,
        counts.samples,
        counts.tracked_s + counts.absent_s,
        rate,
        loss,
        *viewer.quality.overall_precision(),
        *totals,
        *(screen.width_px, screen.height_px, screen.width_cm, screen.height_cm, screen.distance_cm),
    )
