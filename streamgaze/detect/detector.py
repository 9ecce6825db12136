"""One viewer's incremental detector: clean, label, assemble."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike

from streamgaze.detect import assemble, clean, output
from streamgaze.detect.assemble import Labels
from streamgaze.detect.classifier import WORK_COLUMNS, Classifier
from streamgaze.detect.options import DEFAULT_DETECTOR, DetectorOptions
from streamgaze.detect.samples import SAMPLE, enlarged
from streamgaze.errors import SettingsError
from streamgaze.inputs import sample_arrays
from streamgaze.kernels import Floats, Records
from streamgaze.messages import Event, Message
from streamgaze.screen import Screen
from streamgaze.settings import detector_options

_BLOCK = 3700  # samples per pass, so that the ring stays in the processor's cache
_NOTHING = np.empty(0)
_NO_LABELS = np.empty(0, np.int8)
_NO_ROWS, _NO_WORK = np.empty(0, SAMPLE), np.empty((0, WORK_COLUMNS))

# Called with the ring and the range of rows that have just got their final label.
RowReader = Callable[[Records, int, int], None]
# Called next, with those rows' messages, to add its own. One call never spans a jump of the clock.
Follower = Callable[[list[Message]], list[Message]]


class Counts(NamedTuple):
    samples: int
    lost: int
    dropped: int
    clock_jumps: int
    absent_s: float  # time in gaps without any row
    interval_s: float
    last_t: float
    breaks: int = 0  # the start, gaps and jumps
    tracked_s: float = 0.0  # the time outside those


class Detector:
    """Finds events in one viewer's samples as they arrive.

    Times are in seconds and positions in screen pixels, NaN when lost. Any chunking gives the same
    events, and memory is bounded by about a second of samples.
    """

    def __init__(
        self,
        screen: Screen,
        options: DetectorOptions,
        viewer: str = "",
        reader: RowReader | None = None,
        follower: Follower | None = None,
        classifier: Classifier | None = None,
    ) -> None:
        if not isinstance(screen, Screen):
            raise SettingsError(f"A detector needs a streamgaze.Screen to work in degrees, not {screen!r}.")
        self.options, self.viewer = options, viewer
        self.scanpath_open = False  # whether a saccade may still lead on from the latest fixation
        method = import_module(f"streamgaze.detect.{options.__struct_config__.tag}")
        self._classifier: Classifier = classifier or method.create(options)
        self._cleaner = clean.cleaner_state(screen, options)
        self._assembler = assemble.assembler_state(options, self._classifier.explicit)
        self._reader, self._follower = reader, follower
        self._labels = _NO_LABELS
        self._ring = _NO_ROWS
        self._work = _NO_WORK
        self._oldest = self._labelled = self._settled = self._written = 0

    def push(self, t: ArrayLike, x: ArrayLike, y: ArrayLike) -> list[Event]:
        """Add samples, and get the events that have become final."""
        return cast(list[Event], self.step(*sample_arrays(t, x, y), notices=False))

    def flush(self) -> list[Event]:
        """End the data, and get the events that were still open. Later samples start afresh."""
        return cast(list[Event], self.close(notices=False))

    def label_all(self, t: ArrayLike, x: ArrayLike, y: ArrayLike) -> Labels:
        """One label per sample of a whole recording, from a detector that has seen no other."""
        samples = sample_arrays(t, x, y)
        labels = self._labels = np.zeros(len(samples[0]), np.int8)
        self.push(*samples)
        self.flush()
        self._labels = _NO_LABELS
        return np.maximum(labels, 0, out=labels)

    def step(self, t: Floats, x: Floats, y: Floats, notices: bool = True) -> list[Message]:
        """Like `push` for contiguous float64 arrays, with the early notices as well."""
        if len(t) <= _BLOCK:
            return self._pass(t, x, y, False, notices)
        messages = []
        for start in range(0, len(t), _BLOCK):
            stop = start + _BLOCK
            messages += self._pass(t[start:stop], x[start:stop], y[start:stop], False, notices)
        return messages

    def close(self, notices: bool = True) -> list[Message]:
        """Like `flush`, with the early notices as well."""
        return self._pass(_NOTHING, _NOTHING, _NOTHING, True, notices)

    def counts(self) -> Counts:
        fields = ["seen", "lost", "dropped", "jumps", "absent_s", "interval", "last_t", "breaks"]
        row = self._cleaner[0]
        counts = Counts(*(row[name].item() for name in fields))
        return counts._replace(tracked_s=row["tracked_s"].item() + counts.last_t) if counts.breaks else counts

    def _pass(self, t: Floats, x: Floats, y: Floats, close: bool, notices: bool) -> list[Message]:
        needed = self._written - self._oldest + clean.rows_needed(len(t))
        if needed > len(self._ring):
            self._enlarge(1 << max(needed, 255).bit_length())
        ring = self._ring
        settled, self._written = clean.clean(t, x, y, ring, self._cleaner, close)
        label, state, explicit = self._classifier
        labelled, oldest = label(ring, self._work, state, settled)
        messages: list[Message] = []
        if (
            explicit
            and notices
            and (count := assemble.announce(ring, self._assembler, self._settled, settled, self._out))
        ):
            messages = output.to_messages(self.viewer, self._out[:count])
        self._settled = settled
        while self._labelled < labelled:
            stop, emitted, oldest_assembled, self.scanpath_open = assemble.assemble(
                ring, self._assembler, labelled, self._out, self._labels, notices
            )
            if self._reader:
                self._reader(ring, self._labelled, stop)
            self._labelled, self._oldest = stop, min(oldest, oldest_assembled)
            found = output.to_messages(self.viewer, self._out[:emitted]) if emitted else []
            messages += self._follower(found) if self._follower else found
        return messages

    def _enlarge(self, size: int) -> None:
        self._ring = enlarged(self._ring, size, self._oldest, self._written)
        self._work = enlarged(self._work, size, self._oldest, self._written)
        self._out = np.empty((output.PER_SAMPLE * size, output.COLUMNS))


def detector(name: str, screen: Screen, **settings: Any) -> Detector:
    """A new detector for one viewer, with its settings as keywords."""
    return Detector(screen, detector_options(name, settings))


def label_samples(
    t: ArrayLike,
    x: ArrayLike,
    y: ArrayLike,
    screen: Screen,
    detector: str = DEFAULT_DETECTOR,
    **settings: Any,
) -> Labels:
    """One label per sample: 0 other or lost, 1 fixation, 2 saccade, 3 PSO, 4 pursuit, 5 blink."""
    return Detector(screen, detector_options(detector, settings)).label_all(t, x, y)
