"""The pictures of a video or an image, upright and in square pixels. Frame k is frame k of `Stimulus.edges`."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import dropwhile
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from streamgaze.errors import SourceError
from streamgaze.media.probe import Probe, Turn, probe

Rgb = NDArray[np.uint8]  # rows, columns, 3
_UNSPECIFIED, _BT709 = 2, 1
_STAMP_SLACK_S = 1e-6


class FramesMissing(Exception):
    pass


def read_frames(path: Path, size: tuple[int, int] | None = None) -> Iterator[Rgb]:
    """Every frame in order, scaled to `size` if one is given. An image has one."""
    found = probe(path)
    with _explained(path):
        for picture in _in_order(path, found):
            yield _rgb(picture, size or found.size)


def read_frame(path: Path, number: int = 0, size: tuple[int, int] | None = None) -> Rgb:
    return read_stills(path, [number], size)[number]


def read_stills(path: Path, numbers: Iterable[int], size: tuple[int, int] | None = None) -> dict[int, Rgb]:
    """Some frames by number: by seeking where the stamps can be trusted, and else in one pass."""
    found, wanted, stills = probe(path), set(numbers), {}
    if beyond := wanted.difference(range(len(found.edges) - 1)):
        raise SourceError(f"{path} has no frame {min(beyond)}: choose from 0 to {len(found.edges) - 2}.")
    with _explained(path):
        for number in wanted - {0} if found.stamped else ():
            if picture := _sought(path, found, number):
                stills[number] = _rgb(picture, size or found.size)
        if rest := wanted - stills.keys():
            pictures = _in_order(path, found) if max(rest) else decoded(path, found.turn)
            for number, picture in zip(range(max(rest) + 1), pictures, strict=False):
                if number in rest:
                    stills[number] = _rgb(picture, size or found.size)
    return stills


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, av.FFmpegError, FramesMissing) as error:
        cause = getattr(error, "strerror", None) or error
        raise SourceError(f"Cannot read {path} ({cause}): save it as an H.264 MP4 or a PNG.") from None


def _rgb(picture: av.VideoFrame, size: tuple[int, int]) -> Rgb:
    return np.array(picture.reformat(*size, "rgb24").to_ndarray(), np.uint8)


def _in_order(path: Path, found: Probe) -> Iterator[av.VideoFrame]:
    whole = not found.stamped and sum(1 for _ in decoded(path, Turn())) == len(found.edges) - 1
    pictures = decoded(path, found.turn)
    return pictures if whole or len(found.edges) == 2 else by_stamp(pictures, found)


def _sought(path: Path, found: Probe, number: int) -> av.VideoFrame | None:
    """None if the seek fails or lands too late, as it may in a file with no index."""
    time, held = found.start + found.edges[number], None
    with suppress(av.FFmpegError):
        for picture in dropwhile(lambda picture: not picture.key_frame, decoded(path, Turn(), time)):
            if picture.time is None or picture.time > time + _STAMP_SLACK_S:
                break
            held = picture
    return _upright(held, found.turn) if held and any(found.turn) else held


def decoded(path: Path, turn: Turn, seek_s: float | None = None) -> Iterator[av.VideoFrame]:
    with path.open("rb") as file, av.open(file, "r") as container:
        stream = container.streams.video[0]
        if seek_s is not None:
            container.seek(round(seek_s / (stream.time_base or 1)), stream=stream)
        for packet in container.demux(stream):
            with suppress(av.InvalidDataError):
                for frame in packet.decode():
                    if frame.colorspace == _UNSPECIFIED and frame.height >= 720:
                        frame.colorspace = _BT709  # as players assume
                    yield _upright(frame, turn) if any(turn) else frame


def _upright(frame: av.VideoFrame, turn: Turn) -> av.VideoFrame:
    pixels = frame.to_ndarray(format="rgba")
    pixels = pixels.swapaxes(0, 1) if turn.transpose else pixels
    pixels = pixels[:: -1 if turn.flip else 1, :: -1 if turn.mirror else 1]
    upright = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels, np.uint8), "rgba")
    if frame.time_base:
        upright.pts, upright.time_base = frame.pts, frame.time_base
    return upright


def counted(
    pictures: Iterator[av.VideoFrame], count: int, progress: Callable[[float], None]
) -> Iterator[av.VideoFrame]:
    done = 0
    for done, picture in enumerate(pictures, 1):
        progress(min(done / count, 1))
        if done <= count:
            yield picture
    if done != count:
        raise FramesMissing(f"it lists {count} frames but holds {done}")


def by_stamp(pictures: Iterator[av.VideoFrame], found: Probe) -> Iterator[av.VideoFrame]:
    """Where a frame has no picture, the one before stays, as in a player."""
    done, held, count = 0, None, len(found.edges) - 1
    for picture in pictures:
        if picture.time is None:
            raise FramesMissing("some frames are damaged, and the rest have no times")
        number = min(bisect_left(found.edges, picture.time - found.start - _STAMP_SLACK_S), count)
        yield from [held or picture] * (number - done)
        done, held = max(done, number), picture
    yield from [held] * (count - done) if held else []
