"""The file replayer: recorded viewers as one audience on one timeline."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from streamgaze.detect.clean import BACKWARD_JUMP_S
from streamgaze.errors import SettingsError
from streamgaze.inputs import Chunk, Input, Join, Leave, Mark, Note, Silence
from streamgaze.kernels import Floats
from streamgaze.pipeline.admission import place
from streamgaze.record.format import is_recording
from streamgaze.record.reader import AsLive
from streamgaze.recording import Recording
from streamgaze.screen import Screen
from streamgaze.settings import Settings
from streamgaze.sources import Context, StoredSource

from .files.reading import read_paths

COMMON_START_S = 0.1
LATE_START_S = 60.0
SILENCE_S = 0.5


def open_files(addresses: Sequence[str], context: Context) -> list[StoredSource]:
    paths = [Path(address.removeprefix("file://")) for address in addresses]
    if context.as_live:
        if len(paths) > 1 or not is_recording(paths[0]):
            raise SettingsError("--as-live takes one recording made by `streamgaze run`.")
        return [AsLive(paths[0])]
    recordings, skipped = read_paths(paths, context.settings.table, context.progress)
    return [FileReplay(recordings, skipped, context)]


class FileReplay(StoredSource):
    def __init__(self, recordings: Sequence[Recording], notes: Sequence[str], context: Context) -> None:
        self._notes = [Note(text) for text in notes]
        self._shared: list[tuple[float, Input]] = []  # with the time each is due, the last first
        self._tracks = [
            _Track(recording, context.settings, origin)
            for recording, origin in zip(recordings, _video_starts(recordings, context), strict=True)
        ]
        # What a session's viewers share goes out once.
        for track in {
            id(t.recording.session.shared): t for t in self._tracks[::-1] if t.recording.session
        }.values():
            self._shared += track.shared_inputs()
        self._shared.sort(key=lambda due: -due[0])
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
        while self._shared and (self._shared[-1][0] <= time or self.next_time() == math.inf):
            inputs.append(self._shared.pop()[1])
        return inputs


class _Track:
    """A cursor in one recording. Samples go out in file order, each when it is due."""

    next_time: float
    _t: Floats
    _x: Floats
    _y: Floats
    _due: Floats
    _at: int

    def __init__(self, recording: Recording, settings: Settings, origin: float) -> None:
        screen, on_stimulus, remarks = place(recording.name, recording.path.name, recording.device, settings)
        self.recording = recording
        self._name, self._origin = recording.name, origin
        self._markers = sorted(recording.markers, key=lambda marker: marker[0])[::-1]
        self._blocks = recording.pixel_blocks(screen)
        self._upcoming = next(self._blocks, None)
        self._shift = -origin
        self._last_t = self._last_due = math.nan
        self._load()
        notes = [*recording.notes, *_implausible(self._x, self._y, screen)]
        join = Join(self._name, screen, origin, on_stimulus=on_stimulus)
        if session := recording.session:
            join.live, join.quiet_until = True, self.next_time - SILENCE_S
            if session.since is not None:
                join.since = session.since + session.origin - origin
        self.opening: list[Input] = [join, *remarks, *(Note(text, self._name) for text in notes)]

    def shared_inputs(self) -> list[tuple[float, Input]]:
        shared = self.recording.session.shared if self.recording.session else []
        return [(item.t - self._origin, item) for item in shared if isinstance(item, Mark)]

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


def _video_starts(recordings: Sequence[Recording], context: Context) -> list[float]:
    """When the video started, on each recording's own clock."""
    chosen = context.settings.frames.video_start
    firsts = [recording.first_t for recording in recordings]
    if isinstance(chosen, float | int):
        starts = [chosen + (r.session.clock_offset_s if r.session else 0.0) for r in recordings]
        if not any(r.first_t + r.duration_s >= start for r, start in zip(recordings, starts, strict=True)):
            raise SettingsError(
                f"--video-start {chosen:g} is after the last sample: give it in seconds on the files' own clock, "
                f"which starts at {min(firsts):g}."
            )
        return starts
    if chosen == "first-sample":
        return firsts
    if chosen is not None:
        return [_marker_time(recording, chosen.removeprefix("marker:")) for recording in recordings]
    if len(sessions := [r.session for r in recordings if r.session]) == len(recordings):
        return [session.origin for session in sessions]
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
    shared = recording.session.shared if recording.session else []
    markers = sorted([*recording.markers, *((m.t, m.text) for m in shared if isinstance(m, Mark))])
    for t, marker in markers:
        if marker.strip() == text.strip():
            return t
    known = ", ".join(repr(marker) for marker in list(dict.fromkeys(m for _, m in markers))[:8])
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
