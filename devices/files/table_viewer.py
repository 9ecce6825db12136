"""One viewer's rows of a table, turned into samples and markers on a single clock."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from numpy.typing import NDArray

from streamgaze.recording import Recording, TableOptions, typical_step

from .cells import LOST_WORDS, trimmed
from .columns import Header
from .labels import LabelledRecording
from .profiles import POSITIONS
from .table_eyes import TableEyes

if TYPE_CHECKING:
    from streamgaze.kernels import Floats

MAX_MARKERS = 200_000
PAUSE_S = 1.0  # at least, between trials that each have their own clock
CLOCKS_AGREE_S = 0.005
NO_MEDIA = "No media"


class TableViewer:
    def __init__(self, recording: Recording, header: Header, options: TableOptions) -> None:
        self.recording = recording
        self.resolution: list[float] = []
        self._header, self._options = header, options
        self._eyes: TableEyes | None = None
        self._shown = next((role for role in ("stimulus", "trial") if role in header.columns), None)
        self._drives_playback = bool(options.stimulus_column or not header.profile.signature)
        self._last_cells: dict[str, str] = {}
        self._last_clocks = (np.nan, np.nan)
        self._last_t = np.nan  # before any shift
        self._shift = self._refinement = 0.0
        self._restarts = self._dropped_markers = 0

    def add(self, t: Floats, rows: pl.DataFrame) -> Floats:
        """Take rows and their seconds, NaN for an untimed marker. Gives an even selection of the positions."""
        mixed = "sample" in rows.columns and not rows["sample"].all()
        is_sample = rows["sample"].to_numpy() if mixed else slice(None)
        if mixed:
            filled = pl.Series(np.append(self._last_t - self._refinement, t), nan_to_null=True).forward_fill()
            t = filled.to_numpy()[1:]
        if "fine_time" in rows.columns:
            t = self._refined(t, rows["fine_time"].to_numpy() / 1e6)
        if self._shown:
            t = self._through_trials(t, rows)
        self._last_t = float(t[-1]) - self._shift
        if "marker" in rows.columns:
            self._add_messages(t, rows)
        samples, t = rows.filter("sample") if mixed else rows, t[is_sample]
        if not len(t):
            return np.empty((2, 0))
        if self._eyes is None:
            step = typical_step(t[:2048]) if "left_x" in rows.columns else 0
            self._eyes = TableEyes(self._header, self._options.eyes, 1 / step if step else 0)
        if not self.resolution and "width" in rows.columns:
            self.resolution = _resolution(samples)
        x, y = self._eyes.gaze(samples)
        self.recording.append(t, x, y)
        if isinstance(self.recording, LabelledRecording):
            self.recording.add_labels(samples)
        stride = 1 + len(t) // 512
        return np.array([x[::stride], y[::stride]])

    def finish(self) -> None:
        recording = self.recording
        timed = ((recording.first_t if np.isnan(t) else t, text) for t, text in recording.markers)
        recording.markers = sorted(timed, key=lambda marker: marker[0])
        if self._eyes:
            recording.eyes = self._eyes.description
            recording.notes += self._eyes.notes()
        if self._shown == "trial" and self._drives_playback:
            recording.notes.append(
                f"Took each value of {self._header.columns['trial'].name!r} as one stimulus for all viewers; "
                "if their orders differ, pass --stimulus-column."
            )
        if self._restarts:
            recording.notes.append(
                f"Time starts again with a new stimulus or trial ({self._restarts:,}x), so those samples "
                "and markers were moved by whole seconds to follow one another."
            )
        if self._dropped_markers:
            recording.notes.append(
                f"Left out {self._dropped_markers:,} markers past the limit of {MAX_MARKERS:,}."
            )

    def _refined(self, t: Floats, fine: Floats) -> Floats:
        """Rounded times with the steps of the finer clock, wherever the two clocks agree."""
        has = np.isfinite(fine)
        if not has.any():
            return t + self._refinement
        clocks = np.array([t[has], fine[has]])
        coarse_steps, fine_steps = np.diff(clocks, prepend=np.reshape(self._last_clocks, (2, 1)))
        errors = np.zeros(len(t))
        agree = (fine_steps > 0) & (np.abs(fine_steps - coarse_steps) < CLOCKS_AGREE_S)
        errors[has] = np.where(agree, fine_steps - coarse_steps, 0)
        refinements = self._refinement + np.cumsum(errors)
        self._last_clocks, self._refinement = (clocks[0, -1], clocks[1, -1]), float(refinements[-1])
        return t + refinements

    def _through_trials(self, t: Floats, rows: pl.DataFrame) -> Floats:
        """Times that go on where a trial's clock starts again. Adds a marker for each trial."""
        changes = {}
        aside = ~pl.col("sample") if "sample" in rows.columns else pl.lit(False)
        if "marker" in rows.columns and not self._header.profile.signature:
            unplaced = pl.all_horizontal(pl.col(role).is_null() for role in POSITIONS if role in rows.columns)
            aside |= pl.col("marker").is_not_null() & unplaced
        for role in ("trial", "stimulus"):
            if role in rows.columns:
                # The row of a marker need not repeat what is on show.
                cell = pl.when(~aside | (trimmed(role) != "")).then(trimmed(role)).forward_fill()
                cells = rows.select(cell.fill_null(self._last_cells.get(role, ""))).to_series()
                changes[role] = self._changes(role, cells)
        starts = np.flatnonzero(np.any(list(changes.values()), axis=0))
        before = np.append(self._last_t, t)[starts]
        jumps = np.zeros(len(t))
        jumps[starts] = np.where(
            t[starts] < before - CLOCKS_AGREE_S, np.ceil(before + PAUSE_S - t[starts]), 0
        )
        shifts = self._shift + np.cumsum(jumps)
        self._shift, self._restarts = float(shifts[-1]), self._restarts + int(np.count_nonzero(jumps))
        t = t + shifts
        name = pl.first()
        blank = name.str.to_lowercase().is_in([*LOST_WORDS, NO_MEDIA.lower()])
        start, stop = (
            ("streamgaze:start ", "streamgaze:stop") if self._drives_playback else (f"{self._shown} ", None)
        )
        texts = (
            cells.gather(starts).to_frame().select(pl.when(blank).then(pl.lit(stop)).otherwise(start + name))
        )
        self._mark(t[starts], texts.to_series())
        return t

    def _add_messages(self, t: Floats, rows: pl.DataFrame) -> None:
        texts = rows.select(trimmed("marker")).to_series()
        marked = (texts != "").to_numpy()
        if self._header.profile.markers_persist:
            new = self._changes("marker", texts)
            if "sample" in rows.columns:
                new = new | ~rows["sample"].to_numpy()
            marked = marked & new & ~texts.is_in(["0", "0.0"]).to_numpy()
        self._mark(t[marked], texts.filter(marked))

    def _changes(self, role: str, cells: pl.Series) -> NDArray[np.bool_]:
        changed = cells != cells.shift(fill_value=self._last_cells.get(role, ""))
        self._last_cells[role] = cells[-1]
        return changed.to_numpy()

    def _mark(self, t: Floats, texts: pl.Series) -> None:
        t, texts = t[texts.is_not_null().to_numpy()], texts.drop_nulls()
        room = MAX_MARKERS - len(self.recording.markers)
        self.recording.markers += zip(t[:room].tolist(), texts.head(room).to_list(), strict=True)
        self._dropped_markers += max(0, len(t) - room)


def _resolution(samples: pl.DataFrame) -> list[float]:
    if "media" in samples.columns:  # with nothing on show, the size of the media is the screen's
        samples = samples.filter(trimmed("media").str.to_lowercase() == NO_MEDIA.lower())
    cells = samples.select(role for role in ("width", "height") if role in samples.columns).drop_nulls()
    text = " x ".join(cells.row(0)) if len(cells) else ""
    sizes = [
        float(size) for size in re.findall(r"(?<![\d.,])\d{3,5}", re.sub(r"[.,\s](?=\d{3}\b)", "", text))
    ]
    return sizes if len(sizes) == 2 and all(sizes) else []
