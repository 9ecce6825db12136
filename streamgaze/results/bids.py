"""Write viewers as a BIDS eye-tracking data set, one subject each."""

import csv
import gzip
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from streamgaze import __version__
from streamgaze.errors import OutputError
from streamgaze.recording import Recording
from streamgaze.results.folder import distinct_names
from streamgaze.results.samples import markers_of
from streamgaze.results.tables import FORMULA_START
from streamgaze.screen import Screen

BIDS_VERSION = "1.11.0"
MAX_LABEL = 40
_README = "Gaze exported by streamgaze. participants.tsv gives each subject's name in the source.\n"


def write_bids(
    folder: Path,
    viewers: Sequence[tuple[Recording, Screen | None]],
    task: str,
    progress: Callable[[float], None] | None = None,
) -> None:
    """Fill an empty folder. BIDS requires the geometry, so without a screen the recording must give it all."""
    screens = [screen or r.stated.under(r.given).complete(r.name, r.scene) for r, screen in viewers]
    recordings = [recording for recording, _ in viewers]
    if timeless := [recording.name for recording in recordings if not recording.rate_hz]:
        raise OutputError(f"BIDS needs a sampling rate, and {timeless[0]} has none: export it as a table.")
    subjects, task_label = _subjects([recording.name for recording in recordings]), _label(task) or "gaze"
    total, done = sum(recording.samples for recording in recordings), 0
    for subject, recording, screen in zip(subjects, recordings, screens, strict=True):
        (place := folder / subject / "beh").mkdir(parents=True)
        run = f"{place / subject}_task-{task_label}"
        eye = f"{run}_recording-eye1"
        for count in _write_samples(Path(f"{eye}_physio.tsv.gz"), recording, screen):
            done += count
            if progress:
                progress(done / total)
        _write_json(Path(f"{eye}_physio.json"), {"TaskName": task, **_physio_sidecar(recording, screen)})
        _write_markers(eye, recording)
        if not recording.scene:
            # The screen belongs in the sidecar of the task's events, even where there are none.
            Path(f"{run}_events.tsv").write_bytes(b"onset\tduration\n")
            _write_json(
                Path(f"{run}_events.json"), {"TaskName": task, "StimulusPresentation": _shown(screen)}
            )
    _write_overview(folder, task, subjects, recordings)


def _label(text: str) -> str:
    return re.sub("[^A-Za-z0-9]", "", unicodedata.normalize("NFKD", text))[:MAX_LABEL]


def _subjects(names: Sequence[str]) -> list[str]:
    labels = (_label(re.sub("^sub-([^_]+).*", r"\1", name)) or f"{n:02}" for n, name in enumerate(names, 1))
    return [f"sub-{label}" for label in distinct_names(labels, "n")]


def _write_samples(path: Path, recording: Recording, screen: Screen) -> Iterator[int]:
    with gzip.GzipFile(path, "wb", compresslevel=1, mtime=0) as file:
        for t, x, y in recording.pixel_blocks(screen):
            table = pl.DataFrame({"t": t, "x": x, "y": y}, nan_to_null=True)
            file.write(table.write_csv(separator="\t", include_header=False, null_value="n/a").encode())
            yield len(t)


def _physio_sidecar(recording: Recording, screen: Screen) -> dict[str, Any]:
    eye = re.fullmatch("(?:left and right, only )?(left|right)(?: used)?", recording.eyes)
    picture = "the head-worn camera's picture" if recording.scene else "the screen"
    sidecar = {
        "PhysioType": "eyetrack",
        "SamplingFrequency": round(recording.rate_hz, 3) or recording.rate_hz,
        "StartTime": recording.first_t - recording.session.origin if recording.session else 0.0,
        "Columns": ["timestamp", "x_coordinate", "y_coordinate"],
        "RecordedEye": eye[1] if eye else "cyclopean",
        "SampleCoordinateSystem": "custom" if recording.scene else "gaze-on-screen",
        "timestamp": {"Description": "Time on the source's clock. Steps may be uneven.", "Units": "s"},
        "x_coordinate": {"Description": f"Gaze from the left edge of {picture}.", "Units": "pixel"},
        "y_coordinate": {"Description": f"Gaze from the top edge of {picture}.", "Units": "pixel"},
    }
    return sidecar | ({"SceneCamera": _as_floats(screen)} if recording.scene else {})


def _as_floats(screen: Screen) -> dict[str, float]:
    return {name: float(value) for name, value in msgspec.structs.asdict(screen).items()}


def _shown(screen: Screen) -> dict[str, Any]:
    width_px, height_px, *centimetres = _as_floats(screen).values()
    width, height, distance = (round(cm / 100, 12) for cm in centimetres)
    return {
        "ScreenDistance": distance,
        "ScreenOrigin": ["top", "left"],
        "ScreenResolution": [int(px) if px.is_integer() else px for px in (width_px, height_px)],
        "ScreenSize": [width, height],
    }


def _write_markers(stem: str, recording: Recording) -> None:
    markers = markers_of(recording)
    if not markers:
        return
    with gzip.open(
        f"{stem}_physioevents.tsv.gz", "wt", encoding="utf-8", errors="replace", newline=""
    ) as file:
        rows = ((float(t), 0, text or "n/a") for t, text in markers)
        csv.writer(file, delimiter="\t", lineterminator="\n").writerows(rows)
    sidecar = {
        "Columns": ["onset", "duration", "message"],
        "OnsetSource": "timestamp",
        "Description": "Markers.",
    }
    _write_json(Path(f"{stem}_physioevents.json"), sidecar)


def _write_overview(folder: Path, task: str, subjects: list[str], recordings: list[Recording]) -> None:
    made_by = [{"Name": "streamgaze", "Version": __version__}]
    about = {"Name": task, "BIDSVersion": BIDS_VERSION, "DatasetType": "raw", "GeneratedBy": made_by}
    _write_json(folder / "dataset_description.json", about)
    (folder / "README").write_text(_README, "utf-8")
    _write_json(folder / "participants.json", {"viewer": {"Description": "The viewer's name in the source."}})
    names = pl.Series([" ".join(recording.name.split()) or "n/a" for recording in recordings])
    names = names.str.replace(FORMULA_START, "'$1")
    pl.DataFrame({"participant_id": subjects, "viewer": names}).write_csv(
        folder / "participants.tsv", separator="\t"
    )


def _write_json(path: Path, content: dict[str, Any]) -> None:
    path.write_bytes(msgspec.json.format(msgspec.json.encode(content)) + b"\n")
