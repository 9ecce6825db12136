"""`forward`, `simulate mqtt` and a hub, as processes."""

import asyncio
import signal
import subprocess
from contextlib import ExitStack

import numpy as np
import pytest
from broker import Broker
from product import COMMAND, GEOMETRY, TEXT, Running, scanpath, streamgaze, table, write_audience

import streamgaze as sg
from streamgaze.inputs import Chunk
from streamgaze.record.reader import AsLive

pytestmark = pytest.mark.mosquitto
SECRET = "c0rrect-h0rse"


def start(stack, *arguments):
    process = subprocess.Popen(
        [*COMMAND, *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        **TEXT,
    )
    stack.enter_context(process)
    stack.callback(process.kill)
    return process


async def test_killing_a_forwarder_and_a_broker_pauses_nobody_else(tmp_path):
    files = write_audience(tmp_path / "files", anna=scanpath(100))
    recording, messages = tmp_path / "hub.mcap", []
    with ExitStack() as stack:
        shaky, steady = (stack.enter_context(Broker(tmp_path, {"lab": SECRET})) for _ in range(2))
        there, here = (broker.address(login=f"lab:{SECRET}") for broker in (shaky, steady))
        hub = stack.enter_context(Running("run", there, here, "--record", recording, "--publish", here))
        start(stack, "simulate", "mqtt", "--to", here, "--clock-offset", 7200)
        forward = ("forward", files, "--to", there, "--name", "pc1", *GEOMETRY)
        forwarder = start(stack, *forward)
        feed = aiter(sg.connect(hub.url))

        async def fixation_of(viewer, after=0.0):
            async for message in feed:
                messages.append(message)
                if message.type == "fixation" and message.viewer == viewer and message.onset > after:
                    return message.offset
            raise AssertionError("The feed ended.")

        time = await fixation_of("anna", await fixation_of("simulated01"))
        shaky.kill()
        time = await fixation_of("simulated01", time + 0.7)
        await asyncio.to_thread(shaky.start)
        time = await fixation_of("anna", time)
        forwarder.kill()
        forwarder = start(stack, *forward)
        await fixation_of("anna", time + 3.5)
        forwarder.send_signal(getattr(signal, "CTRL_BREAK_EVENT", signal.SIGINT))
        output = (await asyncio.to_thread(forwarder.communicate))[0]
        assert forwarder.returncode == 0 and "Traceback" not in output and "ERROR" not in output, output
        hub.interrupt()
        messages += [message async for message in feed]
        assert hub.wait() == 0
    assert (
        SECRET not in output + hub.output + repr(messages) and SECRET.encode() not in recording.read_bytes()
    )
    gaze = {
        name: [m.t for m in messages if m.type == "gaze" and m.viewer == name]
        for name in ("anna", "simulated01")
    }
    assert np.diff(gaze["simulated01"]).max() < 0.7
    last = {message.viewer: message for message in messages if message.type == "quality"}
    assert last.keys() == gaze.keys() and last["simulated01"].missing == 0
    assert last["simulated01"].clock_offset_s == pytest.approx(-7200, abs=0.005)
    # The broker's death left no gap. The forwarder's left one, which is counted.
    inputs = AsLive(recording).read_until(np.inf)
    t = np.concatenate([item.t for item in inputs if type(item) is Chunk and item.viewer == "anna"])
    assert np.count_nonzero(np.diff(t) > 0.006) == 1 and np.diff(t).min() > 0
    assert len(t) + last["anna"].missing == pytest.approx(250 * (t[-1] - t[0]) + 1, abs=1)


def test_a_forwarder_records_live_sources_with_its_geometry(tmp_path):
    recording = tmp_path / "local.mcap"
    with ExitStack() as stack:
        broker = stack.enter_context(Broker(tmp_path))
        relay = start(
            stack, "forward", broker.address("in"), "--to", broker.address("out"), "--record", recording
        )
        files = write_audience(tmp_path / "files", anna=scanpath(1))
        streamgaze("forward", files, "--to", broker.address("in"), *GEOMETRY)
        relay.send_signal(getattr(signal, "CTRL_BREAK_EVENT", signal.SIGINT))
        assert "250 samples were not confirmed by any hub" in relay.communicate()[0]
    streamgaze("analyze", recording, "--out", tmp_path / "out")
    assert sum(row["type"] == "fixation" for row in table(tmp_path / "out", "events")) >= 3
