"""Endurance: python benchmarks/soak.py [--hours 8] [--minutes 15] [--viewers 26]

Hours of simulated viewers at speed, and then minutes of them live over LSL. Meanwhile trackers drop out, clocks
jump, clients stall and reconnect, and settings change. It exits with 1 if anything leaks, is lost or differs.
"""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
import zlib
from collections import Counter
from contextlib import suppress
from pathlib import Path

os.environ["LSLAPICFG"] = str(Path(__file__).resolve().parent.parent / "tests" / "lsl_api.cfg")

import msgspec
import numpy as np
import psutil
from common import STREAMGAZE, feed_url, print_table, started
from soak_trackers import Trackers
from websockets.exceptions import WebSocketException
from websockets.sync.client import connect

from streamgaze.inputs import Chunk, Health
from streamgaze.pipeline.core import Pipeline
from streamgaze.record.reader import AsLive, first_header
from streamgaze.settings import load_settings
from streamgaze.sources import flat_out

FINAL = {
    "fixation",
    "saccade",
    "pursuit",
    "blink",
    "merged_saccade",
    "frame",
    "key_moment",
    "scatter_peak",
    "marker",
}
Check = tuple[str, str, bool]


class Digest:
    """Counts of the final messages, and a sum of their checksums, which their order does not affect."""

    def __init__(self) -> None:
        self.counts, self.total, self.notices = Counter(), 0, set()

    def add(self, packet: bytes) -> bool:
        """Whether more will come."""
        for message in msgspec.json.decode(packet):
            if message["type"] in FINAL:
                self.counts[message["type"]] += 1
                self.total += zlib.crc32(msgspec.json.encode(message))
            elif message["type"] == "notice":
                self.notices.add(message["text"])
            elif message["type"] == "end":
                return False
        return True


def watch(process: subprocess.Popen, every_s: float) -> tuple[Digest, list[Check]]:
    """Read the whole feed, while another client misbehaves and the server's resources are measured."""
    url, server, digest, usage, done = (
        feed_url(process),
        psutil.Process(process.pid),
        Digest(),
        [],
        threading.Event(),
    )

    def pester() -> None:
        rng = np.random.default_rng(0)
        with suppress(OSError, WebSocketException, psutil.Error):
            while not done.wait(every_s / 2):
                handles = server.num_fds() if os.name == "posix" else server.num_handles()
                usage.append((server.memory_info().rss / 1e6, server.num_threads(), handles))
                with connect(url, proxy=None, max_size=None, max_queue=1, close_timeout=0) as socket:
                    clusters = {"window_s": rng.uniform(5, 60), "directed": bool(rng.integers(2))}
                    socket.send(msgspec.json.encode({"type": "configure", "clusters": clusters}).decode())
                    done.wait(every_s / 2)  # without reading
                    socket.close_socket()

    types = ",".join([*FINAL, "notice"])
    with connect(f"{url}?types={types}", proxy=None, max_size=None, compression=None) as socket:
        threading.Thread(target=pester, daemon=True).start()
        while digest.add(socket.recv(300, decode=False)):
            pass
    done.set()
    # Bounded stores fill during the first half.
    middle, late = (np.median(part, axis=0) for part in np.array_split(np.array(usage), 4)[2:])
    limits = (("Memory, MB", 1.05, 10), ("Threads", 1, 4), ("File handles", 1, 8))
    return digest, [
        (
            name,
            f"{before:.0f} in the third quarter, {after:.0f} in the last",
            after <= before * factor + slack,
        )
        for (name, factor, slack), before, after in zip(limits, middle, late, strict=True)
    ]


def replayed(file: Path, live: Digest) -> tuple[Check, int, int]:
    """The recording beside the feed, and its samples: recorded, and counted as missing."""
    header, digest, samples, missing = first_header([str(file)]), Digest(), 0, {}
    pipeline = Pipeline(load_settings(base=header.settings), header.stimulus)
    for inputs in flat_out([AsLive(file)], lambda share: None):
        samples += sum(len(item.t) for item in inputs if type(item) is Chunk)
        missing |= {item.viewer: item.missing for item in inputs if type(item) is Health}
        digest.add(msgspec.json.encode(pipeline.process(inputs)))
    digest.add(msgspec.json.encode(pipeline.finish()))
    same = (digest.counts, digest.total) == (live.counts, live.total) and live.counts["frame"] > 0
    figures = f"{digest.counts.total():,} and {live.counts.total():,} final messages"
    return ("The replay equals the feed", figures, same), samples, sum(missing.values())


def at_speed(hours: float, file: Path) -> list[Check]:
    with started(sys.executable, Path(__file__).with_name("soak_server.py"), hours, file) as process:
        digest, checks = watch(process, min(hours, 0.9) + 0.1)
        played = int(process.stdout.read().split()[-1])
    same, recorded, _ = replayed(file, digest)
    return [*checks, ("Samples", f"{played:,} played, {recorded:,} recorded", played == recorded), same]


def live(minutes: float, viewers: int, file: Path) -> list[Check]:
    trackers = Trackers(viewers, 60 * minutes)
    flags = (
        "--screen 1280x720 --screen-size 40x22.5 --distance 60 --fps 25 --lsl-channels 0,1 --unit px --port 0"
    )
    sources = (f"lsl://{name}" for name in trackers.names)
    with started(
        *STREAMGAZE, "run", *sources, *flags.split(), "--record", file, "--wait-for-client"
    ) as process:

        def overload_and_stop() -> None:
            trackers.start()
            while trackers.made < 60 * minutes * 250 - 1500 and trackers.is_alive():
                time.sleep(0.05)
            psutil.Process(process.pid).suspend()
            time.sleep(2.5)
            psutil.Process(process.pid).resume()
            trackers.join()
            process.send_signal(signal.SIGINT)

        threading.Thread(target=overload_and_stop, daemon=True).start()
        digest, checks = watch(process, min(minutes, 3) + 0.5)
        process.wait(60)
    same, recorded, missing = replayed(file, digest)
    made = trackers.made * viewers
    counts = (
        f"{made:,} made, {recorded:,} recorded, {missing:,} counted as missing in {trackers.faults} faults"
    )
    # LSL numbers no samples, so a gap is measured by the clock: exactly, unless that jumped too.
    accounted = ("Samples", counts, abs(made - recorded - missing) <= 2 * trackers.faults)
    told = any("is behind" in text for text in digest.notices)
    return [
        *checks,
        accounted,
        same,
        ("Frozen for 2.5 s", "says that it is behind" if told else "says nothing", told),
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, default=8)
    parser.add_argument("--minutes", type=float, default=15)
    parser.add_argument("--viewers", type=int, default=26, help="of the live part")
    options, rows = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as folder:
        if options.hours:
            rows += [
                (f"{options.hours:g} h at speed", *c)
                for c in at_speed(options.hours, Path(folder, "fast.mcap"))
            ]
        if options.minutes:
            checks = live(options.minutes, options.viewers, Path(folder, "live.mcap"))
            rows += [(f"{options.minutes:g} min live", *check) for check in checks]
    print_table(
        ("Part", "Check", "Found", "Passed"), [(*cells, "yes" if ok else "**no**") for *cells, ok in rows]
    )
    sys.exit(not all(ok for *_, ok in rows))
