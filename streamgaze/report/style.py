"""What all figures share: their look, the stimulus behind them, and their captions."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from numpy.typing import NDArray

from streamgaze.errors import StreamgazeError
from streamgaze.media.reading import Rgb
from streamgaze.report.loading import StimulusResults

WIDTH_IN = 7.0  # a journal's full page
# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, VERMILION, GREEN, PURPLE, ORANGE = COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00")
INK, GREY, BLANK = "#222222", "#777777", "#F4F4F4"
HALO: Any = [withStroke(linewidth=2, foreground="white")]
NO_LOOKS = "No fixations or pursuits were found on this stimulus."
NO_SACCADES = "No saccades between fixations were found on this stimulus."
_STYLE = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.linewidth": 0.6,
    "legend.frameon": False,
    "text.parse_math": False,  # a $ in a name is a dollar sign
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
}
_PALE = 205
_P = ParamSpec("_P")


class NothingToPlot(StreamgazeError, ValueError):
    """The results hold nothing for this figure. The report prints the message in its place."""


def house_style() -> Any:
    return matplotlib.style.context(["default", _STYLE])


def styled(plot: Callable[_P, Figure]) -> Callable[_P, Figure]:
    @wraps(plot)
    def in_style(*arguments: _P.args, **named: _P.kwargs) -> Figure:
        with house_style():
            return plot(*arguments, **named)

    return in_style


def captioned(figure: Figure, *sentences: str) -> Figure:
    figure.set_label(" ".join(filter(None, sentences)))
    return figure


def short(text: str, most: int = 24) -> str:
    """Keeps both ends, as names often differ only in one."""
    text = text if len(text) <= most else f"{text[: most // 2]}…{text[most // 2 + 1 - most :]}"
    return "".join(letter if letter.isprintable() else " " for letter in text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def faded(picture: Rgb, strength: float = 0.5) -> Rgb:
    """Pale and grey, so that the only colours are the data's."""
    grey = picture @ np.array([0.299, 0.587, 0.114], np.float32)
    grey = np.clip(_PALE + strength * (grey - grey.mean()), 0, 255)  # a dark scene too
    return np.repeat(grey.astype(np.uint8)[..., None], 3, axis=2)


def show_stimulus(axes: Axes, size: tuple[float, float], picture: Rgb | None) -> None:
    axes.set_facecolor(BLANK)
    if picture is not None:
        axes.imshow(picture, extent=(0, size[0], size[1], 0), interpolation="none")
    axes.set(xlim=(0, size[0]), ylim=(size[1], 0), aspect="equal")


def over_stimulus(shown: StimulusResults) -> tuple[Figure, Axes]:
    """Axes in the stimulus's pixels, with room for a colour bar on the right."""
    scale = min(5.6 / shown.size[0], 5 / shown.size[1])
    width, height = shown.size[0] * scale, shown.size[1] * scale
    figure = Figure((width + 1.4, height + 0.55))
    axes = figure.add_axes(
        (0.6 / (width + 1.4), 0.45 / (height + 0.55), width / (width + 1.4), height / (height + 0.55))
    )
    show_stimulus(axes, shown.size, None if shown.backdrop is None else faded(shown.backdrop))
    axes.set(xlabel="x (px)", ylabel="y (px)")
    return figure, axes


def colour_bar(figure: Figure, axes: Axes, colours: Any, label: str) -> Any:
    box, inch = axes.get_position(), 1 / figure.get_figwidth()
    bar = figure.add_axes((box.x1 + 0.1 * inch, box.y0, 0.12 * inch, box.height))
    return figure.colorbar(colours, bar, label=label)


def backdrop_note(shown: StimulusResults) -> str:
    if shown.backdrop is None or shown.facts["kind"] != "video":
        return ""
    return f"The data span the whole video; frame {shown.backdrop_frame} is shown behind them."


def outlined(width: float) -> Any:
    return [withStroke(linewidth=width + 1.2, foreground="white")]


class Labels:
    """Keeps labels `apart`, as a share of the stimulus's longer side."""

    def __init__(self, size: tuple[float, float], apart: float) -> None:
        self._size, self._apart, self._taken = np.array(size), apart * max(size), np.empty((0, 2))

    def place(self, choices: NDArray[np.float64]) -> tuple[float, float]:
        """The first of these points that has room, or else the one with most."""
        choices = np.clip(choices, 0.02 * self._size, 0.98 * self._size)
        room = np.linalg.norm(choices[:, None] - self._taken, axis=2).min(axis=1, initial=self._apart)
        x, y = choices[room.argmax()]
        self._taken = np.vstack([self._taken, (x, y)])
        return x, y
