"""`inspect`: what a file holds, and how it was understood."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from streamgaze.cli.terminal import printable, progress_bar
from streamgaze.devices.files.reading import read_paths
from streamgaze.errors import SettingsError
from streamgaze.pipeline.admission import geometry_of, pixel_screen
from streamgaze.recording import Recording
from streamgaze.settings import Settings

NAMED_MARKERS = 5
_GEOMETRY_WORDS = {
    ("width_px", "height_px"): "{:g}x{:g} px",
    ("width_cm", "height_cm"): "{:g}x{:g} cm",
    ("distance_cm",): "{:g} cm away",
}


def inspect_path(path: Path, settings: Settings, as_json: bool) -> None:
    with progress_bar("Reading") as progress:
        recordings, skipped = read_paths([path], settings.table, progress, settings=settings)
    formats = ", ".join(dict.fromkeys(recording.format for recording in recordings))
    viewers = [_describe(recording, settings) for recording in recordings]
    if as_json:
        described = msgspec.json.encode({"format": formats, "viewers": viewers, "notes": skipped})
        sys.stdout.buffer.write(msgspec.json.format(described) + b"\n")  # JSON is UTF-8 in any locale
        return
    print(printable(f"{path}: {formats}, {len(viewers)} viewer{'s' * (len(viewers) != 1)}"))
    for line in [*(line for viewer in viewers for line in _in_words(viewer)), *skipped]:
        print(printable(line))


def _describe(recording: Recording, settings: Settings) -> dict[str, Any]:
    device, first, unit, origin = recording.device, recording.first_valid, recording.unit, recording.origin
    with suppress(SettingsError):  # no screen is known, so the file's own unit stays
        if first and (screen := pixel_screen(recording.name, device, settings, "")):
            x, y = device.to_pixels(*first, screen)
            first, unit, origin = (float(x), float(y)), "px", "top-left"
    shared = recording.session.marks() if recording.session else []
    texts = [text for _, text in recording.markers + shared]
    geometry = msgspec.structs.asdict(geometry_of(recording.name, device, settings))
    return {
        "name": recording.name,
        "samples": recording.samples,
        "lost": recording.lost,
        "missing": recording.missing,
        "rate_hz": recording.rate_hz,
        "duration_s": recording.duration_s,
        "first_t": recording.first_t,
        "first_valid": first,
        "unit": unit,
        "origin": origin,
        "eyes": recording.eyes or None,
        "scene_camera": recording.scene,
        "geometry": {name: value for name, value in geometry.items() if value is not None},
        "markers": len(texts),
        "first_markers": list(dict.fromkeys(texts))[:NAMED_MARKERS],
        "notes": recording.notes,
    }


def _in_words(viewer: dict[str, Any]) -> list[str]:
    first = "({:g}, {:g})".format(*viewer["first_valid"]) if viewer["first_valid"] else "none"
    known = viewer["geometry"]
    geometry = [
        words.format(*map(known.get, names))
        for names, words in _GEOMETRY_WORDS.items()
        if known.keys() >= {*names}
    ]
    markers = ", ".join(repr(text[:40]) for text in viewer["first_markers"])
    return [
        "",
        viewer["name"],
        "  {samples:,} samples at {rate_hz:.4g} Hz over {duration_s:,.3f} s, from {first_t:.3f} s".format(
            **viewer
        ),
        f"  {viewer['lost']:,} lost ({viewer['lost'] / viewer['samples']:.1%})",
        f"  eyes: {viewer['eyes'] or 'one position per sample'}",
        f"  positions in {viewer['unit']} from the {viewer['origin']}; first valid {first}",
        f"  {'scene camera' if viewer['scene_camera'] else 'screen'}: {', '.join(geometry) or 'not stated'}",
        f"  markers: {viewer['markers']:,}" + (markers and f", such as {markers}"),
        *(f"  note: {note}" for note in viewer["notes"]),
    ]
