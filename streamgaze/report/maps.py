"""Both heat maps, the anglestar and the saccade clusters."""

import math

import numpy as np
import polars as pl
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch
from matplotlib.ticker import MaxNLocator

from streamgaze.errors import SettingsError
from streamgaze.media.heat import Heat, HeatGrid
from streamgaze.report import style as s
from streamgaze.report.loading import ResultsFolder, StimulusResults

ENDS = ("x0", "y0", "x1", "y1")
LARGEST_CLUSTERS = 10
_MOST_MEMBERS = 200  # drawn behind each cluster's arrow


@s.styled
def plot_gaze_heat(results: ResultsFolder, stimulus: str | None = None, sigma_deg: float = 1.0) -> Figure:
    """Where gaze dwelt: fixations weighted by their duration, and pursuits spread along their way."""
    shown = results.on(stimulus)
    if shown.looks.is_empty():
        raise s.NothingToPlot(s.NO_LOOKS)
    ends, seconds = shown.looks.select(ENDS).to_numpy(), shown.looks["duration_s"].to_numpy()
    grid, lengths = _grid(shown, sigma_deg), np.hypot(*(ends[:, 2:] - ends[:, :2]).T)
    moving = lengths > 0
    heat = grid.of_points(ends[~moving, :2], seconds[~moving])
    heat += grid.of_segments(ends[moving], seconds[moving] / lengths[moving])
    share = 100 * heat * math.prod(shown.px_per_deg) / (seconds.sum() or 1)
    pursuits = int((shown.looks["type"] == "pursuit").sum())
    return s.captioned(
        _heat_figure(shown, share, "Gaze time (% per deg²)"),
        f"{s.counted(len(ends) - pursuits, 'fixation')} and {s.counted(pursuits, 'pursuit')} of",
        f"{s.counted(shown.looks['viewer'].n_unique(), 'viewer')}, weighted by duration and smoothed with a",
        f"Gaussian (σ = {sigma_deg:g}°).",
        s.backdrop_note(shown),
    )


@s.styled
def plot_saccade_heat(results: ResultsFolder, stimulus: str | None = None, sigma_deg: float = 0.5) -> Figure:
    """Where saccades passed."""
    shown = results.on(stimulus)
    ends = _saccades(shown).select(ENDS).to_numpy()
    heat = _grid(shown, sigma_deg).of_segments(ends) * math.sqrt(math.prod(shown.px_per_deg))
    return s.captioned(
        _heat_figure(shown, heat, "Saccade path (deg per deg²)"),
        f"The straight paths of {s.counted(len(ends), 'merged saccade')}, smoothed with a Gaussian",
        f"(σ = {sigma_deg:g}°).",
        s.backdrop_note(shown),
    )


@s.styled
def plot_anglestar(results: ResultsFolder, stimulus: str | None = None, slices: int = 36) -> Figure:
    """Saccades by direction: their number, total duration and total length."""
    if slices not in range(4, 361):
        raise SettingsError(f"An anglestar has from 4 to 360 slices, not {slices!r}.")
    saccades = _saccades(results.on(stimulus))
    which = np.floor(saccades["direction_deg"].to_numpy() / 360 * slices + 0.5).astype(int) % slices
    measures = {
        "Number": None,
        "Total duration (s)": (saccades["offset"] - saccades["onset"]).to_numpy(),
        "Total length (deg)": saccades["amplitude_deg"].to_numpy(),
    }
    figure, step = Figure((s.WIDTH_IN, 2.45)), math.tau / slices
    for place, (title, weights) in enumerate(measures.items()):
        axes = figure.add_axes((place / 3 + 0.055, 0.1, 0.23, 0.7), projection="polar")
        totals = np.bincount(which, weights, slices)
        axes.bar(np.arange(slices) * step, totals, step, color=s.BLUE, edgecolor="white", linewidth=0.3)
        reach = 1.05 * (totals.max() or 1)
        ticks = MaxNLocator(4, integer=weights is None, steps=[1, 2, 5]).tick_values(0, reach)
        rings = [ring for ring in ticks if 0 < ring < reach]
        axes.set_yticks(
            rings, [f"{ring:g}" for ring in rings], size=6.5, ha="center", va="top", path_effects=s.HALO
        )
        axes.set_xticks(np.arange(4) * math.tau / 4, ["0°", "90° (up)", "180°", "−90°"])
        axes.set_title(title, weight="bold")
        axes.set(ylim=(0, reach), rlabel_position=90, axisbelow=False)
        axes.tick_params("x", pad=2)
        axes.grid(color=s.GREY, linewidth=0.4, alpha=0.4)
    return s.captioned(
        figure,
        f"{s.counted(len(saccades), 'merged saccade')} by direction, in {slices} slices; 0° is rightward.",
    )


def largest_clusters(shown: StimulusResults, most: int = LARGEST_CLUSTERS) -> pl.DataFrame:
    return (
        shown["clusters"].filter(pl.col("size") > 1).sort("size", "id", descending=[True, False]).head(most)
    )


@s.styled
def plot_clusters(
    results: ResultsFolder, stimulus: str | None = None, most: int = LARGEST_CLUSTERS
) -> Figure:
    """The largest saccade clusters, each as its mean arrow over its members."""
    shown = results.on(stimulus)
    saccades, clusters = _saccades(shown), largest_clusters(shown, most)
    if clusters.is_empty():
        raise s.NothingToPlot("No two saccades were alike enough to form a cluster.")
    figure, axes = s.over_stimulus(shown)
    head, labels = "-|>" if results.settings.clusters.directed else "<|-|>", s.Labels(shown.size, 0.035)
    opacity = float(np.interp(int(clusters["size"].sum()), (20, 300), (0.7, 0.18)))
    for rank, cluster in enumerate(clusters.iter_rows(named=True)):
        colour = s.COLOURS[rank % len(s.COLOURS)]
        members = saccades.filter(pl.col("cluster") == cluster["id"]).select(ENDS).to_numpy()
        lines = members[:: math.ceil(len(members) / _MOST_MEMBERS)].reshape(-1, 2, 2)
        axes.add_collection(LineCollection(list(lines), colors=colour, linewidths=0.4, alpha=opacity), False)
        start, end = np.reshape([cluster[name] for name in ENDS], (2, 2))
        width = 0.8 + 2.7 * cluster["size"] / clusters["size"][0]
        arrow = FancyArrowPatch(tuple(start), tuple(end), arrowstyle=head, mutation_scale=7 + 2 * width)
        arrow.set(color=colour, linewidth=width, joinstyle="miter", zorder=3)
        arrow.set_path_effects(s.outlined(width))
        axes.add_patch(arrow)
        place = labels.place(start + np.linspace(0, 0.6, 7)[:, None] * (end - start))
        badge = {"boxstyle": "circle,pad=0.2", "facecolor": "white", "edgecolor": colour}
        axes.annotate(str(rank + 1), place, ha="center", va="center", size=6.5, bbox=badge, zorder=4)
    return s.captioned(
        figure,
        f"The largest {len(clusters)} of {s.counted(len(shown['clusters']), 'cluster')}, numbered by rank.",
        "An arrow is a cluster's mean saccade, and is wider for a larger cluster. Thin lines are its members",
        f"(up to {_MOST_MEMBERS}).",
        s.backdrop_note(shown),
    )


def _saccades(shown: StimulusResults) -> pl.DataFrame:
    if (saccades := shown["saccades"]).is_empty():
        raise s.NothingToPlot(s.NO_SACCADES)
    return saccades


def _grid(shown: StimulusResults, sigma_deg: float) -> HeatGrid:
    if not 0.05 <= sigma_deg <= 20:
        raise SettingsError(f"sigma_deg must be from 0.05 to 20, not {sigma_deg!r}.")
    return HeatGrid(shown.size, np.multiply(shown.px_per_deg, sigma_deg))


def _heat_figure(shown: StimulusResults, heat: Heat, label: str) -> Figure:
    if heat.max() < 1e-6:
        raise s.NothingToPlot("All gaze fell outside the stimulus: check the unit and --stimulus-rect.")
    figure, axes = s.over_stimulus(shown)
    level = np.linspace(0, 1, 256)
    colours = colormaps["inferno_r"](0.05 + 0.85 * level)
    colours[:, 3] = 0.85 * np.minimum(level / 0.25, 1) ** 0.7  # where it is cold, the stimulus shows
    scale = ScalarMappable(Normalize(0, heat.max()), ListedColormap(colours))
    extent = (0, shown.size[0], shown.size[1], 0)
    axes.imshow(heat, scale.cmap, vmin=0, vmax=heat.max(), extent=extent, interpolation="none")
    s.colour_bar(figure, axes, scale, label)
    return figure
