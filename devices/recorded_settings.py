"""Where the settings that sessions were recorded with meet those that they are replayed with."""

from collections.abc import Sequence

import msgspec

from streamgaze.recording import Recording
from streamgaze.sources import Context
from streamgaze.stimulus import SCREEN


def adopt_drawn_areas(recordings: Sequence[Recording], context: Context) -> list[str]:
    """The areas that a session ended with hold throughout, unless others are given. Returns any remarks."""
    remarks = []
    for recording in recordings:
        if recording.session and recording.session.drawn:
            at_start, at_end = recording.session.drawn
            if context.settings.areas in (at_start, at_end):
                context.settings = msgspec.structs.replace(context.settings, areas=at_end)
            else:
                remarks.append(
                    f"The areas drawn in {recording.path.name} are not used, as others were given first."
                )
    return remarks


def overruled(recordings: Sequence[Recording], context: Context) -> list[str]:
    """Remarks on sessions that showed something else, elsewhere or at another time than is now assumed."""
    showings = {r.path: r.session.showing for r in recordings if r.session}
    name, rect, start = (
        context.stimulus.name,
        context.settings.stimulus.rect,
        context.settings.frames.video_start,
    )
    remarks = []
    for path, own in showings.items():
        differences = []
        if own.stimulus not in (SCREEN, name):
            differences.append((f"the stimulus '{own.stimulus}'", f"'{name}'"))
        # That nothing was said on the day matters only beside another session that did say.
        if own.rect != rect and (own.rect or len(showings) > 1):
            differences.append((_flag("--stimulus-rect", own.rect), _flag("--stimulus-rect", rect)))
        if start not in (None, own.video_start) and (own.video_start is not None or len(showings) > 1):
            differences.append((_flag("--video-start", own.video_start), _flag("--video-start", start)))
        remarks += [
            f"{path.name} was recorded with {then}, but is analysed with {now}. If that is wrong, analyse it apart."
            for then, now in differences
        ]
    return remarks


def _flag(name: str, value: tuple[float, ...] | float | str | None) -> str:
    if isinstance(value, tuple):
        value = ",".join(f"{number:g}" for number in value)
    return f"no {name}" if value is None else f"{name} {value}"
