"""The one reader of delimited tables: header, rows, numbers, units, viewers."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from streamgaze.errors import NotARecordingError, SourceError
from streamgaze.recording import Recording, Spool, TableOptions
from streamgaze.screen import ScreenSettings

from . import units
from .cells import NumberReader, refuse_first, without_lost
from .columns import MAX_TITLE_LINES, MEASURES, Header, find_header
from .labels import LabelledRecording, with_labels
from .profiles import POSITIONS
from .row_kinds import sorted_out
from .rows import RowSplitter
from .stamps import StampReader
from .table_context import cloud_events, stated_geometry
from .table_viewer import TableViewer

if TYPE_CHECKING:
    from streamgaze.kernels import Floats

MAX_VIEWERS = 1000
HEAD_BYTES = 1 << 18
_JOINT = "\0"  # between a participant and their recording


def read_table(
    path: Path,
    blocks: Iterator[bytes],
    options: TableOptions,
    spool: Spool,
    labels: Sequence[str] | None = None,
) -> list[Recording]:
    """A recording per viewer. Its name is empty where the table has no viewer column."""
    first = next(blocks, b"")
    # BeGaze lists every trial of every participant above the header.
    most = 10 * MAX_TITLE_LINES if first.startswith(b"## [BeGaze]") else MAX_TITLE_LINES
    lines = first[:HEAD_BYTES].split(b"\n", most)[:most]
    texts = [line.decode(errors="replace") for line in lines]
    header = find_header(texts, options)
    if header.profile.format == "Gazepoint" and path.name.lower().endswith("_fixations.csv"):
        raise NotARecordingError("it has Gazepoint's fixations, not samples; use the all_gaze file.")
    options = units.stated_by_vendor(header, options)
    if labels is not None:
        header = with_labels(header, labels)
    table = _Table(path, header, options, spool, Recording if labels is None else LabelledRecording)
    table.add(first[sum(len(line) + 1 for line in lines[: header.line]) :])
    for block in blocks:
        table.add(block)
    return table.finish(texts[: header.line - 1])


def _tidy(name: str) -> str:
    """A viewer's name without the differences that nobody can see."""
    return " ".join(unicodedata.normalize("NFC", name).replace("\0", "").split())


class _Table:
    def __init__(
        self, path: Path, header: Header, options: TableOptions, spool: Spool, kind: type[Recording]
    ) -> None:
        self._kind = kind
        self._path, self._header, self._options, self._spool = path, header, options, spool
        self._notes = list(header.notes)
        self._rows = RowSplitter(header)
        self._numbers = NumberReader(header.separator)
        self._stamps: StampReader | None = None
        self._time_unit: str | None = None
        # Samples wait here until there are enough to settle the time unit.
        self._waiting: list[tuple[str, pl.DataFrame]] = []
        self._some_points: list[Floats] = []
        self._viewers: dict[str, TableViewer] = {}
        self._last_names: dict[str, str] = {}

    def add(self, block: bytes) -> None:
        if not block:
            return
        numeric = [role for role in MEASURES if role != "time" or not self._stamps]
        table = self._rows.split(block, numeric)
        table = self._as_numbers(sorted_out(table, self._header.profile, self._rows.count))
        if not np.isfinite(table["time"].to_numpy()).all():
            table = self._without_untimed(table)
        if table.is_empty():
            return
        self._waiting += self._by_viewer(table)
        if self._time_unit or sum(len(_sample_times(rows)) for _, rows in self._waiting) >= 4096:
            self._store()

    def _without_untimed(self, table: pl.DataFrame) -> pl.DataFrame:
        """A marker without a time stays, to take that of the row before it."""
        timed = pl.col("time").is_finite().fill_null(False)
        placed = pl.any_horizontal(pl.col(role).is_not_null() for role in POSITIONS if role in table.columns)
        if len(untimed := table.filter(~timed & placed)):
            self._rows.count("Left out a position that has no time", untimed["line"][0], len(untimed))
        if "marker" not in table.columns:
            return table.filter(timed)
        is_sample = timed & pl.col("sample") if "sample" in table.columns else timed
        table = table.with_columns(sample=is_sample, time=pl.when(timed).then("time"))
        return table.filter(timed | pl.col("marker").is_not_null())

    def finish(self, title: list[str]) -> list[Recording]:
        count = sum(len(_sample_times(rows)) for _, rows in self._waiting)
        if not self._viewers and count < 2:
            held = "only one sample" if count else "a header but no samples"
            raise SourceError(f"it has {held}, and a recording needs at least two; export it again.")
        self._store()
        header, points = self._header, np.concatenate(self._some_points, axis=1)
        unit = units.position_unit(*header.position, self._options, points, self._notes)
        self._leave_out_the_empty()
        namesakes = Counter(key.partition(_JOINT)[0] for key in self._viewers)
        for key, viewer in self._viewers.items():
            recording, (person, _, take) = viewer.recording, key.partition(_JOINT)
            recording.name = f"{person} {take}".strip() if namesakes[person] > 1 else person
            recording.unit, recording.origin = unit, self._options.origin or "top-left"
            recording.scene = header.scene
            if header.profile.signature:
                stated = stated_geometry(title, header.separator, person, header.scene)
                recording.stated = stated.under(ScreenSettings(*viewer.resolution))  # type: ignore[arg-type]
            if header.profile.events_file:
                events = self._path.with_name(header.profile.events_file)
                recording.markers += cloud_events(events, take, recording.notes)
            viewer.finish()
            recording.notes += self._notes + self._rows.notes()
        return [viewer.recording for viewer in self._viewers.values()]

    def _leave_out_the_empty(self) -> None:
        """A vendor's export may include a recording that failed. In a plain table, it is a stray row."""
        for key, viewer in list(self._viewers.items()):
            if viewer.recording.samples < 2:
                name = key.replace(_JOINT, " ").strip()
                if not self._header.profile.signature or len(self._viewers) == 1:
                    raise SourceError(
                        f"viewer {name!r} has only one sample, and a recording needs at least two; "
                        "correct or delete that row."
                    )
                self._notes.append(f"Left out {name!r}, which has fewer than two samples.")
                del self._viewers[key]

    def _as_numbers(self, table: pl.DataFrame) -> pl.DataFrame:
        text = {
            role: table[role].alias(self._header.columns[role].name)
            for role in MEASURES
            if role in table.columns and table[role].dtype == pl.String
        }
        converted = {}
        if "time" in text:
            undecided = not (self._stamps or self._viewers or self._waiting)
            if undecided and re.search(r"\d:\d\d", text["time"].str.strip_chars().head(64).str.join()[0]):
                self._stamps = StampReader(self._notes)
            if self._stamps:
                converted["time"] = self._stamps.read(without_lost(text.pop("time")), table["line"])
        converted.update(zip(text, self._numbers.read(list(text.values()), table["line"]), strict=True))
        return table.with_columns(**converted) if converted else table

    def _by_viewer(self, table: pl.DataFrame) -> list[tuple[str, pl.DataFrame]]:
        roles = [role for role in ("viewer", "recording") if role in table.columns]
        if not roles:
            return [("", table)]
        table = table.with_columns(self._names(table, role) for role in roles)
        groups = table.partition_by(roles, as_dict=True)
        start = "" if "viewer" in roles else _JOINT
        parts = [(start + _JOINT.join(names), rows) for names, rows in groups.items()]
        known = set(self._viewers).union(name for name, _ in (*self._waiting, *parts))
        if len(known) > MAX_VIEWERS:
            raise self._too_many(roles[0])
        if "" in known and len(known) > 1:
            names = table["viewer"].alias(self._header.columns["viewer"].name)
            unnamed = names == ""
            problem = "but some rows name a viewer and some do not; fill in every row"
            refuse_first(unnamed if unnamed.any() else ~unnamed, names, table["line"], problem)
        return parts

    def _names(self, table: pl.DataFrame, role: str) -> pl.Series:
        names = table[role].fill_null("")
        tidy = {name: _tidy(name) for name in names.unique().head(2 * MAX_VIEWERS)}
        if len(tidy) == 2 * MAX_VIEWERS:
            raise self._too_many(role)
        if any(name != tidied for name, tidied in tidy.items()):
            names = names.replace(tidy)
        if "sample" in table.columns and "" in tidy.values():  # other rows need not name their viewer
            names = names.set((names == "") & ~table["sample"], None).forward_fill()
            names = names.fill_null(self._last_names.get(role) or next(iter(names.drop_nulls()), ""))
        self._last_names[role] = names[-1]
        return names

    def _too_many(self, role: str) -> SourceError:
        return SourceError(
            f"column {self._header.columns[role].name!r} names over {MAX_VIEWERS:,} viewers, which is the "
            "limit; check --viewer-column or split the file."
        )

    def _store(self) -> None:
        if self._time_unit is None:
            longest = max(self._waiting, key=lambda entry: len(_sample_times(entry[1])))[0]
            t = np.concatenate([_sample_times(rows) for key, rows in self._waiting if key == longest])
            stated = "s" if self._stamps else self._options.time_unit
            self._time_unit = units.time_unit(self._header.columns["time"], stated, t, self._notes)
        for key, rows in self._waiting:
            if key not in self._viewers:
                recording = self._kind(key, self._path, self._spool, format=self._header.profile.format)
                self._viewers[key] = TableViewer(recording, self._header, self._options)
            t = rows["time"].to_numpy() / units.PER_SECOND[self._time_unit]
            if self._stamps and (timed := np.isfinite(t)).any():
                t[timed] = self._stamps.past_midnight(key, t[timed])
            self._some_points.append(self._viewers[key].add(t, rows))
        self._waiting.clear()


def _sample_times(rows: pl.DataFrame) -> Floats:
    return (rows["time"].filter(rows["sample"]) if "sample" in rows.columns else rows["time"]).to_numpy()
