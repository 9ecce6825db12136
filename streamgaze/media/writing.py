"""Write pictures as files that every browser shows."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import av
from av.video.frame import PictureType

SOUND_HZ = 48_000
TICKS_PER_S = 120_000  # whole for the usual frame rates, 29.97 and 23.976 included
_BT709 = 1


def write_video(
    path: Path,
    pictures: Iterable[av.VideoFrame],
    edges: Sequence[float],
    size: tuple[int, int],
    sound: Iterable[av.AudioFrame] = (),
    crf: int = 18,
    key_every_s: float = 0.5,
) -> None:
    """An H.264 MP4 in which picture k lasts from `edges[k]` to `edges[k + 1]`.

    An odd side is stretched by a pixel, as padding would shift the picture. `sound` has SOUND_HZ samples
    a second. A lower `crf` is sharper, and a shorter `key_every_s` seeks faster.
    """
    width, height = (side + side % 2 for side in size)
    ticks = [round(edge * TICKS_PER_S) for edge in edges]
    lengths = {start: end - start for start, end in pairwise(ticks)}
    rate = Fraction(len(lengths) * TICKS_PER_S, ticks[-1]).limit_denominator(1001)
    # Without B-frames the file needs no edit list, which browsers read differently.
    options = {"crf": str(crf), "preset": "veryfast", "bf": "0", "g": str(max(round(rate * key_every_s), 1))}
    with av.open(str(path.resolve()), "w", "mp4", options={"movflags": "+faststart"}) as container:
        video = container.add_stream("libx264", rate, options)
        assert isinstance(video, av.VideoStream)
        codec = video.codec_context
        codec.width, codec.height, codec.pix_fmt = width, height, "yuv420p"
        video.time_base = codec.time_base = Fraction(1, TICKS_PER_S)
        codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
        pieces = iter(sound)
        piece = next(pieces, None)
        audio = container.add_stream("aac", SOUND_HZ) if piece else None

        def encode(picture: av.VideoFrame | None) -> None:
            for packet in video.encode(picture):
                packet.duration = lengths[packet.pts or 0]
                container.mux(packet)

        for picture, start, end in zip(pictures, ticks[:-1], edges[1:], strict=True):
            frame = picture.reformat(
                width, height, "yuv420p", dst_colorspace="ITU709", dst_color_range="MPEG"
            )
            frame.pts, frame.time_base, frame.pict_type = start, Fraction(1, TICKS_PER_S), PictureType.NONE
            encode(frame)
            while audio and piece and (piece.time or 0) < end:
                container.mux(audio.encode(piece))
                piece = next(pieces, None)
        encode(None)
        if audio:
            container.mux(audio.encode(None))


def write_image(path: Path, picture: av.VideoFrame, size: tuple[int, int]) -> None:
    """A PNG."""
    codec = av.CodecContext.create("png", "w")
    codec.width, codec.height, codec.pix_fmt = *size, "rgba"
    # Fresh pixels carry no note of a rotation or a pixel shape, which a browser would apply again.
    bare = av.VideoFrame.from_ndarray(picture.reformat(*size, "rgba").to_ndarray(), "rgba")
    path.write_bytes(b"".join(map(bytes, [*codec.encode(bare), *codec.encode(None)])))
