"""The one reader of delimited tables: header, rows, numbers, units, viewers."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from streamgaze.errors import SourceError
from streamgaze.recording import Recording, Spool, TableOptions

from . import units
from .cells import NumberReader, refuse_first, without_lost
from .columns import MAX_TITLE_LINES, Header, find_header
from .labels import LabelledRecording, with_labels
from .rows import RowSplitter
from .stamps import StampReader

if TYPE_CHECKING:
    from streamgaze.kernels import Floats

MAX_VIEWERS = 1000
HEAD_BYTES = 1 << 18


def read_table(
    path: Path,
    blocks: Iterator[bytes],
    options: TableOptions,
    spool: Spool,
    labels: Sequence[str] | None = None,
) -> list[Recording]:
    """A recording per viewer. Its name is empty where the table has no viewer column."""
    first = next(blocks, b"")
    lines = first[:HEAD_BYTES].split(b"\n", MAX_TITLE_LINES)[:MAX_TITLE_LINES]
    header = find_header([line.decode(errors="replace") for line in lines], options)
    if labels is not None:
        header = with_labels(header, labels)
    table = _Table(path, header, options, spool, Recording if labels is None else LabelledRecording)
    table.add(first[sum(len(line) + 1 for line in lines[: header.line]) :])
    for block in blocks:
        table.add(block)
    return table.finish()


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
        self._waiting: list[tuple[str, Floats, Floats, Floats, pl.DataFrame]] = []
        self._some_points: list[Floats] = []
        self._recordings: dict[str, Recording] = {}

    def add(self, block: bytes) -> None:
        if not block:
            return
        table = self._as_numbers(self._rows.split(block, ["x", "y"] if self._stamps else ["time", "x", "y"]))
        if not np.isfinite(table["time"].to_numpy()).all():
            timed = table["time"].is_finite().fill_null(False)
            untimed = table.filter(~timed & (table["x"].is_not_null() | table["y"].is_not_null()))
            if len(untimed):
                self._rows.count("Left out a position that has no time", untimed["line"][0], len(untimed))
            table = table.filter(timed)
        if table.is_empty():
            return
        for viewer, rows in self._by_viewer(table):
            t, x, y = (rows[role].to_numpy() for role in ("time", "x", "y"))
            stride = 1 + len(table) // 512
            self._some_points.append(np.array([x[::stride], y[::stride]]))
            self._waiting.append((viewer, t, x, y, rows))
        if self._time_unit or self._samples_waiting() >= 4096:
            self._store()

    def _samples_waiting(self) -> int:
        return sum(len(t) for _, t, *_ in self._waiting)

    def finish(self) -> list[Recording]:
        count = self._samples_waiting()
        if not self._recordings and count < 2:
            held = "only one sample" if count else "a header but no samples"
            raise SourceError(f"it has {held}, and a recording needs at least two; export it again.")
        self._store()
        columns, points = self._header.columns, np.concatenate(self._some_points, axis=1)
        unit = units.position_unit(columns["x"], columns["y"], self._options, points, self._notes)
        for recording in self._recordings.values():
            if recording.samples < 2:
                raise SourceError(
                    f"viewer {recording.name!r} has only one sample, and a recording needs at least two; "
                    "correct or delete that row."
                )
            recording.unit, recording.origin = unit, self._options.origin or "top-left"
            recording.notes += self._notes + self._rows.notes()
        return list(self._recordings.values())

    def _as_numbers(self, table: pl.DataFrame) -> pl.DataFrame:
        text = {
            role: table[role].alias(self._header.columns[role].name)
            for role in ("time", "x", "y")
            if table[role].dtype == pl.String
        }
        converted = {}
        if "time" in text:
            undecided = not (self._stamps or self._recordings or self._waiting)
            if undecided and re.search(r"\d:\d\d", text["time"].str.strip_chars().head(64).str.join()[0]):
                self._stamps = StampReader(self._notes)
            if self._stamps:
                converted["time"] = self._stamps.read(without_lost(text.pop("time")), table["line"])
        converted.update(zip(text, self._numbers.read(list(text.values()), table["line"]), strict=True))
        return table.with_columns(**converted) if converted else table

    def _by_viewer(self, table: pl.DataFrame) -> list[tuple[str, pl.DataFrame]]:
        if "viewer" not in table.columns:
            return [("", table)]
        names = table["viewer"].fill_null("").alias(self._header.columns["viewer"].name)
        tidy = {name: _tidy(name) for name in names.unique().head(2 * MAX_VIEWERS)}
        known = set(self._recordings).union((name for name, *_ in self._waiting), tidy.values())
        if len(known) > MAX_VIEWERS or len(tidy) == 2 * MAX_VIEWERS:
            raise SourceError(
                f"column {names.name!r} names over {MAX_VIEWERS:,} viewers, which is the limit; "
                "check --viewer-column or split the file."
            )
        if any(name != tidied for name, tidied in tidy.items()):
            names = names.replace(tidy)
        if "" in known and len(known) > 1:
            unnamed = names == ""
            problem = "but some rows name a viewer and some do not; fill in every row"
            refuse_first(unnamed if unnamed.any() else ~unnamed, names, table["line"], problem)
        groups = table.with_columns(viewer=names).partition_by("viewer", as_dict=True)
        return [(str(name), rows) for (name,), rows in groups.items()]

    def _store(self) -> None:
        if self._time_unit is None:
            longest = max(self._waiting, key=lambda entry: len(entry[1]))[0]
            t = np.concatenate([t for viewer, t, *_ in self._waiting if viewer == longest])
            stated = "s" if self._stamps else self._options.time_unit
            self._time_unit = units.time_unit(self._header.columns["time"], stated, t, self._notes)
        for viewer, t, x, y, rows in self._waiting:
            if viewer not in self._recordings:
                kind = self._header.profile.format
                self._recordings[viewer] = self._kind(viewer, self._path, self._spool, format=kind)
            t = (
                self._stamps.past_midnight(viewer, t)
                if self._stamps
                else t / units.PER_SECOND[self._time_unit]
            )
            recording = self._recordings[viewer]
            recording.append(t, x, y)
            if isinstance(recording, LabelledRecording):
                recording.add_labels(rows)
        self._waiting.clear()
