"""The settings of an analysis, as a paragraph for a methods section."""

from collections.abc import Iterator

import msgspec
import polars as pl

from streamgaze.report.loading import ResultsFolder
from streamgaze.report.style import counted
from streamgaze.settings import Settings

DESCRIPTIONS = {
    "adaptive": "uses two small neural networks on features of gaze velocity and drift, scaled by each viewer's "
    "noise, to label fixations, saccades, post-saccadic oscillations and smooth pursuit",
    "ivt": "takes runs of samples under a velocity threshold as fixations, and merges those close in time and place",
    "idt": "grows a window of samples into a fixation for as long as its horizontal plus vertical range stays "
    "within a dispersion threshold",
    "projection": "finds fixations where dense stretches of the horizontal and vertical histograms of gaze cross, "
    "in a sliding window, and slices them by time (Urruty et al., 2007)",
    "mixture": "fits a mixture of two Gaussians to the lengths of gaze steps as they come, and takes runs of "
    "steps from the slower one as fixations",
    "mst": "builds a minimum spanning tree over gaze positions in a sliding window, cuts the edges that are long "
    "for their neighbourhood, and slices the remaining groups by time into fixations",
}
_UNITS = {"_s_deg2": " s/deg²", "_deg_s": "°/s", "_deg": "°", "_px": " px", "_s": " s"}


def methods_paragraph(results: ResultsFolder) -> str:
    """It names only the steps that had data to work on."""
    settings = results.settings
    sentences = [*_recording(results), _detection(settings)]
    if len(results["saccades"]):
        sentences += _saccades(settings)
    if results["frames"]["gini"].count():
        sentences += _frames(results)
    if len(shapes := results["area_shapes"]):
        found = settings.auto_areas
        sentences.append(
            f"Areas of interest were found by mean shift over the fixations (bandwidth "
            f"{_exact(found.bandwidth_deg)}°), keeping those with at least {_exact(100 * found.min_share)}% of them."
            if shapes["automatic"].any()
            else "Areas of interest were defined by the experimenter."
        )
        sentences.append("Dwell time in an area counts both fixations and pursuits.")
    return " ".join(sentences)


def _exact(value: object) -> str:
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def _span(values: pl.Series) -> str:
    ordered = values.drop_nulls().sort()
    return " to ".join(dict.fromkeys(map(_exact, (ordered[0], ordered[-1]))))


def _recording(results: ResultsFolder) -> Iterator[str]:
    quality = results["quality"]
    rates = f", sampled at {_span(quality['rate_hz'].round())} Hz," if quality["rate_hz"].count() else ""
    yield f"Gaze from {counted(len(quality), 'viewer')}{rates} was analysed with streamgaze {results.settings.version}."
    if len(quality):
        names = ("width_px", "height_px", "width_cm", "height_cm", "distance_cm")
        yield "Angles are for a screen of {} × {} px and {} × {} cm, seen from {} cm.".format(
            *(_span(quality[name]) for name in names)
        )


def _detection(settings: Settings) -> str:
    name, values = str(settings.detector.__struct_config__.tag), []
    for option, value in msgspec.structs.asdict(settings.detector).items():
        suffix = next((suffix for suffix in _UNITS if option.endswith(suffix)), "")
        values.append(
            f"{option.removesuffix(suffix).replace('_', ' ')} {_exact(value)}{_UNITS.get(suffix, '')}"
        )
    return (
        f"Events were found by its “{name}” detector, which {DESCRIPTIONS[name]}. "
        f"Its settings were: {', '.join(values)}."
    )


def _saccades(settings: Settings) -> Iterator[str]:
    merger, clusters = settings.merger, settings.clusters
    yield (
        f"Successive saccades were merged if their directions differed by under {_exact(merger.max_angle_deg)}° "
        f"and the fixation between them lasted under {_exact(merger.max_fixation_s)} s; those shorter than "
        f"{_exact(merger.min_length_deg)}° were then dropped."
    )
    yield (
        "On each stimulus they were clustered hierarchically, "
        f"first by {'direction' if clusters.directed else 'orientation'} "
        f"({clusters.angle_linkage} linkage, cutoff {_exact(clusters.angle_cutoff_deg)}°) and then by distance "
        f"({clusters.distance_linkage} linkage, cutoff {_exact(clusters.distance_cutoff_px)} px), with a minimum "
        f"cluster size of {clusters.min_size}."
    )


def _frames(results: ResultsFolder) -> Iterator[str]:
    chosen, accepted = results.settings.frames, results["frames"]["accepted"]
    yield (
        f"In each frame ({_span(results['stimuli']['fps'].round(3))} per second), each viewer gave their mean position "
        "during fixation or pursuit. The dispersion of these points was measured by the Gini index on a grid of "
        f"{chosen.grid[0]} × {chosen.grid[1]} and by the bivariate contour ellipse area "
        f"(BVCEA, k = {_exact(chosen.bvcea_k)}), after Urruty et al. (2007)."
    )
    yield (
        f"A frame was accepted if at least {_exact(100 * chosen.quorum)}% of the viewers gave a point "
        f"({accepted.sum():,} of {counted(len(accepted), 'frame')})."
    )
    if results["frames"]["bvcea_px2"].count():
        yield (
            "Key moments were stretches of accepted frames in which dispersion stayed low for that stimulus, and "
            "chance levels came from the points of earlier frames."
        )
