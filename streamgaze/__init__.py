"""Real-time gaze processing: fixations, saccade clusters and the dispersion of an audience's gaze."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from streamgaze.detect.detector import Detector as Detector
    from streamgaze.detect.detector import detector as detector
    from streamgaze.detect.detector import label_samples as label_samples
    from streamgaze.devices.files.reading import read as read
    from streamgaze.errors import StreamgazeError as StreamgazeError
    from streamgaze.feed.client import connect as connect
    from streamgaze.frames.dispersion import bvcea as bvcea
    from streamgaze.frames.dispersion import gini as gini
    from streamgaze.report.areas import plot_areas as plot_areas
    from streamgaze.report.loading import load_results as load_results
    from streamgaze.report.maps import plot_anglestar as plot_anglestar
    from streamgaze.report.maps import plot_clusters as plot_clusters
    from streamgaze.report.maps import plot_gaze_heat as plot_gaze_heat
    from streamgaze.report.maps import plot_saccade_heat as plot_saccade_heat
    from streamgaze.report.methods import methods_paragraph as methods_paragraph
    from streamgaze.report.page import write_report as write_report
    from streamgaze.report.scanpaths import plot_scanpaths as plot_scanpaths
    from streamgaze.report.timeline import plot_dispersion as plot_dispersion
    from streamgaze.report.timeline import plot_key_moments as plot_key_moments
    from streamgaze.saccades.clustering import cluster_saccades as cluster_saccades
    from streamgaze.screen import Screen as Screen

# Each is imported on first use, so that `--help` and feed clients do not wait for numba.
_HOMES = {
    "Detector": "detect.detector",
    "Screen": "screen",
    "StreamgazeError": "errors",
    "bvcea": "frames.dispersion",
    "cluster_saccades": "saccades.clustering",
    "connect": "feed.client",
    "detector": "detect.detector",
    "gini": "frames.dispersion",
    "label_samples": "detect.detector",
    "load_results": "report.loading",
    "methods_paragraph": "report.methods",
    "plot_anglestar": "report.maps",
    "plot_areas": "report.areas",
    "plot_clusters": "report.maps",
    "plot_dispersion": "report.timeline",
    "plot_gaze_heat": "report.maps",
    "plot_key_moments": "report.timeline",
    "plot_saccade_heat": "report.maps",
    "plot_scanpaths": "report.scanpaths",
    "read": "devices.files.reading",
    "write_report": "report.page",
}
__all__ = list(_HOMES)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'streamgaze' has no attribute '{name}'")
        globals()[name] = getattr(import_module(f"streamgaze.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
