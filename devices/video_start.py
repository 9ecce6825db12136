"""When the video started, on the clock of each recording."""

from collections.abc import Sequence

from streamgaze.errors import SettingsError
from streamgaze.inputs import Mark
from streamgaze.playback_markers import PREFIX
from streamgaze.recording import Recording
from streamgaze.sources import Context

COMMON_START_S = 0.1


def video_starts(recordings: Sequence[Recording], context: Context) -> list[float]:
    chosen = context.settings.frames.video_start
    firsts = [recording.first_t for recording in recordings]
    if isinstance(chosen, float | int):
        starts = [chosen + (r.session.clock_offset_s if r.session else 0.0) for r in recordings]
        if not any(r.first_t + r.duration_s >= start for r, start in zip(recordings, starts, strict=True)):
            raise SettingsError(
                f"--video-start {chosen:g} is after the last sample: give it in seconds on the files' own clock, "
                f"which starts at {min(firsts):g}."
            )
        return starts
    if chosen == "first-sample":
        return firsts
    if chosen is not None:
        return [_marker_time(recording, chosen.removeprefix("marker:")) for recording in recordings]
    if len(sessions := [r.session for r in recordings if r.session]) == len(recordings):
        return [session.origin for session in sessions]
    apart = max(firsts) - min(firsts)
    if apart <= COMMON_START_S:
        return [min(firsts)] * len(recordings)
    driven = all(any(text.startswith(PREFIX) for _, text in r.markers) for r in recordings)
    if context.stimulus.fps and not driven:
        raise SettingsError(
            f"The files start up to {apart:.3g} s apart, so say when the video began: --video-start SECONDS if "
            "they share a clock, first-sample if each starts with the video, or marker:TEXT."
        )
    return firsts


def _marker_time(recording: Recording, text: str) -> float:
    shared = recording.session.shared if recording.session else []
    markers = sorted([*recording.markers, *((m.t, m.text) for m in shared if isinstance(m, Mark))])
    for t, marker in markers:
        if marker.strip() == text.strip():
            return t
    known = ", ".join(repr(marker) for marker in list(dict.fromkeys(m for _, m in markers))[:8])
    raise SettingsError(
        f"{recording.path.name} has no marker {text!r} to start the video at: "
        + (f"its markers include {known}." if known else "give --video-start in seconds or as first-sample.")
    )
