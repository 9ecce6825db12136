"""Oversized, nested and flooding input is refused by a process with little memory, while good gaze goes on."""

import asyncio
import json
import os
import secrets
from contextlib import asynccontextmanager

import aiomqtt
import psutil
import pytest
from broker import Broker
from product import GEOMETRY, Running
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed

import streamgaze as sg
from streamgaze.clock import now
from streamgaze.devices.eyetribe.simulator import frame_message
from streamgaze.devices.mqtt import wire
from streamgaze.devices.mqtt.connection import MAX_PAYLOAD_BYTES
from streamgaze.feed.conversation import BURST, COMMANDS_PER_S
from streamgaze.feed.server import MAX_INCOMING_BYTES

ROOM_BYTES = 96 << 20  # beyond what the running product holds
FLOOD_BYTES = 128 << 20
LIMIT_S = 60
AT_ONCE_S = 0.5  # of the product's processor time, which a loaded machine does not stretch


class Watched:
    """The product, and what a good client has heard from it."""

    def __init__(self, product):
        self.url, self.process = product.url, psutil.Process(product.process.pid)
        if os.name == "nt":  # a virtual environment's python.exe only starts the real one
            self.process = next(iter(self.process.children()), self.process)
        self.gaze, self.notices = 0, []

    @property
    def busy_s(self):
        return sum(self.process.cpu_times()[:2])

    async def listen(self):
        async for message in sg.connect(self.url, types=["gaze", "notice"]):
            self.gaze += message.type == "gaze" and message.x == 100
            self.notices += [message.text] if message.type == "notice" else []

    async def goes_on(self):
        before = self.gaze
        await until(lambda: self.gaze >= before + 10)

    def said(self, words):
        return sum(words in text for text in self.notices)


async def until(condition):
    while not condition():  # noqa: ASYNC110
        await asyncio.sleep(0.01)


@asynccontextmanager
async def tracker():
    """An EyeTribe's address, and a queue of the product's connections to it."""
    writers = asyncio.Queue()
    server = await asyncio.start_server(lambda _, writer: writers.put_nowait(writer), "127.0.0.1", 0)
    try:
        yield f"eyetribe://127.0.0.1:{server.sockets[0].getsockname()[1]}", writers
    finally:
        server.close()


async def look_at(x, writer):
    writer.write(b'{"category":"tracker","statuscode":200,"values":{}}\n' * 3)  # the handshake's replies
    try:
        while True:
            writer.write(frame_message(round(1000 * now()), x, 100))
            await asyncio.sleep(1 / 60)
    finally:
        writer.close()


@asynccontextmanager
async def capped(*sources):
    """A session with one good viewer. Where the system has no cap, memory is only checked afterwards."""
    async with tracker() as (good, writers):
        with Running("run", good, *sources, *GEOMETRY, "--no-record") as product:
            watched = Watched(product)
            async with asyncio.timeout(LIMIT_S), asyncio.TaskGroup() as tasks:
                running = [
                    tasks.create_task(watched.listen()),
                    tasks.create_task(look_at(100, await writers.get())),
                ]
                await watched.goes_on()
                before = watched.process.memory_info()
                if hasattr(psutil, "RLIMIT_DATA"):
                    watched.process.rlimit(psutil.RLIMIT_DATA, (before.data + ROOM_BYTES,) * 2)
                yield watched
                await watched.goes_on()
                assert watched.process.memory_info().rss < before.rss + ROOM_BYTES
                for task in running:
                    task.cancel()
            product.interrupt()
            assert await asyncio.to_thread(product.wait) == 0, product.output
            assert "MemoryError" not in product.output


async def replies(socket, count):
    found = []
    while len(found) < count:
        found += [message for message in json.loads(await socket.recv()) if message["type"] == "reply"]
    return found


async def test_feed_commands():
    async with capped() as product:
        url, began = f"{product.url}?types=reply", product.busy_s
        async with connect(url, proxy=None) as socket:
            with pytest.raises(ConnectionClosed):
                await socket.send(json.dumps({"type": "marker", "text": "x" * MAX_INCOMING_BYTES}))
                await replies(socket, 1)
        async with connect(url, proxy=None) as socket:
            deep, fair = "[" * 30_000 + "]" * 30_000, "[" * 500 + "]" * 500
            for text in (
                deep,
                '{"a":' * 10_000,
                f'{{"type":"ping","id":{deep}}}',
                f'{{"type":"configure","clusters":{{"window_s":{fair}}}}}',
                f'{{"type":"draw","area":{{"name":{fair}}}}}',
            ):
                await socket.send(text)
                assert not (await replies(socket, 1))[0]["ok"]
        assert product.busy_s - began < AT_ONCE_S

        async with connect(url, proxy=None) as socket:
            began = now()
            for _ in range(600):
                await socket.send('{"type":"ping"}')
            await product.goes_on()
            answers = await replies(socket, 600)
            assert sum(answer["ok"] for answer in answers) <= BURST + COMMANDS_PER_S * (now() - began)
            assert any("Too many commands" in answer["text"] for answer in answers)

        async with connect(url, proxy=None) as socket:
            with pytest.raises(ConnectionClosed):  # one endless command, in fragments
                await socket.send("x" * 32_000 for _ in range(FLOOD_BYTES // 32_000))
                await replies(socket, 1)


async def test_eyetribe_messages():
    async with tracker() as (bad, writers), capped(bad) as product:
        writer = await writers.get()
        alive = frame_message(round(1000 * now()), 200, 100)
        writer.write(alive + b'{"values":' + b'{"a":' * 10_000 + b"1" + b"}" * 10_001 + b"\n" + alive)
        began = product.busy_s
        await until(lambda: product.said("unreadable"))
        assert product.busy_s - began < AT_ONCE_S

        # Frames come between the floods, or the server would count as hung and be left.
        for opening, filler in ((b'"', b"x"), (b"", b"["), (b"", b"\n")):
            writer.write(b'{"values":' + opening)
            for _ in range(FLOOD_BYTES >> 23):
                writer.write(filler * (1 << 20) + alive)
                await writer.drain()
            await product.goes_on()
        assert product.said("unreadable") == 1
        writer.close()


@pytest.mark.mosquitto
async def test_mqtt_payloads(tmp_path):
    with Broker(tmp_path) as broker:
        async with (
            capped(broker.address("lab")) as product,
            aiomqtt.Client("127.0.0.1", broker.port) as client,
        ):
            topic, began = wire.hello_topic("lab"), product.busy_s
            while not product.said("not a forwarder's"):  # until the hub has subscribed
                began = product.busy_s
                await client.publish(topic, b"\x81\xa1a" + b"\x91" * 1_000_000, qos=1)
                await asyncio.sleep(0.1)
            await client.publish(topic, bytes(4 * MAX_PAYLOAD_BYTES), qos=1)
            await product.goes_on()
            assert product.busy_s - began < 2 * AT_ONCE_S

            endless_list = b"\x82\xa4type\xa5hello\xa7viewers\xdd\xff\xff\xff\xff"
            for _ in range(FLOOD_BYTES // MAX_PAYLOAD_BYTES):
                await client.publish(topic, endless_list.ljust(MAX_PAYLOAD_BYTES - 100, b"\xa0"), qos=1)
            while not product.said("Forwarders beyond"):  # the broker may drop some
                await client.publish(topic, wire.encode(wire.Hello(secrets.token_hex(8), "stranger", [])))
            assert len(product.notices) < 20
