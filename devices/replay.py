"""The file replayer: recorded viewers as one audience on one timeline."""

import math
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from streamgaze.detect.clean import BACKWARD_JUMP_S
from streamgaze.errors import SettingsError
from streamgaze.inputs import Chunk, Input, Join, Leave, Mark, Note, Silence
from streamgaze.kernels import Floats
from streamgaze.recording import Recording
from streamgaze.screen import Screen
from streamgaze.sources import Context, StoredSource

from .files.reading import read_paths

COMMON_START_S = 0.1
LATE_START_S = 60.0
SILENCE_S = 0.5


def open_files(addresses: Sequence[str], context: Context) -> list[StoredSource]:
    paths = [Path(address.removeprefix("file://")) for address in addresses]
    recordings, skipped = read_paths(paths, context.settings.table, context.progress)
    return [FileReplay(recordings, skipped, context)]


class FileReplay(StoredSource):
    def __init__(self, recordings: Sequence[Recording], notes: Sequence[str], context: Context) -> None:
        self._notes = [Note(text) for text in notes]
        self._tracks = [
            _Track(recording, _screen_of(recording, context), origin)
            for recording, origin in zip(recordings, _video_starts(recordings, context), strict=True)
        ]
        self.start = self.next_time()
        self.end = max(track.next_time + track.recording.duration_s for track in self._tracks)
        edges = context.stimulus.edges
        if context.stimulus.fps and self.start > (edges[-1] if edges else LATE_START_S):
            self._notes.append(
                Note(
                    f"The first sample comes {self.start:,.0f} s after the video's start: check --video-start, "
                    "which is on the files' own clock."
                )
            )

    def opening(self) -> list[Input]:
        return [*self._notes, *(item for track in self._tracks for item in track.opening)]

    def next_time(self) -> float:
        return min(track.next_time for track in self._tracks)

    def read_until(self, time: float) -> list[Input]:
        inputs: list[Input] = []
        for track in self._tracks:
            while track.next_time <= time and track.next_time != math.inf:
                track.read_until(time, inputs)
        return inputs


class _Track:
    """A cursor in one recording. Samples go out in file order, each when it is due."""

    next_time: float
    _t: Floats
    _x: Floats
    _y: Floats
    _due: Floats
    _at: int

    def __init__(self, recording: Recording, screen: Screen, origin: float) -> None:
        self.recording = recording
        self._name, self._origin = recording.name, origin
        self._markers = sorted(recording.markers, key=lambda marker: marker[0])[::-1]
        self._blocks = recording.pixel_blocks(screen)
        self._upcoming = next(self._blocks, None)
        self._shift = -origin
        self._last_t = self._last_due = math.nan
        self._load()
        notes = [*recording.notes, *_implausible(self._x, self._y, screen)]
        self.opening: list[Input] = [Join(self._name, screen, origin), *(Note(n, self._name) for n in notes)]

    def read_until(self, time: float, inputs: list[Input]) -> None:
        start, stop = self._at, int(self._due.searchsorted(time, "right"))
        inputs.append(Chunk(self._name, self._t[start:stop], self._x[start:stop], self._y[start:stop]))
        last_t, last_due = self._t[stop - 1], self._due[stop - 1]
        before_t = self._t[stop - 2] if stop > 1 else math.inf
        if stop < len(self._t):
            self._at, self.next_time = stop, float(self._due[stop])
        else:
            self._load()
        while self._markers and (self._markers[-1][0] <= last_t or self.next_time == math.inf):
            inputs.append(Mark(*self._markers.pop(), self._name))
        if self.next_time == math.inf:
            inputs.append(Leave(self._name))
        elif self.next_time - last_due > SILENCE_S and 0 <= last_t - before_t < SILENCE_S / 10:
            inputs.append(Silence(self._name, float(self.next_time - last_due)))

    def _load(self) -> None:
        if self._upcoming is None:
            self.next_time = math.inf
            return
        (self._t, self._x, self._y), self._upcoming = self._upcoming, next(self._blocks, None)
        self._due = self._due_times(self._t)
        self._at, self.next_time = 0, float(self._due[0])

    def _due_times(self, t: Floats) -> Floats:
        """Session times that never go back: one stray stamp holds up nothing, nor does a clock's reset."""
        before = t[0] if math.isnan(self._last_t) else self._last_t
        after = t[-1] if self._upcoming is None else self._upcoming[0][0]
        if t[0] < before or after < t[-1] or (t[1:] < t[:-1]).any():
            t = np.median([np.append(before, t[:-1]), t, np.append(t[1:], after)], axis=0)
            steps = np.diff(t, prepend=before)
            shifts = self._shift - np.cumsum(np.where(steps < -BACKWARD_JUMP_S, steps, 0))
            due, self._shift = np.maximum.accumulate(t + shifts), float(shifts[-1])
        else:
            due = t + self._shift
        if due[0] < self._last_due:
            due = np.maximum(due, self._last_due)
        self._last_t, self._last_due = float(t[-1]), float(due[-1])
        return due


def _screen_of(recording: Recording, context: Context) -> Screen:
    stated = msgspec.structs.asdict(recording.screen) if recording.screen else {}
    if recording.screen_px:
        stated["width_px"], stated["height_px"] = recording.screen_px
    return context.settings.screen.complete(recording.path.name, **stated)


def _video_starts(recordings: Sequence[Recording], context: Context) -> list[float]:
    """When the video started, on each recording's own clock."""
    chosen = context.settings.frames.video_start
    firsts = [recording.first_t for recording in recordings]
    if isinstance(chosen, float | int):
        if not any(recording.first_t + recording.duration_s >= chosen for recording in recordings):
            raise SettingsError(
                f"--video-start {chosen:g} is after the last sample: give it in seconds on the files' own clock, "
                f"which starts at {min(firsts):g}."
            )
        return [float(chosen)] * len(recordings)
    if chosen == "first-sample":
        return firsts
    if chosen is not None:
        return [_marker_time(recording, chosen.removeprefix("marker:")) for recording in recordings]
    apart = max(firsts) - min(firsts)
    if apart <= COMMON_START_S:
        return [min(firsts)] * len(recordings)
    if context.stimulus.fps:
        raise SettingsError(
            f"The files start up to {apart:.3g} s apart, so say when the video began: --video-start SECONDS if "
            "they share a clock, first-sample if each starts with the video, or marker:TEXT."
        )
    return firsts


def _marker_time(recording: Recording, text: str) -> float:
    for t, marker in recording.markers:
        if marker.strip() == text.strip():
            return t
    known = ", ".join(repr(marker) for marker in list(dict.fromkeys(m for _, m in recording.markers))[:8])
    raise SettingsError(
        f"{recording.path.name} has no marker {text!r} to start the video at: "
        + (f"its markers include {known}." if known else "give --video-start in seconds or as first-sample.")
    )


def _implausible(x: Floats, y: Floats, screen: Screen) -> list[str]:
    seen = np.count_nonzero(~np.isnan(x))
    inside = np.count_nonzero((x >= 0) & (x < screen.width_px) & (y >= 0) & (y < screen.height_px))
    if inside >= seen / 2:
        return []
    return [
        f"{1 - inside / seen:.0%} of its first positions are off the screen: check --screen, --unit and --origin."
    ]
