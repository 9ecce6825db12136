"""The file replayer: recorded viewers as one audience on one timeline."""

import math
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from streamgaze.detect.clean import BACKWARD_JUMP_S
from streamgaze.detect.strays import without_strays
from streamgaze.errors import SettingsError
from streamgaze.inputs import Chunk, Health, Input, Join, Leave, Mark, Note, Playback, Silence
from streamgaze.kernels import Floats
from streamgaze.pipeline.admission import place
from streamgaze.playback_markers import playback_in
from streamgaze.record.format import is_recording
from streamgaze.record.reader import AsLive
from streamgaze.recording import Recording
from streamgaze.screen import Screen
from streamgaze.settings import Settings
from streamgaze.sources import Context, StoredSource

from .files.reading import read_paths
from .recorded_settings import adopt_drawn_areas, overruled
from .video_start import video_starts

LATE_START_S = 60.0
SILENCE_S = 0.5
# Samples are read in blocks of one to two times this. The sizes differ, so that viewers do not all read at once.
SMALLEST_BLOCK = 4096


def open_files(addresses: Sequence[str], context: Context) -> list[StoredSource]:
    paths = [Path(address.removeprefix("file://")) for address in addresses]
    if context.as_live:
        if len(paths) > 1 or not is_recording(paths[0]):
            raise SettingsError("--as-live takes one recording made by `streamgaze run`.")
        return [AsLive(paths[0])]
    recordings, skipped = read_paths(
        paths, context.settings.table, context.progress, settings=context.settings
    )
    notes = [*skipped, *adopt_drawn_areas(recordings, context), *overruled(recordings, context)]
    return [FileReplay(recordings, notes, context)]


class FileReplay(StoredSource):
    def __init__(self, recordings: Sequence[Recording], notes: Sequence[str], context: Context) -> None:
        self._notes = [Note(text) for text in notes]
        self.recordings, self._settings = recordings, context.settings
        self._origins = list(zip(recordings, video_starts(recordings, context), strict=True))
        self.seek(-math.inf)
        self.start = self.next_time()
        self.end = max(track.next_time + track.recording.duration_s for track in self._tracks)
        edges = context.stimulus.edges
        driven = any(type(item) is Playback for item in self.opening())
        if context.stimulus.fps and not driven and self.start > (edges[-1] if edges else LATE_START_S):
            self._notes.append(
                Note(
                    f"The first sample comes {self.start:,.0f} s after the video's start: check --video-start, "
                    "which is on the files' own clock."
                )
            )

    def seek(self, time: float) -> None:
        self._tracks = [
            _Track(recording, self._settings, origin, time, SMALLEST_BLOCK + 41 * number % SMALLEST_BLOCK)
            for number, (recording, origin) in enumerate(self._origins)
        ]
        # The markers that a session's viewers share go out once. They are held with their time, the last first.
        sessions = {
            id(r.session.shared): (r.session.shared, origin) for r, origin in self._origins if r.session
        }
        marks = [(m.t - origin, m) for shared, origin in sessions.values() for m in shared if type(m) is Mark]
        self._shared = sorted((due for due in marks if due[0] >= time), key=lambda due: due[0])[::-1]

    def opening(self) -> list[Input]:
        joins = [item for track in self._tracks for item in track.opening]
        return [*self._notes, *joins, *(item for track in self._tracks for item in track.playback())]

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

    def __init__(
        self, recording: Recording, settings: Settings, origin: float, start: float, block: int
    ) -> None:
        screen, on_stimulus, remarks = place(recording.name, recording.path.name, recording.device, settings)
        self.recording = recording
        self._name, self._origin = recording.name, origin
        self._markers = sorted((m for m in recording.markers if m[0] - origin >= start), key=lambda m: m[0])[
            ::-1
        ]
        skipped = min(recording.samples_before(start + origin), recording.samples - 1)
        self._blocks = without_strays(recording.pixel_blocks(screen, skipped, block))
        self._upcoming = next(self._blocks, None)
        self._shift = -origin
        self._last_t = self._last_due = math.nan
        self._stamp_read = math.inf
        self._load()
        notes = [*recording.notes, *(_implausible(recording, screen) if start == -math.inf else [])]
        while self.next_time < start:
            self.read_until(start, [])
        join = Join(self._name, screen, origin, on_stimulus=on_stimulus)
        if session := recording.session:
            join.live, join.quiet_until = True, self.next_time - SILENCE_S
            if session.since is not None:
                join.since = session.since + session.origin - origin
        self.opening: list[Input] = [join, *remarks, *(Note(text, self._name) for text in notes)]
        if recording.missing:
            self.opening.append(Health(self._name, None, None, recording.missing))
        if self.next_time == math.inf:
            self.opening.append(Leave(self._name))

    def playback(self) -> list[Input]:
        """The viewer's whole timeline, which goes first so that no sample can overtake it."""
        name, origin = self._name, self._origin
        if session := self.recording.session:
            return [msgspec.structs.replace(p, viewer=name, origin=origin) for p in session.playback()]
        markers = sorted(self.recording.markers, key=lambda marker: marker[0])
        asked = [item for t, text in markers for item in playback_in(text, t, origin, name)]
        return [item for item in asked if getattr(item, "viewer", name) == name]

    def read_until(self, time: float, inputs: list[Input]) -> None:
        start, stop = self._at, int(self._due.searchsorted(time, "right"))
        inputs.append(Chunk(self._name, self._t[start:stop], self._x[start:stop], self._y[start:stop]))
        last_t, last_due = self._t[stop - 1], self._due[stop - 1]
        before_t, self._stamp_read = self._t[stop - 2] if stop > 1 else self._stamp_read, last_t
        if stop < len(self._t):
            self._at, self.next_time = stop, float(self._due[stop])
        else:
            self._load()
        while self._markers and (self._markers[-1][0] <= last_t or self.next_time == math.inf):
            inputs.append(Mark(*self._markers.pop(), self._name))
        if self.next_time == math.inf:
            inputs.append(Leave(self._name, self.recording.replaced))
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


def _implausible(recording: Recording, screen: Screen) -> list[str]:
    _, x, y = next(recording.pixel_blocks(screen))
    seen = np.count_nonzero(~np.isnan(x))
    inside = np.count_nonzero((x >= 0) & (x < screen.width_px) & (y >= 0) & (y < screen.height_px))
    if inside >= seen / 2:
        return []
    return [
        f"{1 - inside / seen:.0%} of its first positions are off the screen: check --screen, --unit and --origin."
    ]
