"""Forwarders and hubs in this process, around a real Mosquitto."""

import asyncio
import json
from contextlib import asynccontextmanager

import aiomqtt
import msgspec
import numpy as np
import pytest
import trustme
from broker import Broker

from streamgaze.clock import now
from streamgaze.device import Device
from streamgaze.devices.mqtt import results, wire
from streamgaze.devices.mqtt.address import parse_address
from streamgaze.devices.mqtt.backlog import Backlog
from streamgaze.devices.mqtt.connection import MAX_PAYLOAD_BYTES
from streamgaze.devices.mqtt.forwarder import Forwarder
from streamgaze.devices.mqtt.source import open_mqtt
from streamgaze.errors import SourceError
from streamgaze.inputs import Announce, Chunk, Health, Mark, Note
from streamgaze.live.intake import Intake
from streamgaze.live.supervision import run_live
from streamgaze.messages import Gaze, Marker
from streamgaze.settings import Settings

pytestmark = pytest.mark.mosquitto


@pytest.fixture
def broker(tmp_path):
    with Broker(tmp_path) as running:
        yield running


async def until(condition):
    deadline = now() + 30
    while not condition():
        assert now() < deadline
        await asyncio.sleep(0.01)


class Received(list):
    def of(self, kind, viewer=None):
        return [item for item in self if type(item) is kind and viewer in (None, item.viewer)]

    def x(self, viewer="a"):
        return [x for chunk in self.of(Chunk, viewer) for x in chunk.x]

    def missing(self, viewer="a"):
        return self.of(Health, viewer)[-1].missing

    def said(self, text):
        return any(text in note.text for note in self.of(Note))


@asynccontextmanager
async def hub(*addresses):
    got = Received()
    task = asyncio.create_task(run_live(open_mqtt(addresses, None), Intake(Settings(), got.extend)))
    try:
        yield got
    finally:
        task.cancel()
        await asyncio.wait([task])


class Pc(Forwarder):
    """Each sample's x is its number, and its y the true time."""

    def __init__(self, address, name="pc", viewer="a", offset=0.0, backlog=None):
        self.told, self.viewer, self.offset, self.count, self.began = [], viewer, offset, 0, now()
        super().__init__(parse_address(address), name, self.told.append, offset, backlog)
        self.send([Announce(viewer, Device(), 0, 0, 0)])

    def make(self, chunks, size=5):
        for _ in range(chunks):
            numbers = self.count + np.arange(size, dtype=float)
            t, self.count = self.began + numbers / 1000, self.count + size
            self.send([Chunk(self.viewer, t + self.offset, numbers, t)])


async def test_a_late_hub_and_a_killed_broker_lose_nothing(broker):
    async with Pc(broker.address()) as pc:
        pc.make(3000)
        pc.make(1, size=200_000)
        await asyncio.sleep(0.1)
        async with hub(broker.address()) as got:
            await until(lambda: got.of(Chunk))
            broker.kill()
            assert len(got.x()) < pc.count
            pc.make(100)
            pc.send([Mark(pc.began, "in the outage")])
            await until(lambda: got.said("broke"))
            broker.start()
            await until(lambda: got.of(Mark) and not pc.backlog.waiting_samples)
    assert got.x() == list(range(pc.count))
    assert got.missing() == 0 and len(got.of(Announce)) == len(got.of(Mark)) == 1


async def test_an_outage_past_the_bound_is_counted_exactly(broker):
    async with hub(broker.address()) as got, Pc(broker.address(), backlog=Backlog(keep_bytes=50_000)) as pc:
        pc.make(10)
        await until(lambda: not pc.backlog.waiting_samples)
        broker.kill()
        pc.send([Health("a", 0, 0, missing=7)])
        pc.make(1000)
        broker.start()
    assert got.missing() == pc.count - len(got.x()) + 7 == pc.backlog.dropped_samples + 7 > 4000
    assert got.x() == sorted(set(got.x())) and got.x()[-1] == pc.count - 1
    assert got.said("ran over") and any("dropped" in notice.text for notice in pc.told)


async def test_the_next_session_gets_only_what_is_new(broker):
    async with Pc(broker.address()) as pc:
        for numbers in (range(50), range(50, 100)):
            pc.make(10)
            async with hub(broker.address()) as got:
                await until(lambda: not pc.backlog.waiting_samples)
            assert got.x() == list(numbers) and got.missing() == 0


async def test_clocks_hours_apart_namesakes_and_rooms(broker):
    lab, odd = broker.address("lab"), "+/#"
    pcs = [Pc(lab, "pc", offset=7200), Pc(lab, "pc", offset=-36000), Pc(lab, odd, offset=1.7e9)]
    next_door = Pc(broker.address("lab/2"), viewer="b")
    async with hub(lab) as got, hub(broker.address("lab/2")) as other, pcs[0], pcs[1], pcs[2], next_door:
        for pc in (*pcs, next_door):
            pc.make(20)
            pc.send([Mark(pc.began + pc.offset, repr(pc.began), pc.viewer)])
        assert await open_mqtt([lab], None)[0].survey() == [f"Forwarder {n}: a" for n in (odd, "pc", "pc")]
    names = {news.viewer for news in got.of(Announce)}
    assert len(names) == 3 and [news.viewer for news in other.of(Announce)] == ["b"]
    assert all(got.x(name) == list(range(100)) for name in names)
    assert max(np.abs(chunk.t - chunk.y).max() for chunk in got.of(Chunk)) < 0.005
    assert {mark.viewer for mark in got.of(Mark)} == names
    assert max(abs(mark.t - float(mark.text)) for mark in got.of(Mark)) < 0.005


async def test_duplicates_garbage_and_retained_messages_harm_nobody(broker):
    random = np.random.default_rng(0)
    garbage = [b"", b"{}", b"\x91" * 100_000, bytes(MAX_PAYLOAD_BYTES + 1), *map(random.bytes, range(1, 40))]
    async with aiomqtt.Client("127.0.0.1", broker.port) as other:
        await other.publish("lab/@hello", wire.encode(wire.Hello("0" * 16, "old", [], version=0)), 1, True)
        await other.subscribe("lab/@to/+")
        async with hub(broker.address()) as got, Pc(broker.address()) as pc:
            pc.make(10)
            seen = {}
            async for message in other.messages:
                kind = msgspec.msgpack.decode(message.payload)["type"]
                seen[kind] = (message.topic.value, message.payload)
                if kind == "data":
                    break
            await other.unsubscribe("lab/@to/+")
            for topic, payload in seen.values():
                for each in (payload, payload, payload[:-3], *garbage):
                    await other.publish(topic, each, 1)
            pc.send([Chunk("a", np.zeros(2), np.zeros(1), np.zeros(2)), Mark(np.nan, "never")])
            pc.make(10)
    assert got.x() == list(range(100)) and got.missing() == 0 and not got.of(Mark)
    assert got.said("are ignored") and got.said("cannot be read")
    assert not got.said("another version") and not got.said("broke")


async def test_passwords_and_certificates(tmp_path, monkeypatch):
    authority, ca, secret = trustme.CA(), tmp_path / "ca.pem", "s3/cr#t@:?x"
    authority.cert_pem.write_to_path(ca)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "server.pem")
    with Broker(tmp_path, {"lab": secret}, tmp_path / "server.pem") as broker:
        right = broker.address(login=f"lab:{secret}")
        for address, words in [
            (right, "certificate is not trusted"),
            (right.replace("127.0.0.1", "localhost") + f"?ca={ca}", "certificate is not trusted"),
            (broker.address(login="lab:s3wrong") + f"?ca={ca}", "user name or password"),
        ]:
            with pytest.raises(SourceError, match=words) as refusal:
                await open_mqtt([address], None)[0].survey()
            assert "s3" not in str(refusal.value)
        async with hub(f"{right}?ca={ca}") as got:
            monkeypatch.setenv("STREAMGAZE_MQTT_PASSWORD", secret)
            monkeypatch.setenv("STREAMGAZE_MQTT_CA", str(ca))
            async with Pc(broker.address(login="lab")) as pc:
                pc.make(1000)
    assert got.x() == list(range(5000))


async def read_results(client):
    found = []
    async for message in client.messages:
        found.append(json.loads(message.payload))
        assert message.topic.value == f"out/{found[-1]['type']}"
        if found[-1]["type"] == "end":
            return found


async def test_results_are_published_in_order_and_flushed(broker):
    told = []
    async with aiomqtt.Client("127.0.0.1", broker.port) as reader:
        await reader.subscribe("out/#")
        async with results.publishing(broker.address("out"), told.append) as outlet:
            outlet([Gaze("a/#", 1.0, 2.0, 3.0), Gaze("a/#", 2.0, None, None)])
            assert json.loads((await anext(reader.messages)).payload)["t"] == 2
            outlet([Marker(t, "go") for t in range(500)])
        found = await read_results(reader)
    assert [message["t"] for message in found[:-1]] == list(range(500)) and not told


async def test_results_wait_within_a_bound_and_drops_are_told(broker, monkeypatch):
    monkeypatch.setattr(results, "MAX_WAITING_BYTES", 5000)
    told = []
    broker.kill()
    async with results.publishing(broker.address("out"), told.append) as outlet:
        outlet([Marker(t, "go") for t in range(500)])
        await until(lambda: any("No broker answers" in notice.text for notice in told))
        broker.start()
    dropped = int(told[-1].text.split()[1])
    assert "dropped" in told[0].text and 400 < dropped < 420
