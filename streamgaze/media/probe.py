"""What a video or image file holds, as a player would show it."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np

from streamgaze.errors import SourceError


class Turn(NamedTuple):
    """What makes a stored picture upright, in this order."""

    transpose: bool = False
    mirror: bool = False
    flip: bool = False


class Probe(NamedTuple):
    size: tuple[int, int]  # upright, in square pixels
    turn: Turn
    start: float  # the first frame's stamp in the file
    edges: tuple[float, ...]  # from there, the start of each frame, then the end of the last
    plain: bool  # no player could differ about its shape or its times
    stamped: bool  # a decoded picture's stamp tells which frame it is


def probe(path: Path) -> Probe:
    cause = None
    try:
        status = path.stat()
        return _read(path.resolve(), status.st_size, status.st_mtime_ns)
    except (OSError, av.FFmpegError, IndexError, StopIteration) as error:
        cause = getattr(error, "strerror", None)
    raise SourceError(
        f"Cannot read the stimulus {path} ({cause or 'it holds no picture'}): give a video or image file."
    )


@lru_cache(maxsize=1)
def _read(path: Path, *version: int) -> Probe:
    with path.open("rb") as file, av.open(file, "r") as container:
        stream = container.streams.video[0]
        first = next(container.decode(stream))
        aspect, turn = stream.sample_aspect_ratio or 1, _turn(first)
        step = 1 / float(stream.average_rate or stream.guessed_rate or 25)
        shuffled = container.format.name == "avi" and stream.codec_context.has_b_frames
    with path.open("rb") as file, av.open(file, "r") as container:
        stored = [(_stamp(p), p.is_discard) for p in container.demux(video=0) if p.size]
    shown = [stamp for stamp, discarded in stored if not discarded]
    stamps = sorted({stamp for stamp in shown if stamp is not None})
    plain = len(stamps) == len(stored) and stamps[0] == 0 and aspect == 1 and not any(turn)
    stamped = len(stamps) == len(shown) and not shuffled
    if len(stamps) < len(shown):
        stamps = [frame * step for frame in range(len(shown))]
    elif len(stamps) > 1:
        step = stamps[-1] - stamps[-2]  # the average rate would count dropped frames
    edges = tuple(stamp - stamps[0] for stamp in (*stamps, stamps[-1] + step))
    width, height = round(first.width * aspect), first.height
    size = (height, width) if turn.transpose else (width, height)
    return Probe(size, turn, stamps[0], edges, plain, stamped)


def _stamp(packet: "av.Packet[av.VideoStream]") -> float | None:
    return float(packet.pts * packet.time_base) if packet.pts is not None and packet.time_base else None


def _turn(frame: av.VideoFrame) -> Turn:
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return Turn()
    # A stored point (x, y) is shown at (xx * x + yx * y, xy * x + yy * y).
    xx, xy, _, yx, yy = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    return Turn(True, yx < 0, xy < 0) if abs(xy) > abs(xx) else Turn(False, xx < 0, yy < 0)
