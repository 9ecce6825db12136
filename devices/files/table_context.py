"""What a vendor says outside the rows: the geometry above the header, and events in a file beside it."""

import re
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from streamgaze.screen import ScreenSettings

from .columns import name_key, split_cells

# The fields that a statement fills, and what its numbers are divided by.
_STATEMENTS = {
    "calibrationarea(px)?|(recording|screen)resolution": (("width_px", "height_px"), 1),
    "stimulusdimensionmm": (("width_cm", "height_cm"), 10),
    "headdistancemm": (("distance_cm",), 10),
}


def stated_geometry(title: Sequence[str], separator: str, viewer: str, scene: bool) -> ScreenSettings:
    """From lines like `Head Distance [mm]: 700`, or a table with a row per participant."""
    rows = [split_cells(line, separator) for line in title]
    statements = [(name, value) for name, _, value in (" ".join(row).partition(":") for row in rows)]
    for number, names in enumerate(rows):
        if len(names) > 2 and name_key(names[0]) == "participant":
            below = [row for row in rows[number + 1 :] if len(row) > 2]
            for row in [row for row in below if row[0] == viewer] or below:
                statements += zip(names, row, strict=False)
            break
    geometry: dict[str, float] = {}
    for pattern, (fields, scale) in _STATEMENTS.items():
        values = {_numbers(value) for name, value in statements if re.fullmatch(pattern, name_key(name))}
        values = {numbers for numbers in values if len(numbers) == len(fields) and all(numbers)}
        # For a scene camera, SMI repeats the pixels as millimetres.
        if len(values) == 1 and not (scene and scale > 1):
            geometry |= {field: number / scale for field, number in zip(fields, values.pop(), strict=True)}
    return ScreenSettings(**geometry)  # type: ignore[arg-type]


def _numbers(text: str) -> tuple[float, ...]:
    return tuple(float(number.replace(",", ".")) for number in re.findall(r"\d{1,6}(?:[.,]\d+)?", text))


def cloud_events(path: Path, recording_id: str, notes: list[str]) -> list[tuple[float, str]]:
    """One recording's markers in Pupil Cloud's events file, if there is one."""
    if not path.is_file():
        return []
    try:
        events = pl.read_csv(path.read_bytes(), infer_schema=False, encoding="utf8-lossy")
        if recording_id and "recording id" in events.columns:
            events = events.filter(pl.col("recording id") == recording_id)
        return events.select(pl.col("timestamp [ns]").cast(pl.Float64) / 1e9, "name").drop_nulls().rows()
    except pl.exceptions.PolarsError:
        notes.append(f"Took no markers from {path.name}, which is not as Pupil Cloud writes it.")
        return []
