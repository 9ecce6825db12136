"""Play viewers as LSL outlets."""

import asyncio
from collections.abc import Callable
from typing import Any

import msgspec
import numpy as np

from streamgaze.device import Floats

from ..rehearsal import Actor, Show
from .description import GEOMETRY_TAG
from .library import lsl_to_ours, pylsl

LINGER_S = 1.0  # an outlet that closes discards what it has not sent
OTHERS_WAIT_S = 5.0  # after the first reader, since that may want only some of the streams


async def simulate_lsl(show: Show, say: Callable[[str], None]) -> None:
    outlets = [pylsl.StreamOutlet(_described(actor)) for actor in show.actors]
    for actor in show.actors:
        say(f"Sending lsl://{actor.name} at {actor.rate_hz:g} Hz.")
    if not show.loop_s:
        say("Waiting for a reader. Ctrl-C stops.")
        await _wait_for_readers(outlets)
    say("Playing. Ctrl-C stops.")
    offset = lsl_to_ours()

    def send(number: int, t: Floats, x: Floats, y: Floats) -> None:
        outlets[number].push_chunk(np.column_stack((x, y)), (t - offset).tolist())

    await show.perform(send)
    await asyncio.sleep(LINGER_S)


async def _wait_for_readers(outlets: list[Any]) -> None:
    step_s, waited_s = 0.05, 0.0
    while not all(read := [outlet.have_consumers() for outlet in outlets]) and waited_s < OTHERS_WAIT_S:
        await asyncio.sleep(step_s)
        waited_s += step_s * any(read)


def _described(actor: Actor) -> Any:
    info = pylsl.StreamInfo(actor.name, "Gaze", 2, actor.rate_hz, "double64", f"streamgaze-{actor.name}")
    channels = info.desc().append_child("channels")
    for axis in "xy":
        channel = channels.append_child("channel")
        fields = {"label": axis, "eye": "both", "type": f"Screen{axis.upper()}", "unit": "pixels"}
        for tag, text in fields.items():
            channel.append_child_value(tag, text)
    geometry = info.desc().append_child(GEOMETRY_TAG)
    for name, size in msgspec.structs.asdict(actor.screen).items():
        if name.endswith(("_px", "_cm")) and size:
            geometry.append_child_value(name, str(float(size)))
    return info
