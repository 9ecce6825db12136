"""From a sample's push into LSL until a client has its `gaze` message, beside a bare relay."""

import os
import signal
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import psutil
import pylsl
from common import GEOMETRY, STREAMGAZE, Row, feed_url, started
from websockets.sync.client import connect

import streamgaze as sg

HERE = Path(__file__).parent
SECONDS, SETTLE_S = 10, 2


class Outcome(NamedTuple):
    p50_ms: float
    p99_ms: float
    memory_mb: float
    core_share: float
    sent: int


def _trial(data: Path, viewers: int, chunk: int, server: list) -> Outcome:
    with (
        started(sys.executable, HERE / "sender.py", data, viewers, chunk, SECONDS) as sender,
        started(*server) as process,
        connect(feed_url(process), proxy=None, max_size=None, compression=None) as socket,
    ):
        watched, delays, first, busy = psutil.Process(process.pid), [], None, None
        while not first or pylsl.local_clock() - first < SECONDS - 0.5:
            text, arrived = socket.recv(60, decode=False), pylsl.local_clock()
            stamps = [message["t"] for message in msgspec.json.decode(text) if message["type"] == "gaze"]
            first = first or (stamps and arrived)
            if stamps and arrived - first > SETTLE_S:
                busy = busy or (time.monotonic(), sum(watched.cpu_times()[:2]))
                delays += [arrived - stamp for stamp in stamps]
        share = (sum(watched.cpu_times()[:2]) - busy[1]) / (time.monotonic() - busy[0])
        memory = watched.memory_info().rss / 1e6
        with suppress(TimeoutError):
            while socket.recv(0.3) and pylsl.local_clock() - first < SECONDS + 1:
                pass
        sent = int(sender.stdout.readline())
        socket.close_socket()
        process.send_signal(signal.SIGINT if os.name == "posix" else signal.SIGTERM)
        process.wait(60)
    return Outcome(*np.percentile(delays, [50, 99]) * 1e3, memory, share, sent)


def measure(data: Path) -> list[Row]:
    rows = []
    for viewers, chunk in ((1, 1), (26, 10), (100, 10)):
        modes = ["threads"] if viewers == 1 else ["threads", "poller"]
        floors = [
            _trial(data, viewers, chunk, [sys.executable, HERE / "relay.py", viewers, mode]) for mode in modes
        ]
        floor = min(floors, key=lambda outcome: outcome.p50_ms * outcome.p99_ms)
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "session.mcap")
            flags = ("--lsl-channels", "0,1", "--unit", "px", "--fps", 29.97, "--port", 0, "--record", file)
            ours = _trial(data, viewers, chunk, [*STREAMGAZE, "run", "lsl://", *GEOMETRY, *flags])
            lost = ours.sent - sum(recording.samples for recording in sg.read(file))
        ratios = (ours.p50_ms / floor.p50_ms, ours.p99_ms / floor.p99_ms)
        shown = "p50 {0.p50_ms:.2f} ms, p99 {0.p99_ms:.2f} ms, {0.core_share:.0%} of a core".format
        verdict = "{:.1f}x and {:.1f}x".format(*ratios) + (" (target 2x)" if viewers < 100 else "")
        work = f"LSL to client, {viewers} x 1,000 Hz in {chunk} ms chunks, recording"
        met = not lost and (viewers == 100 or max(ratios) <= 2)
        rows.append(
            (work, shown(ours), f"bare relay, {shown(floor)}", f"{verdict}; {lost} samples lost", met)
        )
    rows.append(
        (
            "Memory with those 100 viewers",
            f"{ours.memory_mb:.0f} MB",
            "",
            "target 400 MB",
            ours.memory_mb < 400,
        )
    )
    return rows
