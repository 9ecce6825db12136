"""What the audience looks at: its size, its frames, and where it lies on a screen."""

from pathlib import Path

import msgspec

from streamgaze.errors import SettingsError, SourceError
from streamgaze.screen import Screen
from streamgaze.settings import Rect, Settings

SCREEN = "screen"


class Stimulus(msgspec.Struct, frozen=True):
    name: str = SCREEN
    size: tuple[float, float] | None = None  # None for the whole screen
    fps: float | None = None
    # A video's own stamps: the start of each frame, then the end of the last. Empty for a steady, endless rate.
    edges: tuple[float, ...] = ()

    def frame_time(self, frame: int) -> float:
        return self.edges[frame] if self.edges else frame / (self.fps or 1)

    def rect_on(self, screen: Screen, wanted: Rect | str | None) -> Rect:
        """Where the stimulus lies, as x, y, width and height in the screen's pixels."""
        if isinstance(wanted, tuple):
            return wanted
        whole = (screen.width_px, screen.height_px)
        width, height = self.size or whole
        if wanted is None and self.name != SCREEN and (width, height) != whole:
            raise SettingsError(
                f"'{self.name}' is {width:g}x{height:g} but the screen is {whole[0]:g}x{whole[1]:g}: say where "
                "it was shown with --stimulus-rect fit, centre or X,Y,W,H."
            )
        if wanted is None:
            return (0.0, 0.0, *whole)
        scale = min(whole[0] / width, whole[1] / height) if wanted == "fit" else 1.0
        return (
            (whole[0] - scale * width) / 2,
            (whole[1] - scale * height) / 2,
            scale * width,
            scale * height,
        )


def load_stimulus(settings: Settings) -> Stimulus:
    """The stimulus that the settings describe. `fps` overrules a video's own stamps."""
    chosen, fps = settings.stimulus, settings.frames.fps
    if not (file := chosen.video or chosen.image):
        return Stimulus(size=chosen.rect[2:] if isinstance(chosen.rect, tuple) else None, fps=fps)
    path = Path(file)
    size, edges = _probe(path)
    if chosen.image:
        return Stimulus(path.stem, size, fps)
    count = len(edges) - 1
    if fps:
        edges = [frame / fps for frame in range(count + 1)]
    return Stimulus(path.stem, size, count / edges[-1], tuple(edges))


def _probe(path: Path) -> tuple[tuple[float, float], list[float]]:
    import av

    cause = None
    try:
        with path.open("rb") as file, av.open(file, "r") as container:
            stream = container.streams.video[0]
            packets = [packet for packet in container.demux(stream) if packet.size and not packet.is_discard]
            step = 1 / float(stream.average_rate or stream.guessed_rate or 25)
            stamps = sorted(
                {float(p.pts * p.time_base) for p in packets if p.pts is not None and p.time_base}
            )
            if len(stamps) < len(packets):
                stamps = [frame * step for frame in range(len(packets))]
            elif len(stamps) > 1:
                step = stamps[-1] - stamps[-2]  # the average rate would count dropped frames
            edges = [stamp - stamps[0] for stamp in (*stamps, stamps[-1] + step)]
            size = (float(stream.codec_context.width), float(stream.codec_context.height))
            if all(size):
                return size, edges
    except (OSError, av.FFmpegError, IndexError) as error:
        cause = getattr(error, "strerror", None)
    raise SourceError(
        f"Cannot read the stimulus {path} ({cause or 'it holds no picture'}): give a video or image file."
    )
