import asyncio
import json
import subprocess
import sys
import time
import uuid
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import numpy as np
import pytest
from product import GEOMETRY, Running, streamgaze

from streamgaze.devices.lsl.source import LslSource
from streamgaze.inputs import Announce, Chunk, Mark, Note, Silence
from streamgaze.live.intake import Intake
from streamgaze.live.supervision import run_live
from streamgaze.settings import load_settings


class App:
    def __init__(self):
        command = [sys.executable, str(Path(__file__).with_name("sender.py"))]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def do(self, action, *arguments, **options):
        print(json.dumps([action, arguments, options]), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    async def push(self, *arguments, **options):
        return await asyncio.to_thread(self.do, "push", *arguments, **options)

    def kill(self):
        with self.process:
            self.process.kill()


@pytest.fixture
def app():
    apps = []
    yield lambda: apps.append(App()) or apps[-1]
    for started in apps:
        started.kill()


@pytest.fixture
def name():
    return f"t{uuid.uuid4().hex[:8]}"


@pytest.fixture
def own_network(tmp_path, monkeypatch, name):
    """Processes started from here on see only each other's streams."""
    text = (Path(__file__).parents[1] / "lsl_api.cfg").read_text()
    (tmp_path / "lsl.cfg").write_text(text.replace("[lab]", f"[lab]\nSessionID = {name}"))
    monkeypatch.setattr("product.TEXT", {"encoding": "utf-8"})
    monkeypatch.setenv("LSLAPICFG", str(tmp_path / "lsl.cfg"))


class Heard(list):
    def of(self, kind, viewer=None):
        return [item for item in self if type(item) is kind and viewer in (None, item.viewer)]

    def gaze(self, viewer):
        return np.hstack([np.empty((3, 0)), *([c.t, c.x, c.y] for c in self.of(Chunk, viewer))])

    def count(self, viewer=None):
        return sum(len(chunk.t) for chunk in self.of(Chunk, viewer))

    async def until(self, condition):
        deadline = time.monotonic() + 40
        while not condition():
            assert time.monotonic() < deadline, self.of(Note)
            await asyncio.sleep(0.03)


@asynccontextmanager
async def listening(*names, **sections):
    heard, settings = Heard(), load_settings(**sections)
    heard.intake = Intake(settings, heard.extend)
    source = LslSource([f"lsl://{name}" for name in names], settings)
    task = asyncio.create_task(run_live([source], heard.intake))
    try:
        yield heard
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task


async def test_a_restarted_sender_keeps_its_viewer_and_its_namesake_never_pauses(app, name):
    steady, first, second = app(), app(), app()
    other = f"{name}-2"
    steady.do("create", 0, name)
    steady.do("play", 0, 1)
    async with listening(name) as heard:
        await heard.until(heard.count)
        first.do("create", 0, name)
        first.do("play", 0, 2)
        await heard.until(lambda: heard.count(other) > 100)
        first.kill()
        await heard.until(lambda: heard.of(Silence, other))
        await asyncio.sleep(2)  # long enough for liblsl to have recovered onto the namesake
        second.do("create", 0, name)
        second.do("play", 0, 3)
        await heard.until(lambda: (heard.gaze(other)[2] == 3).sum() > 100)
    assert [news.viewer for news in heard.of(Announce)] == [name, other]
    t, x, y = heard.gaze(name)
    assert np.allclose(np.diff(x) % 1000, 0.002)
    assert set(y) == {1} and not heard.of(Silence, name)
    t, _, y = heard.gaze(other)
    assert set(y) == {2, 3}
    missing = next(link.missing for link in heard.intake.links.values() if link.name == other)
    assert len(t) + missing == pytest.approx((t[-1] - t[0]) * 500, rel=0.05)


@pytest.mark.parametrize("streams", [1, 6])
async def test_nothing_is_lost_at_the_start_or_when_the_sender_dies(app, name, streams):
    sender, rows = app(), [[n, 5] for n in range(400)]
    for key in range(streams):
        sender.do("create", key, name, source_id=str(key) if key else "")
    async with listening(name) as heard:
        stamps = [await sender.push(key, rows) for key in range(streams)]
        await heard.until(lambda: heard.count() == 400 * streams)
        time.sleep(0.8)  # noqa: ASYNC251
        for key in range(streams):
            sender.do("push", key, rows)
        time.sleep(0.5)  # noqa: ASYNC251 - with the loop held up, these wait in the inlets
        sender.kill()
        time.sleep(0.2)  # noqa: ASYNC251
    viewers = [news.viewer for news in heard.of(Announce)]
    assert [heard.gaze(viewer)[1].tolist() for viewer in viewers] == [[*range(400)] * 2] * streams
    assert sorted(heard.gaze(viewer)[0, 399] for viewer in viewers) == pytest.approx(stamps, abs=1e-9, rel=0)


async def test_foreign_clocks_garbage_and_unknown_layouts(app, name):
    sender = app()
    sender.do("create", 0, name + "far")
    sender.do("create", 1, name + "odd", labels=["alpha", "beta", "gamma"])
    sender.do("create", 2, name + "bad")
    sender.do("create", 3, name + "text", "Markers", "ab", form="string", rate=0)
    sender.do("create", 4, name + "code", "Markers", "a", form="int32", rate=0)
    sender.do("play", 0, 1, ahead=3 * 3600)
    viewers = {name + "bad": {"name": "anna", "lsl": {"lost_value": -1}}}
    async with listening(name + "far", name + "odd", name + "bad", viewers=viewers) as heard:
        await sender.push(2, [[np.inf, 1], [1, np.nan], [1e308, 1e308], [-1, -1], [-5, 7]])
        await heard.until(lambda: heard.count("anna") and heard.count(name + "far") > 300)
        times = {
            f"{name} caf\ufffd": await sender.push(3, [[name, "caf\xe9"]], ahead=3 * 3600) - 3 * 3600,
            "90417": await sender.push(4, [[90417]]),
        }
        await heard.until(lambda: times.keys() <= {mark.text for mark in heard.of(Mark)})
    t, true_t, _ = heard.gaze(name + "far")
    assert np.abs((t - true_t + 500) % 1000 - 500).max() < 0.005
    np.testing.assert_array_equal(heard.gaze("anna")[1], [np.nan] * 4 + [-5])
    assert {m.text: m.t for m in heard.of(Mark) if m.text in times} == pytest.approx(times, abs=0.005, rel=0)
    (refusal,) = [note.text for note in heard.of(Note) if name + "odd" in note.text]
    assert "--lsl-channels" in refusal and "2 gamma" in refusal


def test_every_gaze_stream_is_found_and_a_marker_starts_the_video(own_network, app):
    sender = app()
    sender.do("create", 1, "pupil_capture_pupillometry_only")
    sender.do("create", 2, "cues", "Markers", "a", form="string", rate=0)
    options = [*GEOMETRY, "--fps", 25, "--video-start", "marker:go", "--no-record"]
    with Running("run", "lsl://", *options) as product:
        product.line_with("No LSL gaze stream")
        sender.do("create", 0, "late", "gAZe")
        sender.do("play", 0, 300)
        listing = streamgaze("devices", "lsl://").stdout
        stamp = sender.do("push", 2, [["go"]])
        messages = product.messages(stop_when=lambda message: message.type == "frame")
        assert product.wait() == 0
    assert "viewer late, 500 Hz" in listing and "read as markers" in listing and "not read" in listing
    assert {m.viewer for m in messages if m.type == "gaze"} == {"late"}
    assert product.output.count("No LSL gaze stream") == 1
    assert any(m.type == "frame" and m.frame < 25 * (time.perf_counter() - stamp) for m in messages)
