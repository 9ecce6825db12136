"""Markers with which a lab's own player drives the timeline, such as `streamgaze:seek 12.5`."""

import msgspec

from streamgaze.errors import SettingsError
from streamgaze.inputs import Input, Note, Playback
from streamgaze.settings import checked

PREFIX = "streamgaze:"


def is_playback(text: str) -> bool:
    return text.lstrip().lower().startswith(PREFIX)


def playback_in(text: str, t: float, origin: float, viewer: str | None) -> list[Input]:
    """What a marker asks for: nothing, a change of playback, or a note on why it cannot be understood."""
    if not is_playback(text):
        return []
    body = text.strip()[len(PREFIX) :].strip()
    action, _, argument = body.partition(" ")
    try:
        if body.startswith("{"):
            fields = msgspec.json.decode(body)
        elif action.lower() == "start":
            fields = {"action": "start", "stimulus": argument.strip() or None}
        else:
            fields = {"action": action.lower(), "position": float(argument) if argument else None}
        return [checked({"viewer": viewer, **fields, "t": t, "origin": origin}, Playback)]
    except (ValueError, RecursionError) as error:
        cause = error if isinstance(error, SettingsError) else "Write it like streamgaze:seek 12.5."
        return [Note(f"The marker {text[:80]!r} was not understood. {cause}", viewer, "error")]
