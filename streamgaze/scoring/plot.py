"""A recording's traces, with a strip of labels for each coder and detector."""

import math
import warnings
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from streamgaze.detect.samples import BLINK, FIXATION, OTHER, PSO, PURSUIT, SACCADE
from streamgaze.kernels import Floats
from streamgaze.scoring.codes import NAMES
from streamgaze.scoring.measures import BREAK_S, Clock, Labels
from streamgaze.screen import Screen

LONGEST_PANEL_S = 5.5
MAX_PANELS = 6
# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = {
    FIXATION: "#56B4E9",
    SACCADE: "#D55E00",
    PSO: "#F0E442",
    PURSUIT: "#0072B2",
    BLINK: "#000000",
    OTHER: "#DDDDDD",
}
_WIDTH_IN, _TRACE_IN, _STRIP_IN, _GAP_IN, _HEAD_IN = 15, 1.7, 0.17, 0.5, 0.6

Strips = Mapping[str, Labels]


def plot_labels(
    path: Path, title: str, t: Floats, x: Floats, y: Floats, screen: Screen, coders: Strips, detectors: Strips
) -> bool:
    """Write a picture, and say whether all of the recording fitted. If not, panels are spread over it."""
    clock = Clock.of(t)
    # Pauses between trials and jumps of the clock would leave panels empty.
    steps = np.where(clock.joined, np.diff(t), BREAK_S)
    elapsed = np.maximum.accumulate(np.append(0, np.cumsum(steps)))
    length_s = elapsed[-1] + 1e-3
    panel_s = length_s / math.ceil(length_s / LONGEST_PANEL_S)
    pages = np.unique(elapsed // panel_s)
    shown = pages[np.linspace(0, len(pages) - 1, min(len(pages), MAX_PANELS)).round().astype(int)]
    if len(shown) < len(pages):
        title += f" ({len(shown)} of {len(pages)} stretches of {panel_s:.1f} s)"
    strips = [*coders.items(), *detectors.items()]
    panel_in = _TRACE_IN + _STRIP_IN * len(strips) + _GAP_IN
    height = _HEAD_IN + panel_in * len(shown)
    # Names stay text even with a $ in them, and a letter that the font lacks is not worth a warning.
    with rc_context({"text.parse_math": False, "font.size": 9}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure = Figure((_WIDTH_IN, height))
        for number, page in enumerate(shown, 1):
            start, bottom = page * panel_s, height - _HEAD_IN - number * panel_in + _GAP_IN
            rows = slice(*np.searchsorted(elapsed, (start, start + panel_s)))
            tall = _STRIP_IN * len(strips)
            below = figure.add_axes((0.09, bottom / height, 0.9, tall / height))
            above = figure.add_axes((0.09, (bottom + tall) / height, 0.9, _TRACE_IN / height), sharex=below)
            part = Clock(elapsed[rows], clock.step_s, clock.joined[rows.start : rows.stop - 1])
            _draw_traces(above, part, x[rows], y[rows], screen)
            _draw_strips(below, part, [(name, labels[rows]) for name, labels in strips], len(coders))
            below.set_xlim(start, start + panel_s)
        below.set_xlabel(
            "Seconds of data" if clock.joined.all() else "Seconds of data, with pauses shortened"
        )
        keys = [*above.get_lines(), *(Patch(color=shade, label=NAMES[n]) for n, shade in COLOURS.items())]
        figure.legend(handles=keys, loc="upper right", ncols=len(keys), frameon=False)
        figure.text(0.09, 1 - 0.5 / height, title, size=11, weight="bold")
        figure.savefig(path, dpi=110)
    return len(shown) == len(pages)


def _draw_traces(axes: Axes, clock: Clock, x: Floats, y: Floats, screen: Screen) -> None:
    breaks = np.flatnonzero(~clock.joined) + 1
    for name, values, shade in (("x", x, "#000000"), ("y", y, "#CC79A7")):
        t, values = (np.insert(column, breaks, math.nan) for column in (clock.t, values))
        axes.plot(t, values, color=shade, linewidth=0.8, label=name)
    # Wild values around a blink must not flatten the rest.
    low, high = axes.get_ylim()
    reach = max(screen.width_px, screen.height_px)
    if low < reach and high > 0:
        axes.set_ylim(max(low, -0.1 * reach), min(high, 1.1 * reach))
    axes.set_ylabel("Pixels")
    axes.tick_params(bottom=False, labelbottom=False)


def _draw_strips(axes: Axes, clock: Clock, strips: list[tuple[str, Labels]], coders: int) -> None:
    for place, (_, labels) in enumerate(strips):
        for label, shade in COLOURS.items():
            first, last = (clock.t[rows] for rows in clock.runs(labels == label))
            spans = list(zip(first - clock.step_s / 2, last - first + clock.step_s, strict=True))
            axes.broken_barh(spans, (place - 0.4, 0.8), facecolors=shade)
    axes.axhline(coders - 0.5, color="black", linewidth=0.8)
    axes.set_yticks(range(len(strips)), [name[:20] for name, _ in strips])
    axes.set_ylim(len(strips) - 0.5, -0.5)
    axes.tick_params(left=False)
