"""The adaptive detector: three tiny networks, and rules that make whole events of what they say."""

from streamgaze.detect.adaptive.labelling import create

__all__ = ["create"]
