"""When the video started, on the clock of each recording."""

from collections.abc import Sequence

from streamgaze.errors import SettingsError
from streamgaze.playback_markers import is_playback
from streamgaze.recording import Recording
from streamgaze.sources import Context

COMMON_START_S = 0.1


def video_starts(recordings: Sequence[Recording], context: Context) -> list[float]:
    chosen = context.settings.frames.video_start
    firsts = [recording.first_t for recording in recordings]
    if chosen is not None:
        starts = [start_of(recording, chosen) for recording in recordings]
        reached = any(r.first_t + r.duration_s >= start for r, start in zip(recordings, starts, strict=True))
        if not reached and not isinstance(chosen, str):
            raise SettingsError(
                f"--video-start {chosen:g} is after the last sample: give it in seconds on the files' own clock, "
                f"which starts at {min(firsts):g}."
            )
        return starts
    if len(sessions := [(r, r.session) for r in recordings if r.session]) == len(recordings):
        return [
            session.origin if (own := session.showing.video_start) is None else start_of(recording, own)
            for recording, session in sessions
        ]
    apart = max(firsts) - min(firsts)
    if apart <= COMMON_START_S:
        return [min(firsts)] * len(recordings)
    driven = all(any(is_playback(text) for _, text in r.markers) for r in recordings)
    if context.stimulus.fps and not driven:
        raise SettingsError(
            f"The files start up to {apart:.3g} s apart, so say when the video began: --video-start SECONDS if "
            "they share a clock, first-sample if each starts with the video, or marker:TEXT."
        )
    return firsts


def start_of(recording: Recording, chosen: float | str) -> float:
    if not isinstance(chosen, str):
        return chosen + (recording.session.clock_offset_s if recording.session else 0.0)
    if chosen == "first-sample":
        return recording.first_t
    return _marker_time(recording, chosen.removeprefix("marker:"))


def _marker_time(recording: Recording, text: str) -> float:
    markers = sorted([*recording.markers, *(recording.session.marks() if recording.session else ())])
    for t, marker in markers:
        if marker.strip() == text.strip():
            return t
    known = ", ".join(repr(marker) for marker in list(dict.fromkeys(m for _, m in markers))[:8])
    raise SettingsError(
        f"{recording.path.name} has no marker {text!r} to start the video at: "
        + (f"its markers include {known}." if known else "give --video-start in seconds or as first-sample.")
    )
