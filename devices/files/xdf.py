"""LabRecorder's XDF files, understood as the same streams are when live."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from streamgaze.errors import NotARecordingError, SourceError
from streamgaze.recording import BLOCK_SAMPLES, Recording, Spool, TableOptions
from streamgaze.settings import LslSettings, Settings

from ..lsl.decoding import GazeDecoder, MarkerDecoder
from ..lsl.description import Description, is_gaze, is_markers
from ..lsl.layout import Layout, choose_layout, overlay
from .samples import both_eyes, finished
from .xdf_chunks import load_streams

FOREIGN_CLOCK_S = 86_400.0
Stream = dict[str, Any]


def read_xdf(
    path: Path, options: TableOptions, settings: Settings, spool: Spool, advance: Callable[[int], None]
) -> list[Recording]:
    """A recording per gaze stream, each with all the markers. A lone one has no name yet."""
    columns = (options.x_column, options.y_column) if options.x_column and options.y_column else None
    asked = LslSettings(columns, unit=options.unit, origin=options.origin, eyes=options.eyes)
    general = overlay(asked, settings.lsl)

    def wishes(*names: str) -> LslSettings:
        own = next((settings.viewers[name] for name in (*names, path.stem) if name in settings.viewers), None)
        return overlay(general, own.lsl if own else None)

    def wanted(stream: Description) -> bool:
        # A stream of another type counts once the user has named its channels.
        labels = {channel.label.lower() for channel in stream.channels}
        channels = wishes(stream.name).channels or ()
        named = channels and all(isinstance(name, str) and name.lower() in labels for name in channels)
        own = settings.viewers.get(stream.name)
        return _holds_markers(stream) or is_gaze(stream.name, stream.type) or bool(named or (own and own.lsl))

    tallies: Counter[str] = Counter()
    streams, others = load_streams(path, wanted, advance, tallies)
    markers = [m for about, stream in streams if _holds_markers(about) for m in _markers(about, stream)]
    markers.sort(key=lambda marker: marker[0])
    gaze = [(about, stream) for about, stream in streams if not _holds_markers(about)]
    if not gaze:
        held = [f"{s.name[:60]} ({s.type[:20]})" for s in [*others, *(about for about, _ in streams)][:20]]
        raise (SourceError if tallies.total() else NotARecordingError)(
            f"it has no gaze stream{', and is damaged' * bool(tallies.total())}. "
            f"Its streams are: {', '.join(held) or 'none'}. If one is gaze, name its channels with --lsl-channels X,Y."
        )
    recordings, problems = [], []
    namesakes = Counter(about.name for about, _ in gaze)
    for about, stream in gaze:
        hosted = f"{about.name}@{next(iter(stream['info'].get('hostname', ())), '')}"
        name = about.name if namesakes[about.name] == 1 else hosted
        recording = Recording(name if len(gaze) > 1 else "", path, spool, format="XDF")
        try:
            _fill(recording, choose_layout(about, wishes(hosted, about.name)), stream, tallies.copy())
        except SourceError as error:
            problems.append(f"stream {name!r}: {error}")
            continue
        recording.markers = list(markers)
        if markers and min(abs(t - recording.first_t) for t, _ in markers) > FOREIGN_CLOCK_S:
            recording.notes.append("The markers are on another clock than the gaze, so they do not line up.")
        recordings.append(recording)
    if not recordings:
        raise SourceError(problems[0])
    if len(recordings) == 1:
        recordings[0].name = ""
    recordings[0].notes += [f"Skipped {problem}" for problem in problems]
    return recordings


def _fill(recording: Recording, layout: Layout, stream: Stream, tallies: Counter[str]) -> None:
    device, rows, stamps = layout.device, stream["time_series"], stream["time_stamps"]
    recording.unit, recording.origin, recording.scene = device.unit, device.origin, device.scene
    recording.stated, recording.given = device.stated, device.given
    recording.eyes = both_eyes(layout.eyes) if len(layout.points) == 2 else "one gaze position"
    recording.notes += [f"Read as {device.description}.", *layout.remarks]
    decoder, shift = GazeDecoder(layout), 0.0
    with np.errstate(all="ignore"):
        if layout.stamp is not None:  # the quickest delivery ties the tracker's own clock to the markers'
            delays = stamps - rows[:, layout.stamp] / 1000
            delays = delays[np.isfinite(delays)]
            shift = float(np.quantile(delays, 0.01)) if len(delays) else 0.0
        for start in range(0, len(stamps), BLOCK_SAMPLES):
            t, x, y = decoder.push(rows[start : start + BLOCK_SAMPLES], stamps[start : start + BLOCK_SAMPLES])
            timed = np.isfinite(t + shift)
            recording.append(t[timed] + shift, x[timed], y[timed])
    tallies["Left out samples that were sent twice or have no time: {}."] = len(stamps) - recording.samples
    finished(recording, tallies, "check that the tracker was sending while it was recorded")


def _holds_markers(stream: Description) -> bool:
    return is_markers(stream.type) or not (stream.numeric or is_gaze(stream.name, stream.type))


def _markers(about: Description, stream: Stream) -> list[tuple[float, str]]:
    rows = stream["time_series"] if about.numeric else np.array(stream["time_series"], object)
    found = MarkerDecoder(about.rate_hz).push(rows, stream["time_stamps"])
    return [marker for marker in found if np.isfinite(marker[0])]
