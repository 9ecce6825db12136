"""EyeLink's ASC text, as edf2asc writes it. Python sees the event lines, and polars the runs of samples."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from streamgaze.device import Floats
from streamgaze.errors import SourceError
from streamgaze.recording import Recording, Spool, TableOptions
from streamgaze.screen import ScreenSettings

from ..eyes import EyeFusion
from .samples import both_eyes, finished, numbers_in, one_eye_only, with_half_milliseconds, without_codes

_MESSAGE = re.compile(r"MSG\s+(\d{1,15}(?:[.,]\d+)?)\s+(?:([-+]?\d{1,5})\s+(?=\S))?(.*)")
_NUMBER = re.compile(r"-?\d{1,9}(?:\.\d+)?")
_FLAGS = re.compile(rb"[.A-Z]{3}|[.A-Z]{5}")
_CHATTER = re.compile(
    r"!CAL|!MODE|!CMD|!V (?:DRAW|IAREA|CLEAR)|(?:VALIDATE|DRIFTCORRECT|RECCFG|ELCLCFG|ELCL_\w+|THRESHOLDS|FRAMERATE"
    r"|PUPIL_DATA_TYPE|CAMERA_LENS_FOCAL_LENGTH|RETRACE_INTERVAL|(?:GAZE|DISPLAY)_COORDS)\b"
)
_EYES = {"L": ("left",), "R": ("right",), "LR": ("left", "right")}
_UNREADABLE = "Left out lines that begin like a sample but are cut off or unreadable: {}."
_OFFSETS = "Messages that begin with a number, which was taken off their time as Data Viewer does: {}."


def read_eyelink(path: Path, blocks: Iterator[bytes], options: TableOptions, spool: Spool) -> list[Recording]:
    reader = _Reader(Recording("", path, spool, format="EyeLink ASC"), options)
    for block in blocks:
        reader.add(block)
    return [reader.finish()]


class _Reader:
    def __init__(self, recording: Recording, options: TableOptions) -> None:
        self._recording, self._wanted = recording, options.eyes
        self._tallies: Counter[str] = Counter()
        self._runs: list[bytes] = []  # sample lines that share the layout below
        self._eyes: tuple[str, ...] = ()
        self._rate_hz, self._prescaler = 0.0, 1.0
        self._areas: dict[str, list[float]] = {}  # left, top, right and bottom, by the message that gave them
        self._fusion: EyeFusion | None = None
        self._last_ms = math.nan
        self._between_trials = False
        self._eyes_used: dict[str, None] = {}

    def add(self, block: bytes) -> None:
        data = np.frombuffer(block, np.uint8)
        starts = np.append(0, np.flatnonzero(data[:-1] == ord("\n")) + 1)
        others = np.flatnonzero((data[starts] < ord("0")) | (data[starts] > ord("9")))
        ends, done = np.append(starts[1:], len(block)), 0
        for start, end in zip(starts[others].tolist(), ends[others].tolist(), strict=True):
            self._hold(block[done:start])
            done = end
            if block.startswith((b"MSG", b"START", b"END", b"SAMPLES", b"EVENTS", b"PRESCALER"), start):
                self._take(block[start:end].decode(errors="replace").strip())
        self._hold(block[done:])
        self._store()

    def finish(self) -> Recording:
        self._recording.eyes = "; ".join(self._eyes_used)
        return finished(self._recording, self._tallies, "convert the EDF file again, with samples")

    def _hold(self, lines: bytes) -> None:
        # A calibration's tables have rows of numbers too, but without tabs.
        if b"\t" in lines:
            self._runs.append(lines)
        elif lines and not self._between_trials:
            self._runs.append(re.sub(rb" +", b"\t", lines))

    def _take(self, line: str) -> None:
        if line.startswith("MSG"):
            return self._message(line)
        self._store()
        keyword, *words = line.split()
        if keyword == "END":
            self._between_trials = True
        elif keyword == "PRESCALER":
            self._prescaler = next(iter(_numbers(line)), 1.0) or 1.0
        elif keyword in ("START", "SAMPLES") or not self._eyes:
            self._between_trials, self._fusion = False, None
            self._eyes = tuple(eye for eye in _EYES["LR"] if eye.upper() in words) or self._eyes
        if keyword in ("SAMPLES", "EVENTS"):
            self._rate_hz = next(iter(_numbers(line.partition("RATE")[2])), self._rate_hz)
        if keyword == "SAMPLES" and (kinds := {"HREF", "PUPIL", "RAW"} & {*words[:1]}):
            kind = "head-referenced (HREF)" if "HREF" in kinds else "raw pupil"
            raise SourceError(
                f"its samples are {kind} positions, not gaze on the screen; convert it again with edf2asc -sg."
            )

    def _message(self, line: str) -> None:
        if not (found := _MESSAGE.match(line)):
            return
        stamp, offset, text = found.groups()
        if not _CHATTER.match(text):
            self._tallies[_OFFSETS] += bool(offset and int(offset))
            self._recording.markers.append(((float(stamp.replace(",", ".")) - int(offset or 0)) / 1000, text))
        elif text.startswith("!CAL") and not self._recording.samples and not self._runs:
            self._between_trials = True
        elif text.startswith(("RECCFG", "!MODE RECORD")):
            self._store()
            self._between_trials = False
            self._eyes = _EYES.get(text.split()[-1], self._eyes)
            self._rate_hz = next(iter(_numbers(text)), self._rate_hz)
        elif text.startswith(("GAZE_COORDS", "DISPLAY_COORDS")):
            area = _numbers(text)
            if len(area) == 4 and all(2 <= abs(area[i + 2] - area[i]) < 1e5 for i in (0, 1)):
                self._store()
                self._areas[text.partition("_")[0]] = area

    def _store(self) -> None:
        lines, self._runs = b"".join(self._runs).replace(b",", b"."), []
        if not lines:
            return
        eyes = self._eyes or self._eyes_by_shape(lines[:1000].partition(b"\n")[0].split())
        # Only a pupil size after the last position shows that this is whole.
        wanted = (0, 1, 2, 4, 5) if len(eyes) == 2 else (0, 1, 2)
        fields, unreadable = numbers_in(lines, wanted, ["."], wanted[-1] + 2)
        self._tallies[_UNREADABLE] += unreadable
        if not fields.size:
            return
        self._eyes, t, gaze = eyes, fields[0], without_codes(fields[1:]) / self._prescaler
        if len(eyes) == 2:
            self._fusion = self._fusion or EyeFusion(self._wanted or "average", self._rate_hz)
            x, y = self._fusion.push(*gaze)
        else:
            x, y = gaze
            self._note(*one_eye_only(eyes[0], self._wanted))
        self._eyes_used[both_eyes(self._wanted) if len(eyes) == 2 else eyes[0]] = None
        if not 0 < self._rate_hz <= 1000:
            t = with_half_milliseconds(t, self._last_ms, 0.5)
        self._last_ms = fields[0, -1]
        self._recording.append(t / 1000, *self._on_screen(x, y))

    def _eyes_by_shape(self, fields: list[bytes]) -> tuple[str, ...]:
        """The flags after the numbers are three for one eye and five for two. Old trackers write none."""
        flags = next(filter(_FLAGS.fullmatch, fields), b"")
        two = len(flags) == 5 if flags else len(fields) >= 7
        self._note(f"No line says which eyes were recorded; the samples look like {'two' if two else 'one'}.")
        return _EYES["LR"] if two else ("one eye",)

    def _on_screen(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """From the top left, in the first resolution that the file gives."""
        if not (area := self._areas.get("GAZE") or self._areas.get("DISPLAY")):
            return x, y
        left, top, right, bottom = area
        # The far edge should be the last pixel, 1023, but many experiments send 1024.
        width, height = (2 * math.ceil(abs(span) / 2) for span in (right - left, bottom - top))
        if not self._recording.stated.width_px:
            self._recording.stated = ScreenSettings(width, height)
        first = self._recording.stated
        across, down = (first.width_px or width) / width, (first.height_px or height) / height
        if (left, top, across, down) == (0, 0, 1, 1) and min(right, bottom) > 0:
            return x, y
        self._note(
            f"Gaze within {left:g}, {top:g}, {right:g}, {bottom:g} was converted to "
            f"{first.width_px}x{first.height_px} pixels from the top left."
        )
        return (x - left) * math.copysign(across, right - left), (y - top) * math.copysign(down, bottom - top)

    def _note(self, *texts: str) -> None:
        self._recording.notes += [text for text in texts if text not in self._recording.notes[-20:]]


def _numbers(text: str) -> list[float]:
    return [float(number) for number in _NUMBER.findall(re.sub(r"(?<=\d),(?=\d\d?\s)", ".", text + " "))]
