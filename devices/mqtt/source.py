"""The source mqtt://: the viewers that forwarders send to a broker."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from streamgaze.live.intake import Intake
from streamgaze.sources import Context, LiveSource

from . import wire
from .address import Broker, parse_address
from .connection import converse
from .forwarder import HELLO_EVERY_S
from .hub import MAX_FORWARDERS, Hub


def open_mqtt(addresses: Sequence[str], context: Context) -> list[LiveSource]:
    """No geometry is asked for, as forwarders bring their own."""
    return [MqttSource(broker) for broker in dict.fromkeys(map(parse_address, addresses))]


class MqttSource(LiveSource):
    def __init__(self, broker: Broker) -> None:
        self.name, self._broker = broker.name, broker
        self._hub: Hub | None = None

    async def run(self, intake: Intake) -> None:
        self._hub = self._hub or Hub(self._broker, intake)
        await self._hub.connect()

    async def survey(self) -> list[str]:
        """Only listens, so it takes no samples away from a hub."""
        found: dict[str, str] = {}

        def hear(payload: bytes) -> None:
            with suppress(*wire.UNREADABLE):
                if (
                    isinstance(hello := wire.decode_for_hub(payload), wire.Hello)
                    and len(found) < MAX_FORWARDERS
                ):
                    found[hello.run] = (
                        f"Forwarder {hello.name}: {', '.join(hello.viewers) or 'no tracker yet'}"
                    )

        topic = wire.hello_topic(self._broker.prefix)
        await converse(self._broker, lambda _: asyncio.sleep(3 * HELLO_EVERY_S), [topic], hear)
        return sorted(found.values()) or ["The broker answers, but nothing is forwarded under this prefix."]
