"""Samples as plain tables: with their labels for `analyze`, and a file per viewer for `export`."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import msgspec
import numpy as np
import polars as pl

from streamgaze.detect.detector import Detector
from streamgaze.detect.strays import without_strays
from streamgaze.playback_markers import PREFIX, is_playback
from streamgaze.recording import Recording
from streamgaze.results.folder import distinct_names
from streamgaze.results.tables import write_table
from streamgaze.screen import Screen
from streamgaze.settings import Settings

LABELS = pl.Series(["other", "fixation", "saccade", "pso", "pursuit", "blink"])
_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d|markers|readme)", re.IGNORECASE)


def labelled_samples(
    viewers: Sequence[tuple[Recording, Screen]], settings: Settings
) -> Iterator[pl.DataFrame]:
    for recording, screen in sorted(viewers, key=lambda viewer: viewer[0].name):
        x, y = recording.device.to_pixels(recording.x, recording.y, screen)
        labels = Detector(screen, settings.detector).label_all(
            *next(without_strays(iter([(t := recording.t, x, y)])))
        )
        table = pl.DataFrame({"t": t, "x": x, "y": y, "label": labels, "event": LABELS.gather(labels)})
        yield from (
            table.fill_nan(None).select(pl.lit(recording.name).alias("viewer"), pl.all()).iter_slices(500_000)
        )


def write_plain(
    folder: Path,
    viewers: Sequence[tuple[Recording, Screen | None]],
    suffix: str,
    progress: Callable[[float], None],
) -> list[str]:
    """Returns the name under which each viewer will be read back."""
    stems = _file_stems([recording.name for recording, _ in viewers])
    markers = [
        (stem, *marker) for stem, (r, _) in zip(stems, viewers, strict=True) for marker in markers_of(r)
    ]
    for number, (stem, (recording, screen)) in enumerate(zip(stems, viewers, strict=True), 1):
        write_table(folder / f"{stem}.{suffix}", _with_markers(recording, screen))
        progress(number / len(viewers))
    if markers:
        schema = {"viewer": pl.String, "t": pl.Float64, "text": pl.String}
        write_table(folder / f"markers.{suffix}", [pl.DataFrame(markers, schema, orient="row")])
    return stems


def markers_of(recording: Recording) -> list[tuple[float, str]]:
    """All that concern a viewer. What a player reported during a session becomes markers too."""
    markers = list(recording.markers)
    if session := recording.session:
        markers += session.marks()
        markers = [marker for marker in markers if not is_playback(marker[1])]
        for item in session.playback():
            fields = msgspec.structs.asdict(item).items()
            kept = {k: v for k, v in fields if v is not None and k not in ("t", "origin", "viewer")}
            markers.append((item.t, PREFIX + msgspec.json.encode(kept).decode()))
    return sorted(markers, key=lambda marker: marker[0])


def _with_markers(recording: Recording, screen: Screen | None) -> Iterator[pl.DataFrame]:
    """Each marker goes on the first free row from its time on."""
    markers = markers_of(recording)[::-1]
    marked = bool(markers)
    for t, x, y in recording.pixel_blocks(screen) if screen else recording.blocks():
        table = pl.DataFrame({"time_s": t, "x_px": x, "y_px": y}, nan_to_null=True)
        if marked:
            cells: list[str | None] = [None] * len(t)
            reached, row = np.maximum.accumulate(t), -1
            while markers and (row := max(int(reached.searchsorted(markers[-1][0])), row + 1)) < len(t):
                cells[row] = markers.pop()[1]
            table = table.with_columns(marker=pl.Series(cells, dtype=pl.String))
        yield table


def _file_stems(names: Sequence[str]) -> list[str]:
    """Names that every system takes for files, and that differ in more than case."""
    stems = (re.sub(r"[^\w @+=()-]", "_", name).strip()[:100] or "viewer" for name in names)
    return distinct_names((f"{stem}-2" if _RESERVED.fullmatch(stem) else stem for stem in stems), "-")
