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
    "read": "devices.files.reading",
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
