"""Play a show as a lab computer's forwarder would."""

from collections.abc import Callable

from streamgaze.device import Device
from streamgaze.inputs import Announce, Chunk

from ..rehearsal import Show
from .address import parse_address
from .forwarder import Forwarder


async def simulate_mqtt(show: Show, address: str, say: Callable[[str], None]) -> None:
    broker, actors = parse_address(address), show.actors
    async with Forwarder(
        broker, "simulator", lambda notice: say(notice.text), show.clock_offset_s
    ) as forwarder:
        forwarder.send(Announce(a.name, Device("Simulated tracker", given=a.screen), 0, 0, 0) for a in actors)
        say(f"Playing {len(actors)} viewer(s). Read them with: streamgaze run {broker.name}")
        await show.perform(lambda number, t, x, y: forwarder.send([Chunk(actors[number].name, t, x, y)]))
