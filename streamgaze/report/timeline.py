"""The audience's dispersion over time, and stills of its key moments."""

import math

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Ellipse, Patch
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter
from numpy.typing import NDArray

from streamgaze.report import style as s
from streamgaze.report.loading import ResultsFolder, StimulusResults

MOST_STILLS, _MOST_MARKERS = 9, 500
_GATHERED, _UNDER_QUORUM = "#FBE3B0", "#D8D8D8"
_LEFT, _WIDTH = 0.115, 0.87


@s.styled
def plot_dispersion(results: ResultsFolder, stimulus: str | None = None) -> Figure:
    """Gini and BVCEA in each frame, with chance, key moments, scatter peaks and markers."""
    shown = results.on(stimulus)
    frames, moments, peaks = _frames(shown), shown["key_moments"], shown["scatter_peaks"]
    step, settings = 1 / shown.facts["fps"], results.settings.frames
    t, accepted = frames["t"].to_numpy(), frames["accepted"].to_numpy()
    gaps = np.flatnonzero(np.diff(frames["frame"].to_numpy()) > 1) + 1
    edges = np.flatnonzero(np.diff(~accepted, prepend=False, append=False)).reshape(-1, 2)
    under = [(t[first], t[last - 1] + step - t[first]) for first, last in edges]
    figure = Figure((s.WIDTH_IN, 4.2))
    upper = figure.add_axes((_LEFT, 0.52, _WIDTH, 0.37), ylabel="Gini", ylim=(-0.02, 1.02))
    lower = figure.add_axes((_LEFT, 0.11, _WIDTH, 0.37), sharex=upper, ylabel="BVCEA (px²)")
    for axes, measure, chance in ((upper, "gini", "gini_chance"), (lower, "bvcea_px2", "bvcea_chance_px2")):
        for spans, colour in (
            (moments.select("onset", "duration_s").rows(), _GATHERED),
            (under, _UNDER_QUORUM),
        ):
            axes.broken_barh(spans, (0, 1), transform=axes.get_xaxis_transform(), color=colour, linewidth=0)
        for name, kept, colour, dashes in (
            (measure, ~accepted, "#999999", "-"),
            (chance, accepted, s.INK, "--"),
            (measure, accepted, s.BLUE, "-"),
        ):
            values = np.insert(np.where(kept, frames[name].to_numpy(), math.nan), gaps, math.nan)
            axes.plot(np.insert(t, gaps, t[gaps]), values, dashes, color=colour, linewidth=0.8)
        axes.plot(peaks["t"].to_numpy(), peaks[measure].to_numpy(), "v", color=s.VERMILION, markersize=4)
        axes.spines[["top", "right"]].set_visible(False)
    upper.tick_params(labelbottom=False)
    lower.set(xlabel="Time on the stimulus (s)", xlim=(t[0], t[-1] + step))
    _scale_areas(lower, frames["bvcea_px2"].to_numpy())
    middles = ((moments["onset"] + moments["offset"]) / 2).to_numpy()
    for place in _spaced(upper, middles):
        upper.annotate(
            str(place + 1),
            (middles[place], 1.01),
            xycoords=upper.get_xaxis_transform(),
            ha="center",
            va="bottom",
            weight="bold",
        )
    marked = _draw_markers(upper, lower, shown)
    entries = [
        ("Audience", Line2D([], [], color=s.BLUE, lw=0.8), True),
        ("Chance", Line2D([], [], color=s.INK, ls="--", lw=0.8), frames["gini_chance"].count()),
        ("Key moment", Patch(color=_GATHERED), len(moments)),
        ("Scatter peak", Line2D([], [], color=s.VERMILION, marker="v", ms=4, ls=""), len(peaks)),
        ("Under quorum", Patch(color=_UNDER_QUORUM), len(under)),
        ("Marker", Line2D([], [], color=s.GREEN, ls=":"), marked),
    ]
    labels, handles = zip(*((label, handle) for label, handle, used in entries if used), strict=True)
    figure.legend(handles, labels, loc="upper center", ncols=6, columnspacing=1.4, handlelength=1.6)
    return s.captioned(
        figure,
        f"Lower values mean that gaze is more gathered. Gini is on a grid of {settings.grid[0]} × {settings.grid[1]}.",
        f"{accepted.sum():,} of {s.counted(len(t), 'frame')} met the quorum of {100 * settings.quorum:g}% of viewers.",
        "Chance is what as many points from earlier in the stimulus would give.",
        f"Only the first {_MOST_MARKERS} markers are drawn." if marked > _MOST_MARKERS else "",
    )


@s.styled
def plot_key_moments(results: ResultsFolder, stimulus: str | None = None) -> Figure:
    """The most gathered frame of each of the longest key moments, with the gaze on it."""
    shown = results.on(stimulus)
    frames, moments = _frames(shown), shown["key_moments"].with_row_index("number", 1)
    if frames["bvcea_px2"].count() == 0:
        raise s.NothingToPlot("Key moments need at least three viewers on the same frames.")
    if moments.is_empty():
        raise s.NothingToPlot("There is no key moment: gaze never stayed more gathered than usual.")
    chosen = moments.sort("duration_s", descending=True, maintain_order=True).head(MOST_STILLS).sort("number")
    stills = shown.stills(chosen["frame"].to_list())
    columns = min(len(chosen), 2) if len(chosen) <= 4 else 3
    rows, pitch = math.ceil(len(chosen) / columns), s.WIDTH_IN / columns
    height = min((pitch - 0.08) * shown.size[1] / shown.size[0], 4)
    total = rows * (height + 0.26)
    figure = Figure((s.WIDTH_IN, total))
    for place, moment in enumerate(chosen.iter_rows(named=True)):
        row, column = divmod(place, columns)
        bottom = 1 - (row + 1) / rows + 0.03 / total
        axes = figure.add_axes(
            ((column * pitch + 0.04) / s.WIDTH_IN, bottom, (pitch - 0.08) / s.WIDTH_IN, height / total)
        )
        gaze = gaze_at(shown.looks, moment["t"] + 0.5 / shown.facts["fps"])
        axes.scatter(
            gaze[:, 0], gaze[:, 1], s=9, color=s.ORANGE, edgecolors="black", linewidths=0.4, zorder=3
        )
        axes.add_patch(
            _ellipse(frames.filter(pl.col("frame") == moment["frame"]), results.settings.frames.bvcea_k)
        )
        s.show_stimulus(axes, shown.size, stills.get(moment["frame"]))
        axes.set(xticks=[], yticks=[])
        title = "{number}:  {onset:.1f} to {offset:.1f} s, frame {frame}".format_map(moment)
        axes.set_title(title, loc="left", pad=3)
    return s.captioned(
        figure,
        "The most gathered frame of each key moment. A dot is a viewer's fixation at that time, or their place",
        "along a pursuit. The ellipse is the BVCEA.",
        f"The {len(chosen)} longest of {len(moments):,} are shown." if len(chosen) < len(moments) else "",
    )


def gaze_at(looks: pl.DataFrame, time: float) -> NDArray[np.float64]:
    along = (time - pl.col("stimulus_t")) / pl.col("duration_s")
    places = (pl.col(f"{axis}0") * (1 - along) + pl.col(f"{axis}1") * along for axis in "xy")
    return looks.filter(along.is_between(0, 1)).unique("viewer", keep="last").select(places).to_numpy()


def _frames(shown: StimulusResults) -> pl.DataFrame:
    if len(shown.results["quality"]) < 2:
        raise s.NothingToPlot("There is only one viewer, and this compares the viewers of an audience.")
    if not shown.facts["fps"]:
        raise s.NothingToPlot("There are no frames, as neither --fps nor --video was given.")
    if (frames := shown["frames"])["gini"].count() == 0:
        raise s.NothingToPlot("No frame holds a fixation or a pursuit from two viewers or more.")
    return frames


def _ellipse(frame: pl.DataFrame, k: float) -> Ellipse:
    x, y, across, down, shared = frame.select("x", "y", "sd_x_px", "sd_y_px", "covariance_px2").row(0)
    variances, directions = np.linalg.eigh([[across**2, shared], [shared, down**2]])
    width, height = 2 * np.sqrt(2 * k * variances.clip(0))
    angle = math.degrees(math.atan2(directions[1, 0], directions[0, 0]))
    return Ellipse(
        (x, y), width, height, angle=angle, fill=False, color=s.BLUE, path_effects=s.outlined(1), zorder=2
    )


def _scale_areas(axes: Axes, areas: NDArray[np.float64]) -> None:
    if not (areas > 0).any():
        note = "BVCEA needs three viewers who look at different points."
        axes.text(0.5, 0.5, note, transform=axes.transAxes, ha="center", color=s.GREY)
        axes.set_yticks([])
        return
    axes.set_yscale("log", nonpositive="mask")
    low, high = axes.get_ylim()
    axes.yaxis.set_major_locator(LogLocator(subs=(1,) if high / low > 100 else (1, 2, 5)))
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    axes.yaxis.set_minor_formatter(NullFormatter())


def _draw_markers(upper: Axes, lower: Axes, shown: StimulusResults) -> int:
    """Many viewers may each have the same marker at the same time. It is drawn once."""
    markers = shown["markers"].filter(pl.col("stimulus_t").is_between(*lower.get_xlim())).sort("stimulus_t")
    markers = markers.filter(pl.struct("text", pl.col("stimulus_t").round(1)).is_first_distinct())
    times = markers["stimulus_t"].to_numpy()[:_MOST_MARKERS]
    for axes in (upper, lower):
        axes.vlines(times, 0, 1, transform=axes.get_xaxis_transform(), colors=s.GREEN, linestyles=":", lw=0.8)
    for place in _spaced(lower, times):
        lower.annotate(
            s.short(markers["text"][place] or ""),
            (times[place], 0.02),
            (2, 0),
            lower.get_xaxis_transform(),
            "offset points",
            rotation=90,
            va="bottom",
            size=6.5,
            path_effects=s.HALO,
        )
    return len(markers)


def _spaced(axes: Axes, times: NDArray[np.float64]) -> list[int]:
    """Which of these sorted times have room for a label."""
    room, places = np.ptp(axes.get_xlim()) / 35, list[int]()
    for place, time in enumerate(times):
        if not places or time - times[places[-1]] >= room:
            places.append(place)
    return places
