"""What the audience looks at: its size, its frames, and where it lies on a screen."""

from pathlib import Path

import msgspec

from streamgaze.errors import SettingsError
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
    from streamgaze.media.probe import probe

    path = Path(file)
    found = probe(path)
    size, edges = (float(found.size[0]), float(found.size[1])), found.edges
    if chosen.image:
        return Stimulus(path.stem, size, fps)
    count = len(edges) - 1
    if fps:
        edges = tuple(frame / fps for frame in range(count + 1))
    return Stimulus(path.stem, size, count / edges[-1], edges)
