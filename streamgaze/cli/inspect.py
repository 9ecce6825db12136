"""`inspect`: what a file holds, and how it was understood."""

from pathlib import Path
from typing import Any

import msgspec

from streamgaze.cli.terminal import printable, progress_bar
from streamgaze.devices.files.reading import read_paths
from streamgaze.recording import Recording
from streamgaze.settings import Settings


def inspect_path(path: Path, settings: Settings, as_json: bool) -> None:
    with progress_bar("Reading") as progress:
        recordings, skipped = read_paths([path], settings.table, progress)
    formats = ", ".join(dict.fromkeys(recording.format for recording in recordings))
    viewers = [_describe(recording) for recording in recordings]
    if as_json:
        described = msgspec.json.encode({"format": formats, "viewers": viewers, "notes": skipped})
        print(msgspec.json.format(described).decode())
        return
    print(printable(f"{path}: {formats}, {len(viewers)} viewer{'s' * (len(viewers) != 1)}"))
    for line in [*(line for viewer in viewers for line in _in_words(viewer)), *skipped]:
        print(printable(line))


def _describe(recording: Recording) -> dict[str, Any]:
    return {
        "name": recording.name,
        "samples": recording.samples,
        "lost": recording.lost,
        "missing": recording.missing,
        "rate_hz": recording.rate_hz,
        "duration_s": recording.duration_s,
        "first_t": recording.first_t,
        "first_valid": recording.first_valid,
        "unit": recording.unit,
        "origin": recording.origin,
        "notes": recording.notes,
    }


def _in_words(viewer: dict[str, Any]) -> list[str]:
    first = "({:g}, {:g})".format(*viewer["first_valid"]) if viewer["first_valid"] else "none"
    return [
        "",
        viewer["name"],
        "  {samples:,} samples at {rate_hz:.4g} Hz over {duration_s:,.3f} s, from {first_t:.3f} s".format(
            **viewer
        ),
        f"  {viewer['lost']:,} lost ({viewer['lost'] / viewer['samples']:.1%})",
        f"  positions in {viewer['unit']} from the {viewer['origin']}; first valid {first}",
        *(f"  note: {note}" for note in viewer["notes"]),
    ]
