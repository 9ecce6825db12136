import asyncio

import numpy as np
from product import scanpath
from rehearsed import SETTINGS, STIMULUS

import streamgaze as sg
from streamgaze.clock import now
from streamgaze.detect.detector import Detector
from streamgaze.device import Device
from streamgaze.errors import SourceError
from streamgaze.feed.server import Feed
from streamgaze.live.runner import Runner
from streamgaze.pipeline.core import Pipeline
from streamgaze.record.writer import Recorder
from streamgaze.settings import load_settings
from streamgaze.sources import LiveSource
from streamgaze.stimulus import Stimulus


class Unplugged(LiveSource):
    name, attempts = "flaky://", 0

    async def run(self, intake):
        self.attempts += 1
        if self.attempts < 3:
            raise SourceError("The tracker was unplugged: plug it in.")
        intake.link("serial", ["a"], Device()).push(*scanpath(0.2, start=now()).T.copy(), offset=0.0)


async def test_a_source_that_fails_is_tried_again_and_clients_are_told_why_once():
    screen = {"width_px": 1280, "height_px": 720, "width_cm": 40, "height_cm": 22.5, "distance_cm": 45}
    settings = load_settings(screen=screen)
    feed = Feed(settings, port=0)
    await feed.start()
    runner = Runner(Pipeline(settings, Stimulus()), [Unplugged()], feed)
    running = asyncio.create_task(runner.run(True))
    messages = [message async for message in sg.connect(feed.url, types="fixation,notice")]
    assert [message.type for message in messages] == ["session", "notice", "fixation", "end"]
    assert messages[1].text == "flaky://: The tracker was unplugged: plug it in. Trying again."
    assert (await running).reason == "finished"


class Steady(LiveSource):
    name = "steady://"

    async def run(self, intake):
        link = intake.link("serial", ["a"], Device())
        for part in np.split(scanpath(0.4, start=now()), 4):
            link.push(*part.T.copy(), offset=0.0, trusted=True)
            await asyncio.sleep(0)


async def test_a_fault_in_the_core_is_told_once_and_the_recording_stays_whole(tmp_path, monkeypatch):
    feed = Feed(SETTINGS, port=0)
    await feed.start()
    told = []
    runner = Runner(Pipeline(SETTINGS, STIMULUS), [Steady()], feed, tell=told.extend)
    runner.recorder = Recorder(tmp_path / "r", SETTINGS, STIMULUS, print)
    monkeypatch.setattr(Detector, "step", lambda *_: 1 / 0)
    await runner.run()
    runner.recorder.close()
    assert [notice.level for notice in told if "ZeroDivisionError" in notice.text] == ["error"]
    assert sg.read(tmp_path / "r")[0].samples == 100
