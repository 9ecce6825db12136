"""The server and its queues, over real loopback sockets."""

import asyncio
import json
import socket
from contextlib import AsyncExitStack, aclosing

import pytest
from websockets.asyncio.client import connect
from websockets.exceptions import InvalidStatus

import streamgaze as sg
from streamgaze.errors import FeedError
from streamgaze.feed import outbox, server
from streamgaze.feed.access import Access
from streamgaze.messages import Clusters, End, Fixation, FixationStart, Gaze, Marker
from streamgaze.settings import Settings

FINISHED = End("finished", "Done.")


@pytest.fixture
async def feed():
    feed = server.Feed(Settings(), port=0, origins=["http://localhost:3000/"])
    await feed.start()
    yield feed
    await feed.close(FINISHED)


@pytest.fixture
async def join(feed):
    """Connects a client with small buffers, whose socket goes to the feed whatever the address says."""
    async with AsyncExitStack() as stack:

        async def join(path="/feed", host="127.0.0.1", origin=None):
            link = socket.socket()
            link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 64 << 10)
            link.connect(("127.0.0.1", feed.port))
            client = await connect(f"ws://{host}:{feed.port}{path}", sock=link, origin=origin, max_queue=1)
            stack.callback(client.transport.abort)
            return client

        yield join


async def read(client, pause_s=0):
    messages = []
    async for packet in client:
        assert isinstance(packet, str)
        messages += json.loads(packet)
        if messages[-1]["type"] == "end" and messages[-1]["reason"] == "too_slow":
            break
        await asyncio.sleep(pause_s)
    return messages


def fixation(number, viewer="a"):
    return Fixation(viewer, number, 0.0, 1.0, 1.0, 2.0, 3.0, 0.1, 0.1)


def of_type(messages, kind, field):
    return [message[field] for message in messages if message["type"] == kind]


async def flood(feed, rounds, paced=False):
    for n in range(rounds):
        feed.publish([Gaze("a", n, 1, 2), Gaze("b", n, 1, 2), Clusters(n, "screen", 30, 0, [])])
        feed.publish([fixation(100 * n + i) for i in range(100)])
        if paced:
            await feed.keep_pace()


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("", ["gaze a", "gaze b", "fixation a", "fixation b", "fixation é &c", "marker None"]),
        ("?types=fixation,marker", ["fixation a", "fixation b", "fixation é &c", "marker None"]),
        ("?viewers=b", ["gaze b", "fixation b", "marker None"]),
        ("?types=fixation&viewers=a,%C3%A9%20%26c", ["fixation a", "fixation é &c"]),
        ("?types=blink&viewers=nobody", []),
    ],
)
async def test_filters_pass_session_first_and_end_last(feed, join, query, expected):
    reading = asyncio.create_task(read(await join("/feed" + query)))
    feed.publish([Gaze("a", 0, 1, 2), Gaze("b", 0, None, None)])
    feed.publish([fixation(0), fixation(0, "b"), fixation(0, "é &c"), Marker(0, "go")])
    await feed.close(FINISHED)
    first, *middle, last = await reading
    assert (first["type"], last["type"]) == ("session", "end")
    assert [f"{m['type']} {m['viewer']}" for m in middle] == expected


async def test_a_late_joiner_gets_the_present_state_through_its_filter(feed, join):
    feed.publish([Gaze("a", 0, 1, 2), Gaze("a", 1, 3, 4), Gaze("b", 1, 5, 6), Marker(0, "go")])
    feed.publish([FixationStart("a", 0, 0, 1, 2), fixation(0), FixationStart("a", 2, 1, 3, 4)])
    [session] = json.loads(await (await join("/feed?viewers=a")).recv())
    assert session["version"] == sg.__version__
    assert [m["type"] for m in session["state"]] == ["gaze", "fixation_start", "marker"]
    assert (session["state"][0]["x"], session["state"][1]["id"]) == (3, 2)


async def test_a_slow_client_gets_the_newest_gaze_and_clusters_but_every_event(feed, join):
    client = await join()
    await flood(feed, 300)
    messages, _ = await asyncio.gather(read(client), feed.close(FINISHED))
    assert of_type(messages, "fixation", "id") == list(range(30_000))
    for kind in ("gaze", "clusters"):
        times = of_type(messages, kind, "t")
        assert times == sorted(times) and times[-1] == 299 and len(set(times)) < 100
    assert of_type(messages, "end", "reason") == ["finished"]


async def test_a_stopped_client_is_told_and_dropped_while_another_loses_nothing(feed, join, monkeypatch):
    monkeypatch.setattr(outbox, "MAX_BACKLOG_BYTES", 1 << 20)
    monkeypatch.setattr(server, "STOPPED_AFTER_S", 0.5)
    stopped = await join()
    reading = asyncio.create_task(read(await join()))
    await flood(feed, 300, paced=True)
    await feed.close(FINISHED)
    assert of_type(await reading, "fixation", "id") == list(range(30_000))
    messages = await read(stopped)  # only now, with the server gone
    ids = of_type(messages, "fixation", "id")
    assert ids == list(range(len(ids))) and len(ids) < 30_000
    assert messages[-1]["reason"] == "too_slow"


async def test_pacing_holds_the_backlog_of_a_slow_reader_within_its_limit(feed, join, monkeypatch):
    monkeypatch.setattr(outbox, "MAX_BACKLOG_BYTES", 50_000)
    reading = asyncio.create_task(read(await join(), pause_s=0.002))
    await flood(feed, 150, paced=True)
    await feed.close(FINISHED)
    assert of_type(await reading, "fixation", "id") == list(range(15_000))


async def test_the_end_does_not_wait_for_ever_for_a_stopped_client(feed, join, monkeypatch):
    monkeypatch.setattr(server, "GOODBYE_S", 0.2)
    stopped = await join()
    await flood(feed, 200)
    await feed.close(FINISHED)
    assert of_type(await read(stopped), "end", "reason") == ["too_slow"]


async def test_a_client_that_vanishes_holds_up_nobody(feed, join):
    client = await join()
    await flood(feed, 200)
    client.transport.abort()
    await feed.keep_pace()
    assert not feed.outboxes


@pytest.mark.parametrize(
    ("request_", "status", "word"),
    [
        ({"origin": "http://other.test"}, 403, "--allow-origin"),
        ({"origin": "null"}, 403, "--allow-origin"),
        ({"origin": "http://localhost:3001"}, 403, "--allow-origin"),
        ({"host": "other.test"}, 403, "127.0.0.1"),
        ({"host": "127.0.0.1.other.test"}, 403, "127.0.0.1"),
        ({"path": "/other"}, 404, "/feed"),
        ({"path": "/feed?types=fixations"}, 400, "fixation_start"),
        ({"path": "/feed?type=fixation"}, 400, "types"),
    ],
)
async def test_refusals_say_why(join, request_, status, word):
    with pytest.raises(InvalidStatus) as refusal:
        await join(**request_)
    assert refusal.value.response.status_code == status
    assert word in refusal.value.response.body.decode()


async def test_its_own_pages_and_trusted_ones_may_connect(feed, join):
    for origin in (f"http://localhost:{feed.port}", "http://localhost:3000"):
        assert "session" in await (await join(host="localhost", origin=origin)).recv()


async def test_off_loopback_only_the_printed_token_admits(feed, join):
    feed.access = Access("0.0.0.0")  # the rule alone: the feed still listens on loopback
    assert feed.access.token != Access("0.0.0.0").token
    for query in ("", "?token=", "?token=wrong", "?token=%C3%A9"):
        with pytest.raises(FeedError, match="token is missing or wrong"):
            await anext(sg.connect(f"ws://127.0.0.1:{feed.port}/feed{query}"))
    async with aclosing(sg.connect(feed.url, types=["frame"])) as messages:
        assert (await anext(messages)).type == "session"
    assert "session" in await (await join(f"/feed?token={feed.access.token}", host="lab.test")).recv()


async def test_connect_filters_and_gives_fields_both_ways(feed):
    messages = sg.connect(feed.url, types="fixation", viewers=["a, b&c"])
    await anext(messages)
    feed.publish([Gaze("a, b&c", 0, 1, 2), fixation(1, "z"), fixation(2, "a, b&c")])
    closing = asyncio.create_task(feed.close(FINISHED))
    event, end = [message async for message in messages]
    await closing
    assert (event.id, event["viewer"], end.type) == (2, "a, b&c", "end")
    assert not hasattr(event, "gini")


async def test_leaving_connect_early_with_a_backlog_disconnects(feed):
    async with asyncio.timeout(5), aclosing(sg.connect(feed.url)) as messages:
        await anext(messages)
        await flood(feed, 600)
        await asyncio.sleep(0.1)
    await feed.keep_pace()
    assert not feed.outboxes


@pytest.mark.parametrize("how", ["dropped", "broke off"])
async def test_connect_raises_rather_than_ending_quietly(feed, how):
    messages = sg.connect(feed.url)
    await anext(messages)
    feed.outboxes[0].drop() if how == "dropped" else feed.outboxes[0].connection.transport.abort()
    with pytest.raises(FeedError, match=f"(?i){how}"):
        async for _ in messages:
            pass


async def test_connect_says_when_nothing_answers():
    with socket.socket() as unused, pytest.raises(FeedError, match="Nothing answers"):
        unused.bind(("127.0.0.1", 0))
        await anext(sg.connect(f"ws://127.0.0.1:{unused.getsockname()[1]}/feed", wait_s=0))
