"""Give browsers a stimulus that they can show, with the same frames at the same times."""

import hashlib
import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np
from av.filter import Graph
from platformdirs import user_cache_path

from streamgaze.errors import SourceError
from streamgaze.media.probe import Probe, probe
from streamgaze.media.reading import FramesMissing, by_stamp, counted, decoded
from streamgaze.media.writing import SOUND_HZ, write_image, write_video
from streamgaze.stimulus import Stimulus

RECIPE = 1  # goes up when copies made earlier will no longer do
_IMAGES = {".png": "png", ".jpg": "mjpeg", ".jpeg": "mjpeg", ".webp": "webp"}
_VIDEOS = {".mp4": ("mp4", {"h264", "aac", "mp3float"}), ".webm": ("webm", {"vp8", "vp9", "opus", "vorbis"})}


def for_browsers(path: Path, stimulus: Stimulus, progress: Callable[[float], None]) -> Path:
    """The file itself if it will do, or else a copy in the user's cache, which is made once."""
    found = probe(path)
    if _will_do(path, found, stimulus):
        return path
    status = path.stat()
    key = repr((RECIPE, path.resolve(), status.st_size, status.st_mtime_ns, stimulus.edges))
    name = hashlib.sha256(key.encode(errors="replace")).hexdigest()[:32]
    copy = user_cache_path("streamgaze", appauthor=False) / f"{name}.{'mp4' if stimulus.edges else 'png'}"
    if copy.exists():
        return copy
    try:
        copy.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=copy.parent) as folder:
            _convert(path, found, stimulus.edges, Path(folder, copy.name), progress)
            Path(folder, copy.name).replace(copy)
    except (OSError, av.FFmpegError, FramesMissing) as error:
        raise SourceError(
            f"Cannot convert {path} for the browser ({getattr(error, 'strerror', None) or error}): make room "
            f"in {copy.parent}, or save the stimulus as an H.264 MP4 or a PNG."
        ) from None
    return copy


def _will_do(path: Path, found: Probe, stimulus: Stimulus) -> bool:
    with path.open("rb") as file, av.open(file, "r") as container:
        video, suffix = container.streams.video[0].codec_context, path.suffix.lower()
        if not stimulus.edges:
            as_stored = found.size == (video.width, video.height) and not any(found.turn)
            return as_stored and len(found.edges) == 2 and video.name == _IMAGES.get(suffix)
        wrapper, codecs = _VIDEOS.get(suffix, ("", set()))
        sounds = [stream.codec_context for stream in container.streams.audio]
        return (
            found.plain
            and wrapper in container.format.name.split(",")
            and all(codec and codec.name in codecs for codec in (video, *sounds))
            and video.pix_fmt in ("yuv420p", "yuvj420p")
            and np.allclose(found.edges, stimulus.edges, rtol=0, atol=1e-4)
        )


def _convert(
    path: Path, found: Probe, edges: tuple[float, ...], out: Path, progress: Callable[[float], None]
) -> None:
    if not edges:
        return write_image(out, next(decoded(path, found.turn)), found.size)

    def write(pictures: Iterator[av.VideoFrame]) -> None:
        sound = sound_of(path, found.start, found.edges[-1] / edges[-1])
        write_video(out, counted(pictures, len(edges) - 1, progress), edges, found.size, sound)

    # Order is the surer guide, as an AVI's stamps may be shuffled. It fails if a frame yields no picture.
    try:
        write(decoded(path, found.turn))
    except FramesMissing:
        write(by_stamp(decoded(path, found.turn), found))


def sound_of(path: Path, start: float, tempo: float) -> Iterator[av.AudioFrame]:
    """The first track, from the first picture on, at the pictures' new pace."""
    with path.open("rb") as file, av.open(file, "r") as container:
        if not container.streams.audio:
            return
        stream, graph = container.streams.audio[0], Graph()
        stages = math.ceil(abs(math.log2(tempo)) - 1e-9)  # each can halve or double the tempo
        graph.link_nodes(
            graph.add_abuffer(template=stream),
            graph.add("asetpts", f"PTS-({start:f})/TB"),
            graph.add("aresample", f"{SOUND_HZ}:async=1:min_hard_comp=0.02:first_pts=0"),
            *(graph.add("atempo", str(tempo ** (1 / stages))) for _ in range(stages)),
            graph.add("aformat", "sample_fmts=fltp:channel_layouts=stereo"),
            graph.add("abuffersink"),
        ).configure()
        for frame in chain(container.decode(stream), [None]):
            graph.push(frame)
            with suppress(BlockingIOError, EOFError):
                while isinstance(piece := graph.pull(), av.AudioFrame):
                    yield piece
