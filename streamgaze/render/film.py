"""Choose the frames, draw the overlays on them, and write them as a video."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import accumulate, repeat
from pathlib import Path

import av
from PIL import Image

from streamgaze.media.convert import sound_of
from streamgaze.media.probe import probe
from streamgaze.media.reading import read_frame, read_frames
from streamgaze.media.writing import write_video
from streamgaze.render.heat import HeatLayer
from streamgaze.render.marks import Sheet
from streamgaze.render.regions import Regions
from streamgaze.render.track import Shot, Track
from streamgaze.stimulus import Stimulus

BLANK = (48, 52, 60)


class Painter:
    def __init__(self, overlays: Collection[str], size: tuple[float, float], audience: int, k: float) -> None:
        self.size = (max(round(size[0]), 1), max(round(size[1]), 1))
        self._overlays, self._audience, self._k = overlays, audience, k
        self._regions, self._heat, self._sheet = Regions(), HeatLayer(size, audience), Sheet(self.size)

    def __call__(self, picture: Image.Image, shot: Shot) -> av.VideoFrame:
        if "regions" in self._overlays:
            picture = self._regions(picture, shot.looks)
        if "heat" in self._overlays:
            picture = self._heat(picture, shot.looks)
        self._sheet.show(picture)
        if "ellipse" in self._overlays and shot.frame:
            self._sheet.ellipse(shot.frame, self._k)
        if "gaze" in self._overlays:
            self._sheet.gaze(shot.looks, self._audience)
        return av.VideoFrame.from_ndarray(self._sheet.pixels, "rgba")


def frames_to_show(stimulus: Stimulus, track: Track, summary: bool) -> Sequence[int]:
    """All of a video, or as much of a still as there is data for, or only the key moments of either."""
    numbers = range(len(stimulus.edges) - 1) if stimulus.edges else track.numbers()
    if not summary:
        return numbers
    chosen, moments = [], sorted(track.moments, key=lambda moment: -moment.onset)
    for number in numbers:
        middle = stimulus.frame_time(number) + _duration(stimulus, number) / 2
        while moments and moments[-1].offset <= middle:
            moments.pop()
        if moments and moments[-1].onset <= middle:
            chosen.append(number)
    return chosen


def write_film(
    out: Path,
    file: Path | None,
    stimulus: Stimulus,
    numbers: Sequence[int],
    track: Track,
    painter: Painter,
    progress: Callable[[float], None],
) -> float:
    """Gives the length in seconds."""

    def painted() -> Iterator[av.VideoFrame]:
        pictures = _pictures(file, stimulus, numbers, painter.size)
        for done, (number, picture) in enumerate(zip(numbers, pictures, strict=True)):
            progress(done / len(numbers))
            yield painter(picture, track.shot(number, painter.size))

    edges = [0.0, *accumulate(_duration(stimulus, number) for number in numbers)]
    sound: Iterator[av.AudioFrame] = iter(())
    if file and len(numbers) == len(stimulus.edges) - 1:
        found = probe(file)
        sound = sound_of(file, found.start, found.edges[-1] / stimulus.edges[-1])
    write_video(out, painted(), edges, painter.size, sound)
    return edges[-1]


def _duration(stimulus: Stimulus, number: int) -> float:
    return stimulus.frame_time(number + 1) - stimulus.frame_time(number)


def _pictures(
    file: Path | None, stimulus: Stimulus, numbers: Sequence[int], size: tuple[int, int]
) -> Iterator[Image.Image]:
    if not (file and stimulus.edges):
        still = Image.fromarray(read_frame(file)) if file else Image.new("RGB", size, BLANK)
        return repeat(still, len(numbers))
    wanted, frames = set(numbers), zip(range(numbers[-1] + 1), read_frames(file), strict=False)
    return (Image.fromarray(pixels) for number, pixels in frames if number in wanted)
