"""The processor time that it takes to carry gaze: to the feed's clients, and through a real MQTT broker."""

import asyncio
import sys
import time
from collections.abc import Iterator
from contextlib import AsyncExitStack
from pathlib import Path

import numpy as np
from websockets.asyncio.client import connect

from streamgaze.clock import now
from streamgaze.device import Device
from streamgaze.devices.mqtt.address import parse_address
from streamgaze.devices.mqtt.forwarder import Forwarder
from streamgaze.devices.mqtt.source import MqttSource
from streamgaze.feed.server import Feed
from streamgaze.inputs import Announce, Chunk, Input
from streamgaze.live.intake import Intake
from streamgaze.live.supervision import run_live
from streamgaze.messages import End, Gaze
from streamgaze.settings import Settings

sys.path += [str(Path(__file__).resolve().parent.parent / name) for name in ("tests", "scripts")]
from broker import Broker

Audience = list[tuple[np.ndarray, ...]]


def _in_tens(gaze: Audience, origin: float = 0.0) -> Iterator[list[Chunk]]:
    for start in range(0, len(gaze[0][0]), 10):
        part = slice(start, start + 10)
        yield [Chunk(str(k), t[part] + origin, x[part], y[part]) for k, (t, x, y) in enumerate(gaze)]


async def to_clients(gaze: Audience, clients: int) -> float:
    """The clients' reading is not counted."""
    feed, spent = Feed(Settings(), port=0), 0.0
    await feed.start()
    async with AsyncExitStack() as stack:
        sockets = [await stack.enter_async_context(connect(feed.url, proxy=None)) for _ in range(clients)]
        for socket in sockets:
            await socket.recv()
        for chunks in _in_tens(gaze):
            batch = [Gaze(c.viewer, c.t.item(-1), c.x.item(-1), c.y.item(-1)) for c in chunks]
            began = time.process_time()
            feed.publish(batch)
            spent += time.process_time() - began
            for socket in sockets:
                await socket.recv()
    await feed.close(End("finished", ""))
    return spent


async def through_mqtt(gaze: Audience, folder: Path) -> float:
    """Both ends are counted, and the broker is not."""
    received = 0

    def count(inputs: list[Input]) -> None:
        nonlocal received
        received += sum(len(item.t) for item in inputs if type(item) is Chunk)

    with Broker(folder) as broker:
        address = parse_address(broker.address())
        hub = asyncio.create_task(run_live([MqttSource(address)], Intake(Settings(), count)))
        async with asyncio.timeout(60), Forwarder(address, "pc", lambda _: None, 0.0, None) as forwarder:
            began = time.process_time()
            forwarder.send([Announce(str(k), Device(), 0, 0, 0) for k in range(len(gaze))])
            for chunks in _in_tens(gaze, now()):
                forwarder.send(chunks)
                await asyncio.sleep(0.01)
            while received < sum(len(t) for t, _, _ in gaze):  # noqa: ASYNC110
                await asyncio.sleep(0.01)
            spent = time.process_time() - began
        hub.cancel()
        await asyncio.wait([hub])
    return spent
