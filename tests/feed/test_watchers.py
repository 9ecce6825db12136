import asyncio
import json
from contextlib import asynccontextmanager

import pytest
from websockets.asyncio.client import connect

from streamgaze.clock import now
from streamgaze.feed import conversation
from streamgaze.feed.server import Feed
from streamgaze.messages import End
from streamgaze.settings import load_settings


@pytest.fixture
async def feed():
    feed = Feed(load_settings(), port=0)
    feed.obeyed = asyncio.Queue()
    feed.obey = lambda command, viewer: feed.obeyed.put_nowait((command, viewer))
    await feed.start()
    yield feed
    await feed.close(End("finished", ""))


async def obeyed(feed):
    command, viewer = await asyncio.wait_for(feed.obeyed.get(), 10)
    return getattr(command, "action", "shown"), viewer, command.position


@asynccontextmanager
async def playing_page(feed, viewer, position=0):
    async with connect(f"{feed.url}/watch?viewer={viewer}", proxy=None) as page:
        report = {"t": now(), "position": position, "playing": True, "picture": [0, 0, 1, 1]}
        await page.send(json.dumps({"type": "shown", **report}))
        assert await obeyed(feed) == ("shown", viewer or None, position)
        yield page


async def test_a_closed_page_stops_its_own_viewer_alone(feed):
    async with playing_page(feed, "ben"):
        async with connect(f"{feed.url}/watch?viewer=ben", proxy=None):
            pass  # it never showed anything
        async with playing_page(feed, "anna"):
            pass
        assert await obeyed(feed) == ("stop", "anna", None)
        assert feed.obeyed.empty() and not feed.state.notices


async def test_a_silent_page_stops_its_viewer(feed, monkeypatch):
    monkeypatch.setattr(conversation, "SILENT_PAGE_S", 0.1)
    async with playing_page(feed, "anna"):
        assert await obeyed(feed) == ("stop", "anna", None)


@pytest.mark.parametrize("second", ["anna", ""])
async def test_a_second_page_is_told_of_and_leaves_the_first_running(feed, second):
    async with playing_page(feed, "anna", 100):
        async with playing_page(feed, second):
            assert "Two /watch pages" in feed.state.notices[0].text
        assert await obeyed(feed) == ("stop", second or None, None)
        action, viewer, position = await obeyed(feed)
        assert (action, viewer) == ("shown", "anna") and 100 < position < 110
