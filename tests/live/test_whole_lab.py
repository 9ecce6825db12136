"""All three kinds of device at once, each in its own process and with its own clock."""

import os
import subprocess
from collections import defaultdict
from contextlib import ExitStack

import pytest
from broker import Broker
from product import (
    COMMAND,
    TABLE_OF,
    TEXT,
    Running,
    assert_feed_equals_tables,
    scanpath,
    streamgaze,
    table,
    write_audience,
)

import streamgaze as sg
from streamgaze.errors import FeedError

pytestmark = pytest.mark.mosquitto
AHEAD_S = {"lsl": 7200, "eyetribe": 3 * 3600, "mqtt": -5 * 3600}


@pytest.fixture
def lab(tmp_path):
    with ExitStack() as stack:
        broker = stack.enter_context(Broker(tmp_path))
        names = {kind: f"{kind}{os.getpid()}" for kind in AHEAD_S}
        folder = write_audience(
            tmp_path / "files", **{n: scanpath(90, k) for k, n in enumerate(names.values())}
        )
        processes = {}
        for kind, ahead in AHEAD_S.items():
            arguments = (kind, folder / f"{names[kind]}.csv", "--port", 0, "--to", broker.address())
            command = [
                *COMMAND,
                "simulate",
                *map(str, arguments),
                "--screen",
                "1280x720",
                f"--clock-offset={ahead}",
            ]
            processes[kind] = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, **TEXT))
            stack.callback(processes[kind].kill)
        sources = (
            f"lsl://{names['lsl']}",
            processes["eyetribe"].stdout.readline().split()[-1],
            broker.address(),
        )
        flags = ("--screen-size", "40x22.5", "--distance", 45, "--fps", 25, "--record", tmp_path / "r.mcap")
        yield stack.enter_context(Running("run", *sources, *flags, "--wait-for-client")), processes


def test_viewers_with_clocks_hours_apart_share_frames_and_the_recording_repeats_the_feed(lab, tmp_path):
    product, processes = lab
    shared, silent = [], []

    def has_seen_enough(message):
        if message.type == "frame" and message.viewers == 3:
            shared.append(message)
            if len(shared) == 50:
                processes["eyetribe"].kill()
        if (message.type == "frame" and silent) or (
            message.type == "quality" and message.state == "silent" and len(shared) >= 50
        ):
            silent.append(message)
        return len(silent) > 30

    messages = product.messages(stop_when=has_seen_enough)
    assert product.wait() == 0
    assert {frame.enrolled for frame in silent[1:]} == {3} and max(f.viewers for f in silent[10:]) == 2
    offsets = {m.viewer: m.clock_offset_s for m in messages if m.type == "quality"}
    assert sorted(offsets.values()) == pytest.approx(sorted(-ahead for ahead in AHEAD_S.values()), abs=0.005)
    streamgaze("analyze", tmp_path / "r.mcap", "--as-live", "--out", tmp_path / "out")
    assert_feed_equals_tables(messages, tmp_path / "out")


def test_after_a_kill_the_recording_lacks_under_a_second(lab, tmp_path):
    product, _ = lab
    newest, sent = {}, defaultdict(list)

    def kill_midstream(message):
        if message.type == "gaze":
            newest[message.viewer] = message.t
        elif message.type in TABLE_OF:
            sent[message.type].append(message)
            if len(newest) == 3 and sum(frame.viewers == 3 for frame in sent["frame"]) >= 50:
                product.process.kill()

    with pytest.raises(FeedError):
        product.messages(stop_when=kill_midstream)
    recorded = {recording.name: recording.last_t for recording in sg.read(tmp_path / "r.mcap")}
    assert recorded == pytest.approx(newest, abs=1.0, rel=0)
    streamgaze("analyze", tmp_path / "r.mcap", "--as-live", "--out", tmp_path / "out")
    again = [
        (int(row["frame"]), float(row["x"]) if row["x"] else None)
        for row in table(tmp_path / "out", "frames")
    ]
    kept = len(sent["frame"]) - 25
    assert again[:kept] == [(frame.frame, frame.x) for frame in sent["frame"][:kept]]
