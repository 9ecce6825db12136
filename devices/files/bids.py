"""One run of BIDS eye tracking: a physio file for each eye, with its events."""

import csv
import io
import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from streamgaze.device import Floats
from streamgaze.errors import NotARecordingError, SourceError
from streamgaze.recording import Recording, Spool, TableOptions, typical_step

from ..eyes import EyeFusion
from .bids_files import applicable, run_name
from .bids_sidecars import Physio, PhysioEvents, describe_space, described
from .samples import both_eyes, finished, numbers_in, one_eye_only, with_half_milliseconds, without_codes
from .text import text_blocks

_PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "µs": 1e6, "μs": 1e6, "ns": 1e9}
_LOST = ("n/a", "N/A", "NA", "nan", ".")
_UNREADABLE = "Left out lines that are cut off or unreadable: {}."


def read_bids(
    files: Sequence[Path], options: TableOptions, spool: Spool, advance: Callable[[int], None]
) -> list[Recording]:
    """The files are those of one run, and give one viewer."""
    sidecars = {file: described(file, "physio", Physio) for file in files}
    if not any(physio.Columns for physio in sidecars.values()):
        raise SourceError("no _physio.json beside or above it lists its Columns; keep the data set together.")
    eyes = {
        f: physio for f, physio in sidecars.items() if {"x_coordinate", "y_coordinate"} <= {*physio.Columns}
    }
    if not eyes:
        raise NotARecordingError(
            "it is a BIDS recording without x_coordinate and y_coordinate, so not of gaze."
        )
    by_eye = {physio.RecordedEye.lower(): file for file, physio in reversed(eyes.items())}
    if {"left", "right"} <= by_eye.keys() and (options.eyes or "cyclopean" not in by_eye):
        used = [by_eye["left"], by_eye["right"]]
    else:
        used = [by_eye.get(options.eyes or "cyclopean") or by_eye.get("cyclopean") or next(iter(eyes))]
    parts = [
        _read_eye(file, eyes[file], options, spool if len(used) == 1 else Spool(), advance) for file in used
    ]
    recording = parts[0] if len(parts) == 1 else _fused(parts[0], parts[1], options, spool)
    if len(parts) == 1:
        recording.notes += one_eye_only(recording.eyes, options.eyes)
    recording.notes += [f"Did not use {file.name}." for file in files if file not in used]
    recording.markers += _task_events(used[0], parts[0].first_t - eyes[used[0]].StartTime)
    recording.markers.sort(key=lambda marker: marker[0])
    return [recording]


def _read_eye(
    path: Path, physio: Physio, options: TableOptions, spool: Spool, advance: Callable[[int], None]
) -> Recording:
    recording = Recording(run_name(path), path, spool, format="BIDS")
    recording.eyes = physio.RecordedEye.lower() or "one eye"
    describe_space(recording, physio, options)
    columns, rate_hz = physio.Columns, physio.SamplingFrequency
    if "timestamp" not in columns:
        raise SourceError("its Columns have no timestamp, which BIDS requires of gaze; correct the sidecar.")
    wanted = [columns.index(name) for name in ("timestamp", "x_coordinate", "y_coordinate")]
    per_second, last = _PER_SECOND.get(options.time_unit or physio.timestamp.units), math.nan
    tallies: Counter[str] = Counter()
    for block in text_blocks(path, advance):
        # Without its line end, only a further field shows that the last position is whole.
        (t, x, y), unreadable = numbers_in(block, wanted, _LOST, max(wanted) + 1 + (block[-1:] != b"\n"))
        tallies[_UNREADABLE] += unreadable
        if not len(t):
            continue
        per_second = per_second or _unit_by_rate(t, rate_hz, recording.notes)
        restored = with_half_milliseconds(t, last, 0.5) if (rate_hz, per_second) == (2000, 1e3) else t
        recording.append(restored / per_second, without_codes(x), without_codes(y))
        last = t[-1]
    finished(recording, tallies, "fetch the file's content again")
    if rate_hz and not 0.5 < recording.rate_hz / rate_hz < 2:
        recording.notes.append(
            f"Its stamps give {recording.rate_hz:.4g} Hz, but its sidecar says {rate_hz:g} Hz; check --time-unit."
        )
    recording.markers = _messages(recording, per_second or 1.0)
    return recording


def _unit_by_rate(t: Floats, rate_hz: float | None, notes: list[str]) -> float:
    in_a_second = typical_step(t[:4096]) * (rate_hz or 0)
    for unit, per_second in _PER_SECOND.items():
        if 0.4 < in_a_second / per_second < 2.5:
            notes.append(f"Took the timestamps as {unit}, which fits the SamplingFrequency.")
            return per_second
    raise SourceError("its sidecar does not settle the unit of timestamp; pass --time-unit s, ms, us or ns.")


def _fused(left: Recording, right: Recording, options: TableOptions, spool: Spool) -> Recording:
    if left.unit != right.unit:
        raise SourceError("its eyes' positions are in different units; name one eye's file.")
    both = Recording(left.name, left.path, spool, format=left.format, unit=left.unit, origin=left.origin)
    both.scene, both.stated, both.given = left.scene, left.stated, left.given
    both.eyes, both.notes = both_eyes(options.eyes), list(dict.fromkeys(left.notes + right.notes))
    both.markers = list((Counter(left.markers) | Counter(right.markers)).elements())
    fusion = EyeFusion(options.eyes or "average", left.rate_hz)
    for t, *eyes in _paired(left, right):
        both.append(t, *fusion.push(*eyes))
    return both


def _paired(left: Recording, right: Recording) -> Iterator[Sequence[Floats]]:
    """Stamps with the left and the right eye's x and y, which are NaN where an eye has no row."""
    done = 0
    for (t, *one), (other_t, *other) in zip(left.blocks(), right.blocks(), strict=False):
        if not np.array_equal(t, other_t):
            break
        done += len(t)
        yield t, *one, *other
    lefts, rights = (np.hstack([np.empty((3, 0)), *map(np.array, eye.blocks(done))]) for eye in (left, right))
    rows = np.vstack((lefts, np.full((2, lefts.shape[1]), np.nan)))
    if rows.size:  # a right sample belongs to the left one that is within half a step
        order, reach = np.argsort(rows[0], kind="stable"), 0.5 / (left.rate_hz or math.inf)
        near = order[np.searchsorted(rows[0, order], rights[0] - reach).clip(max=len(order) - 1)]
        matched = np.abs(rows[0, near] - rights[0]) <= reach
        rows[3:, near[matched]], rights = rights[1:, matched], rights[:, ~matched]
    if rights.size:
        rows = np.hstack((rows, np.insert(rights, [1, 1], np.nan, axis=0)))
        rows = rows[:, np.argsort(rows[0], kind="stable")]
    yield list(rows)


def _rows(path: Path, columns: Sequence[str] | None) -> Iterator[tuple[float, dict[str, str]]]:
    """Each row's onset, and its other cells that are filled."""
    text = b"".join(text_blocks(path, lambda _: None)).decode(errors="replace")
    # Trackers' messages hold stray quotes, which must not swallow the rows after them.
    try:
        rows = list(csv.DictReader(io.StringIO(text), columns, delimiter="\t", strict=True))
    except csv.Error:
        lines = [line.split("\t") for line in text.split("\n")]
        names = columns or lines.pop(0)
        rows = [dict(zip(names, line, strict=False)) for line in lines]
    for row in rows:
        cells = {name: cell for name, cell in row.items() if name and cell and cell != "n/a"}
        try:
            onset = float(cells.pop("onset", "nan"))
        except ValueError:
            continue
        if math.isfinite(onset):
            yield onset, cells


def _messages(recording: Recording, per_second: float) -> list[tuple[float, str]]:
    files = [file for end in ("tsv", "tsv.gz") for file in applicable(recording.path, f"physioevents.{end}")]
    if not files:
        return []
    about = described(recording.path, "physioevents", PhysioEvents)
    source = about.OnsetSource or about.ForeignIndexColumn
    if "onset" not in about.Columns or source not in ("timestamp", "n/a"):
        recording.notes.append(
            f"Did not use {files[-1].name}, whose sidecar ties no onset to the timestamps."
        )
        return []
    found = [
        (onset, cells["message"]) for onset, cells in _rows(files[-1], about.Columns) if "message" in cells
    ]
    if source == "timestamp":
        return [(onset / per_second, text) for onset, text in found]
    t, step = (
        recording.t,
        1 / (recording.rate_hz or math.inf),
    )  # onsets are row numbers, maybe beyond the ends
    rows = [int(min(max(onset, 0), len(t) - 1)) for onset, _ in found]
    return [
        (float(t[row] + (onset - row) * step), text) for row, (onset, text) in zip(rows, found, strict=True)
    ]


def _task_events(path: Path, zero: float) -> list[tuple[float, str]]:
    """`zero` is the stamp at which the run's main recording began."""
    markers = []
    for file in applicable(path, "events.tsv")[-1:]:
        for onset, cells in _rows(file, None):
            details = " ".join(f"{name}={cell}" for name, cell in cells.items() if name != "duration")
            markers.append((zero + onset, cells.get("trial_type") or details or "event"))
    return markers
