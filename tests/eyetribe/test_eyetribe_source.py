"""The source against TCP servers in this process."""

import asyncio
from contextlib import asynccontextmanager

import numpy as np
import pytest

from streamgaze.clock import now
from streamgaze.devices.eyetribe import connection
from streamgaze.devices.eyetribe.protocol import encode
from streamgaze.devices.eyetribe.simulator import Server, frame_message, simulate_eyetribe
from streamgaze.devices.eyetribe.source import open_eyetribe
from streamgaze.devices.rehearsal import Actor, Show
from streamgaze.errors import SettingsError, SourceError
from streamgaze.inputs import Announce, Chunk, Note
from streamgaze.live.intake import Intake
from streamgaze.live.supervision import run_live
from streamgaze.screen import ScreenSettings
from streamgaze.settings import Settings
from streamgaze.sources import Context
from streamgaze.stimulus import Stimulus

T = np.arange(90) / 60
ACTOR = Actor("a", ScreenSettings(1280, 720, 40, 22.5), T, np.arange(90.0) + 1, np.ones(90))
CONTEXT = Context(Settings(screen=ScreenSettings(distance_cm=60)), Stimulus())


class Heard(list):
    def of(self, kind):
        return [item for item in self if type(item) is kind]

    def x(self):
        return [x for chunk in self.of(Chunk) for x in chunk.x]

    def said(self, words):
        return sum(words in note.text for note in self.of(Note))


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.005)


@asynccontextmanager
async def reading(address):
    heard = Heard()
    intake = Intake(CONTEXT.settings, heard.extend)
    task = asyncio.create_task(run_live(open_eyetribe([address], CONTEXT), intake))
    try:
        yield heard
    finally:
        task.cancel()
        await asyncio.wait([task])


@asynccontextmanager
async def connected(server):
    try:
        async with reading(await server.listen(0)) as heard:
            await until(lambda: server.clients)
            yield heard
    finally:
        server.close()


def frames(*numbers):
    return b"".join(frame_message(round(1000 * now()), n, 1) for n in numbers)


def notify(server, code, **facts):
    server.facts |= facts
    server.broadcast(encode({"category": "tracker", "statuscode": code}))


class OldServer(Server):
    pushing, beats = False, 0

    def answer(self, request):
        self.facts["heartbeatinterval"] = 60
        self.beats += request.category == "heartbeat"
        if request.values == {"push": True}:
            self.pushing = True
            return {"category": "tracker", "request": "set", "statuscode": 200}
        return super().answer(request)


async def test_an_old_server_is_asked_to_push_and_gets_heartbeats_at_its_own_pace(monkeypatch):
    monkeypatch.setattr(connection, "BEAT_EVERY_S", 0.5)
    async with connected(server := OldServer(ACTOR)) as heard:
        await until(lambda: server.pushing and server.beats)
        began = now()
        await until(lambda: server.beats > 10)
        assert now() - began < 3
        server.broadcast(frames(1, 2))
        await until(lambda: heard.x() == [1, 2])
    assert not heard.of(Note)


async def test_split_joined_and_bad_input_loses_no_good_frame():
    async with connected(server := Server(ACTOR)) as heard:
        await until(lambda: server.broadcast(frames(0.5)) or heard.x())
        data = frames(1, 2, 3).replace(b"\n", b"") + b"\xff}{" + frames(4) + frames(99)[:200] + frames(5)
        for at in range(0, len(data), 97):
            server.broadcast(data[at : at + 97])
            await asyncio.sleep(0.001)
        server.broadcast(b'{"category":"' + b"x" * 500_000 + frames(6))
        await until(lambda: 6 in heard.x())
    assert [x for x in heard.x() if x >= 1] == [1, 2, 3, 4, 5, 6]
    assert heard.said("unreadable") == 1 and not heard.said("refused")


async def test_frames_before_the_handshake_keep_their_time_and_get_the_screen():
    class Slow(Server):
        async def _serve(self, reader, writer):
            self.sent_at = now()
            writer.write(frame_message(5000, 7, 1))
            await asyncio.sleep(0.8)
            await super()._serve(reader, writer)

    async with connected(server := Slow(ACTOR)) as heard:
        await until(heard.x)
    [chunk], [news] = heard.of(Chunk), heard.of(Announce)
    assert chunk.t[0] == pytest.approx(server.sent_at, abs=0.3)
    assert news.device.given == ScreenSettings(1280, 720)
    assert news.device.stated == ScreenSettings(width_cm=40, height_cm=22.5)


async def test_changes_and_faults_are_told_in_words_once():
    server = Server(ACTOR)
    server.facts["trackerstate"] = 1
    async with connected(server) as heard:
        await until(lambda: heard.said("not plugged in"))
        notify(server, 802)
        notify(server, 802, trackerstate=0, iscalibrated=False)
        await until(lambda: heard.said("not calibrated"))
        notify(server, 800, iscalibrated=True)
        await until(lambda: heard.said("is ready"))
        fault = encode({"category": "tracker", "statuscode": 500, "values": {"statusmessage": "Overheated"}})
        server.broadcast(frames(1) + fault * 3)
        await until(lambda: heard.x() and heard.said("Overheated"))
        notify(server, 801, screenresw=1920)
        server.broadcast(frames(2))
        await until(lambda: heard.x() == [1, 2])
    assert [heard.said(words) for words in ("not plugged in", "not calibrated", "Overheated")] == [1, 1, 1]
    assert [news.device.given.width_px for news in heard.of(Announce)] == [1280, 1920]


async def test_a_server_that_hangs_is_reconnected_as_the_same_viewer(monkeypatch):
    monkeypatch.setattr(connection, "PATIENCE_S", 0.6)

    class Hanging(Server):
        hung, connections = True, 0

        def answer(self, request):
            self.connections += request.values == {"push": True}
            return {} if self.hung else super().answer(request)

    async with connected(server := Hanging(ACTOR)) as heard:
        for n in (1, 2):
            server.hung, before = True, server.connections
            await until(lambda before=before: server.connections > before + 1)
            server.hung, before = False, server.connections
            for client in server.clients:
                client.close()
            await until(lambda before=before: server.connections > before)
            server.broadcast(frames(n))
            await until(lambda n=n: n in heard.x())
    assert heard.said("no EyeTribe messages") and len(heard.of(Announce)) == 1


@pytest.mark.parametrize("hours", [-3, 7, 2**31 / 3.6e6])
async def test_a_clock_hours_off_is_mapped_within_5_ms(hours):
    said, offset = [], 3600 * hours - (now() + 1 if hours > 100 else 0)  # the last one wraps on the way
    playing = asyncio.create_task(simulate_eyetribe(Show([ACTOR], 9, 1.5, offset), 0, said.append))
    await until(lambda: said)
    async with reading(said[0].split()[-1]) as heard:
        await playing
    assert heard.x() == ACTOR.x.tolist()
    assert all(abs(chunk.clock_offset_s + offset) < 0.005 for chunk in heard.of(Chunk))


async def test_the_survey_reads_a_server_that_refuses_a_key_and_names_an_absent_one():
    server = Server(ACTOR)
    del server.facts["screenpsyw"]
    server.facts["iscalibrated"] = False
    [source] = open_eyetribe([await server.listen(0)], CONTEXT)
    text = " ".join(await source.survey())
    server.close()
    assert all(
        words in text for words in ("60 Hz", "1280x720", "pass --screen-size", "not calibrated", "400")
    )
    with pytest.raises(SourceError, match="No EyeTribe server"):
        await source.survey()


def test_addresses_and_a_missing_distance():
    sources = open_eyetribe(["eyetribe://", "eyetribe://127.0.0.1:6555/", "eyetribe://[::1]:7"], CONTEXT)
    assert [source.name for source in sources] == ["eyetribe://127.0.0.1:6555", "eyetribe://[::1]:7"]
    for rest in ("127.0.0.1:x", "127.0.0.1:0", "127.0.0.1:70000", "127.0.0.1/a", "[::1"):
        with pytest.raises(SourceError, match="HOST:PORT"):
            open_eyetribe([f"eyetribe://{rest}"], CONTEXT)
    with pytest.raises(SettingsError, match=r"values for --distance"):
        open_eyetribe(["eyetribe://"], Context(Settings(), Stimulus()))
