"""TheEyeTribe's log, which holds the server's messages as they were sent."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from streamgaze.recording import Recording, Spool, TableOptions
from streamgaze.screen import ScreenSettings

from ..eyetribe.gaze import GazeReader
from ..eyetribe.protocol import Reply, Splitter, Values, frames_in
from .samples import finished, one_eye_only


def read_eyetribe(
    path: Path, blocks: Iterator[bytes], options: TableOptions, spool: Spool
) -> list[Recording]:
    recording = Recording("", path, spool, format="TheEyeTribe log")
    recording.eyes = "combined by the tracker"
    recording.notes += one_eye_only("the tracker's own", options.eyes)
    splitter, gaze, frames = Splitter(Reply), GazeReader(), 0
    for block in blocks:
        replies = splitter.feed(block)
        found = frames_in(replies)
        frames += len(found)
        recording.append(*gaze.samples(found))
        if b'"screen' in block:
            recording.stated = recording.stated.under(*(_screen(r.values) for r in replies if r.values))
    splitter.close()
    tallies = Counter(
        {
            "Left out frames that only repeat the one before: {}.": frames - recording.samples,
            "Left out characters that are no whole message: {}.": splitter.skipped,
        }
    )
    return [finished(recording, tallies, "record again while the tracker sends frames")]


def _screen(values: Values) -> ScreenSettings:
    def size(value: object, scale: int) -> float | None:
        return round(value * scale, 4) if isinstance(value, int | float) and 0.01 < value < 1e4 else None

    pixels, metres = (values.screenresw, values.screenresh), (values.screenpsyw, values.screenpsyh)
    return ScreenSettings(size(pixels[0], 1), size(pixels[1], 1), size(metres[0], 100), size(metres[1], 100))
