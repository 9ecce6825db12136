"""Settings that are possible, but more likely a slip."""

import math

from streamgaze.screen import ScreenSettings
from streamgaze.settings import Settings

_USUAL_WIDTH_DEG = (6, 120)  # from a phone at arm's length to a headset
_USUAL_DISTANCE_CM = (10, 300)


def geometry_doubts(settings: Settings) -> list[str]:
    """Millimetres or metres in place of centimetres would make every degree wrong, and nothing would fail."""
    screens = [settings.screen, *(settings.screen.under(own) for own in settings.viewers.values())]
    doubts = dict.fromkeys(filter(None, map(_doubt, screens)))
    return [f"Check the geometry: {doubt}. Size and distance must both be in cm." for doubt in doubts]


def _doubt(screen: ScreenSettings) -> str | None:
    width, distance = screen.width_cm, screen.distance_cm
    if width and distance:
        angle = 2 * math.degrees(math.atan(width / 2 / distance))
        if not _USUAL_WIDTH_DEG[0] <= angle <= _USUAL_WIDTH_DEG[1]:
            return f"a screen {width:g} cm wide at {distance:g} cm spans {angle:.0f} degrees"
    elif distance and not _USUAL_DISTANCE_CM[0] <= distance <= _USUAL_DISTANCE_CM[1]:
        return f"a distance of {distance:g} cm is unusual"
    return None
