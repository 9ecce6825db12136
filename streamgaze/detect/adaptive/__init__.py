"""The adaptive detector: two tiny networks on features that are defined in time, not in samples."""

from streamgaze.detect.adaptive.labelling import create

__all__ = ["create"]
