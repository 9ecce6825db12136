"""Videos whose frames show their own number, as eight stripes for its bits."""

from fractions import Fraction

import av
import numpy as np


def numbered(number, width=128, height=96):
    bits = (number >> (np.arange(width) * 8 // width)) & 1
    return np.ascontiguousarray(np.broadcast_to(255 * bits[None, :, None], (height, width, 3)), np.uint8)


def number_in(row):
    """From the brightness along a row of pixels."""
    return sum(int(row[int((bit + 0.5) * len(row) / 8)] > 127) << bit for bit in range(8))


def write_film(path, stamps, codec="mpeg4", draw=numbered, prepare=None, beep_at=None, **options):
    """Stamps are in 25ths of a second. The sound starts at 0 and is silent until `beep_at` seconds."""
    height, width, _ = draw(0).shape
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, 25, options, width=width, height=height)
        stream.codec_context.pix_fmt = "rgb24" if codec == "png" else "yuv420p"
        if prepare:
            prepare(stream)
        if beep_at is not None:
            audio = container.add_stream("pcm_s16le", 8000, layout="mono")
            t = np.arange(320 * (stamps[-1] + 1)) / 8000
            wave = (20_000 * np.sin(2765 * t) * (t >= beep_at)).astype(np.int16)
            sound = av.AudioFrame.from_ndarray(wave[None], "s16", "mono")
            sound.sample_rate, sound.pts = 8000, 0
            container.mux([*audio.encode(sound), *audio.encode()])
        for number, stamp in enumerate(stamps):
            frame = av.VideoFrame.from_ndarray(draw(number))
            frame.pts, frame.time_base = stamp, Fraction(1, 25)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path
