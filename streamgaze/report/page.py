"""Write report.html and figures/ for a folder of results."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from streamgaze.errors import OutputError
from streamgaze.report import areas, maps, scanpaths, timeline
from streamgaze.report.figures import Picture, save
from streamgaze.report.files import FIGURES, LISTING, PAGE, REPORT_FILES, remove_report
from streamgaze.report.loading import ResultsFolder, load_results
from streamgaze.report.methods import methods_paragraph
from streamgaze.report.style import NothingToPlot, counted
from streamgaze.results.folder import refuse_to_overwrite, staged

MOST_STIMULI, MOST_ROWS = 12, 30
POOR_LOSS, POOR_RMS_DEG = 0.25, 0.5
_PLOTS: dict[str, Callable[[ResultsFolder, str], Figure]] = {
    "scanpaths": scanpaths.plot_scanpaths,
    "gaze_heat": maps.plot_gaze_heat,
    "saccade_heat": maps.plot_saccade_heat,
    "anglestar": maps.plot_anglestar,
    "clusters": maps.plot_clusters,
    "dispersion": timeline.plot_dispersion,
    "key_moments": timeline.plot_key_moments,
    "areas": areas.plot_areas,
}
_AS_PDF = {"anglestar", "clusters", "dispersion", "areas"}


def write_report(
    folder: str | Path, overwrite: bool = False, progress: Callable[[float], None] = lambda share: None
) -> Path:
    """Returns the page's path."""
    results, folder = load_results(folder), Path(folder)
    if not overwrite:
        refuse_to_overwrite(folder, REPORT_FILES)
    names, sections = results.stimuli[:MOST_STIMULI], []
    remove_report(folder)
    with staged(folder, overwrite=False) as scratch, staged(folder / FIGURES, overwrite=False) as figures:
        for number, name in enumerate(names, 1):
            prefix = f"{number:02}_{re.sub('[^A-Za-z0-9]+', '_', name)[:30]}_" if len(names) > 1 else ""
            sections.append(_section(results, name, figures, prefix))
            progress(number / len(names))
        files = sorted(path.name for path in figures.iterdir())
        for path in (folder / PAGE, *(folder / FIGURES / file for file in files)):
            if path.exists():
                raise OutputError(f"{path} is not from an earlier report: move or rename it.")
        if files:
            (figures / LISTING).write_text("\n".join(files), "utf-8")
        (scratch / PAGE).write_text(_page(results, sections), "utf-8")
    return folder / PAGE


def _section(results: ResultsFolder, name: str, folder: Path, prefix: str) -> dict[str, Any]:
    shown, figures = results.on(name), dict[str, Picture | str]()
    for kind, plot in _PLOTS.items():
        try:
            figures[kind] = save(plot(results, name), folder, prefix + kind, kind in _AS_PDF)
        except NothingToPlot as reason:
            figures[kind] = str(reason)
    tables = {
        "clusters": maps.largest_clusters(shown),
        "moments": shown["key_moments"],
        "areas": areas.area_summary(shown),
        "transitions": areas.transition_summary(shown),
    }
    rows = {kind: table.to_dicts() for kind, table in tables.items()}
    return {**shown.facts, "picture_problem": shown.picture_problem, "figures": figures, **rows}


def _page(results: ResultsFolder, sections: list[dict[str, Any]]) -> str:
    templates = Environment(
        loader=PackageLoader("streamgaze.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    templates.filters.update(counted=counted, number=_number)
    markers = results["markers"].group_by("text", "stimulus", maintain_order=True)
    notices = (
        results["notices"].group_by("level", "text", maintain_order=True).agg(pl.col("viewer").drop_nulls())
    )
    return templates.get_template("report.html").render(
        name=results.folder.resolve().name,
        suffix=results.suffix,
        stimulus_count=len(results.stimuli),
        sections=sections,
        counts=dict(results["events"]["type"].value_counts().rows()),
        viewers=_viewers(results),
        notices=notices.sort("level", maintain_order=True).to_dicts(),
        markers=markers.agg(count=pl.len(), first=pl.col("stimulus_t").min()).to_dicts(),
        methods=methods_paragraph(results),
        settings=results.settings_text,
        most_rows=MOST_ROWS,
        poor_loss=POOR_LOSS,
        poor_rms_deg=POOR_RMS_DEG,
    )


def _number(value: float | None, decimals: int = 0, scale: float = 1) -> str:
    return "–" if value is None else f"{value * scale:z,.{decimals}f}".replace("-", "−")


def _viewers(results: ResultsFolder) -> list[dict[str, Any]]:
    """Each one's quality, with the reasons to doubt it."""
    fixations = results["events"].filter(pl.col("type") == "fixation").group_by("viewer")
    totals = fixations.agg(fixations=pl.len(), median_s=pl.col("duration_s").median())
    viewers = results["quality"].join(totals, "viewer", "left", maintain_order="left").to_dicts()
    for viewer in viewers:
        checks = {
            "high loss": (viewer["loss"] or 0) > POOR_LOSS,
            "noisy": (viewer["rms_deg"] or 0) > POOR_RMS_DEG,
            "no fixations": not viewer["fixations"],
            "clock jumped": viewer["clock_jumps"],
        }
        viewer["flags"] = [flag for flag, raised in checks.items() if raised]
    return viewers
