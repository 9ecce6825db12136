"""The areas of interest: their outlines, and their measures over the audience."""

import numpy as np
import polars as pl
from matplotlib.figure import Figure
from matplotlib.patches import Polygon

from streamgaze.report import style as s
from streamgaze.report.loading import ResultsFolder, StimulusResults

_MOST_DOTS = 5_000


@s.styled
def plot_areas(results: ResultsFolder, stimulus: str | None = None) -> Figure:
    """Each area's outline over the fixations. A moving one is drawn where it starts, with its path."""
    shown = results.on(stimulus)
    if (shapes := shown["area_shapes"]).is_empty():
        raise s.NothingToPlot("No areas were given, and none were found among the fixations.")
    figure, axes = s.over_stimulus(shown)
    dots = shown.looks.filter(pl.col("type") == "fixation").select("x0", "y0").to_numpy()
    step = len(dots) // _MOST_DOTS + 1
    across = np.interp(len(dots), (200, 2000), (5, 2))
    axes.plot(*dots[::step].T, ".", color=s.INK, markersize=across, markeredgewidth=0, alpha=0.6)
    areas, labels = (
        shapes.group_by("area", maintain_order=True).agg("points").rows(),
        s.Labels(shown.size, 0.09),
    )
    for number, (name, keys) in enumerate(areas):
        colour = s.COLOURS[number % len(s.COLOURS)]
        outlines = np.array([[point.split() for point in key.split(";")] for key in keys], float)
        axes.add_artist(
            Polygon(outlines[0], fill=False, color=colour, lw=1.2, path_effects=s.outlined(1.2), zorder=3)
        )
        axes.plot(*outlines.mean(axis=1).T, "--", color=colour, linewidth=0.9)
        rim = np.vstack([outlines[0], (outlines[0] + np.roll(outlines[0], 1, axis=0)) / 2])
        from_top = np.linalg.norm(rim - (rim[:, 0].mean(), rim[:, 1].min()), axis=1)
        badge = {"boxstyle": "round,pad=0.2", "facecolor": "white", "edgecolor": colour, "linewidth": 0.7}
        place = labels.place(rim[from_top.argsort()])
        axes.annotate(s.short(name), place, ha="center", va="center", size=6.5, bbox=badge, zorder=4)
    return s.captioned(
        figure,
        f"{s.counted(len(areas), 'area')},",
        "found by mean shift over the fixations." if shapes["automatic"].any() else "as given.",
        "Dots are fixations." if step == 1 else f"Dots are one fixation in {step}.",
        "A moving area is drawn at its first key frame, and its path is dashed."
        if len(shapes) > len(areas)
        else "",
        s.backdrop_note(shown),
    )


def area_summary(shown: StimulusResults) -> pl.DataFrame:
    """Means are over all who saw the stimulus, and the median over those who came to the area."""
    measures = (
        shown["areas"]
        .group_by("area", maintain_order=True)
        .agg(
            pl.col("dwell_s", "fixations", "pursuits", "visits").mean(),
            pl.col("first_fixation_s").median(),
            dwell_sd_s=pl.col("dwell_s").std(),
            visitors=(pl.col("visits") > 0).sum(),
            viewers=pl.len(),
        )
    )
    times = shown["area_shapes"].unique("area").select("area", "start", "end")
    return measures.join(times, "area", "left", maintain_order="left")


def transition_summary(shown: StimulusResults) -> pl.DataFrame:
    pairs = shown["transitions"].group_by("from_area", "to_area")
    totals = pairs.agg(pl.col("count").sum(), viewers=pl.col("viewer").n_unique())
    return totals.sort("count", "from_area", "to_area", descending=[True, False, False])
