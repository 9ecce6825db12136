"""Each viewer's scanpath, as small multiples."""

import math
from collections.abc import Sequence

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from streamgaze.errors import SettingsError
from streamgaze.report import style as s
from streamgaze.report.loading import ResultsFolder

MOST_VIEWERS, MOST_LOOKS = 48, 300
_TITLE_IN, _GAP_IN, _FOOT_IN = 0.17, 0.06, 0.55


@s.styled
def plot_scanpaths(
    results: ResultsFolder, stimulus: str | None = None, viewers: Sequence[str] | None = None
) -> Figure:
    """One panel for each of `viewers`: by default all, or 48 spread evenly over a larger audience."""
    shown = results.on(stimulus)
    if shown.looks.is_empty():
        raise s.NothingToPlot(s.NO_LOOKS)
    everyone = shown.looks["viewer"].unique().sort().to_list()
    places = np.linspace(0, len(everyone) - 1, min(len(everyone), MOST_VIEWERS)).round().astype(int)
    names = [viewers] if isinstance(viewers, str) else list(viewers or [everyone[place] for place in places])
    if unknown := [name for name in names if name not in everyone]:
        raise SettingsError(f"'{unknown[0]}' has no scanpath: choose a viewer such as '{everyone[0]}'.")
    chosen = shown.looks.filter(pl.col("viewer").is_in(names))
    looks = chosen.filter(pl.int_range(pl.len()).over("viewer") < MOST_LOOKS)
    times = looks["stimulus_t"].to_numpy()
    colours = ScalarMappable(Normalize(min(times.min(), 0), max(times.max(), 0.1)), "viridis")

    columns = min(math.ceil(math.sqrt(len(names))), 4 if len(names) <= 28 else 6)
    rows, pitch = math.ceil(len(names) / columns), s.WIDTH_IN / columns
    scale = min((pitch - _GAP_IN) / shown.size[0], min(1.3 * pitch, 4.5) / shown.size[1])
    width, height = shown.size[0] * scale, shown.size[1] * scale
    total = rows * (height + _TITLE_IN) + _FOOT_IN
    # One set of axes, in inches, holds every panel: axes of their own take several times as long.
    figure = Figure((s.WIDTH_IN, total))
    axes = figure.add_axes((0, 0, 1, 1))
    thin = max(int(1 / scale / 300), 1)
    picture = None if shown.backdrop is None else s.faded(shown.backdrop[::thin, ::thin], 0.35)
    for place, name in enumerate(names):
        row, column = divmod(place, columns)
        left, top = (column + 0.5) * pitch - width / 2, row * (height + _TITLE_IN) + _TITLE_IN
        panel = Rectangle(
            (left, top), width, height, facecolor=s.BLANK, edgecolor="#BBBBBB", lw=0.5, zorder=-1
        )
        axes.add_artist(panel)
        if picture is not None:
            axes.imshow(picture, extent=(left, left + width, top + height, top), interpolation="none")
        axes.text(left, top - 0.035, s.short(name, int(16 * pitch)), size=6.5)
        own = looks.filter(pl.col("viewer") == name)
        _draw_path(axes, panel, own, scale, colours, results.settings.detector.max_saccade_s)
    axes.set(xlim=(0, s.WIDTH_IN), ylim=(total, 0), aspect="auto")
    axes.set_axis_off()
    bar = figure.add_axes((0.3, 0.37 / total, 0.4, 0.07 / total))
    figure.colorbar(colours, bar, orientation="horizontal", label="Time on the stimulus (s)")
    return s.captioned(
        figure,
        "Circles are fixations, with an area in proportion to their duration (up to 2 s). Coloured lines are",
        f"pursuits, and grey lines saccades. Each panel spans {shown.size[0]:g} × {shown.size[1]:g} px.",
        f"{len(names)} of {len(everyone):,} viewers are shown." if len(names) < len(everyone) else "",
        f"Each path stops after {MOST_LOOKS} fixations and pursuits." if len(looks) < len(chosen) else "",
        s.backdrop_note(shown),
    )


def _draw_path(
    axes: Axes, panel: Rectangle, looks: pl.DataFrame, scale: float, colours: ScalarMappable, longest_s: float
) -> None:
    ends = looks.select("x0", "y0", "x1", "y1").to_numpy().reshape(-1, 2, 2) * scale + panel.get_xy()
    still, tint = (looks["type"] == "fixation").to_numpy(), colours.to_rgba(looks["stimulus_t"].to_numpy())
    gaps = looks["onset"].to_numpy()[1:] - looks["offset"].to_numpy()[:-1]
    jumps = np.stack([ends[:-1, 1], ends[1:, 0]], axis=1)[(gaps >= 0) & (gaps <= longest_s)]
    zoom = math.sqrt(panel.get_width())
    areas = 22 * zoom**3 * np.minimum(looks["duration_s"].to_numpy()[still], 2)
    for marks in (
        axes.add_collection(LineCollection(list(jumps), colors="#555555", linewidths=0.25 * zoom), False),
        axes.add_collection(LineCollection(list(ends[~still]), colors=tint[~still], linewidths=zoom), False),
        axes.scatter(
            ends[still, 0, 0],
            ends[still, 0, 1],
            s=areas,
            c=tint[still],
            edgecolors=s.INK,
            lw=0.2,
            alpha=0.9,
            zorder=3,
        ),
    ):
        marks.set_clip_path(panel)
