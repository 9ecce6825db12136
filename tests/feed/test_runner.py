import asyncio

import pytest
from product import scanpath

import streamgaze as sg
from streamgaze.errors import FeedError, SourceError
from streamgaze.feed.server import Feed
from streamgaze.inputs import Chunk, Join
from streamgaze.live.runner import Runner
from streamgaze.pipeline.core import Pipeline
from streamgaze.settings import Settings
from streamgaze.sources import LiveSource
from streamgaze.stimulus import Stimulus


class Unplugged(LiveSource):
    async def run(self, emit):
        emit([Join("a", sg.Screen(1280, 720, 40, 22.5, 45)), Chunk("a", *scanpath(0.2).T.copy())])
        raise SourceError("The tracker was unplugged: plug it in.")


async def test_a_source_that_fails_closes_its_events_and_tells_user_and_clients_why():
    feed = Feed(Settings(), port=0)
    await feed.start()
    running = asyncio.create_task(Runner(Pipeline(Settings(), Stimulus()), [Unplugged()], feed).run(True))
    types = []
    with pytest.raises(FeedError, match="unplugged"):
        async for message in sg.connect(feed.url, types="fixation"):
            types.append(message.type)
    assert types == ["session", "fixation", "end"]
    with pytest.raises(SourceError, match="unplugged"):
        await running
