"""What no target names, each at a usual size and at ten times that, in processor time."""

import asyncio
import io
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from common import GEOMETRY, SCREENS, Row, real_gaze
from stalls import CLIENTS, longest_stalls
from transport import through_mqtt, to_clients

import streamgaze as sg
from streamgaze.cli.app import app
from streamgaze.detect.options import DETECTORS
from streamgaze.saccades.options import ClusterSettings
from streamgaze.saccades.window import Reclusterer, Snapshot
from streamgaze.screen import ScreenSettings
from streamgaze.settings import FrameSettings, Settings
from streamgaze.sources import Context, open_sources
from streamgaze.stimulus import Stimulus

# Ten times the job may take this many times as long: sorting and the processor's caches cost a little.
MOST_GROWTH = 15
STALL_S = 0.010
SCREEN = ScreenSettings(1280, 720, 40, 22.5, 45)


def _busy(work: Callable[..., object], *arguments: object, **options: object) -> float:
    began = time.process_time()
    work(*arguments, **options)
    return time.process_time() - began


def _row(work: str, usual: int, seconds: Callable[[int], float], repeat: int = 3) -> Row:
    """`work` has a place for the size, and `seconds` takes it."""
    small = min(seconds(usual) for _ in range(repeat + 1))  # one more, as the first may load code
    large = min(seconds(10 * usual) for _ in range(repeat))
    return (
        work.format(f"{10 * usual:,}"),
        f"{large * 1e3:,.1f} ms",
        f"ours with {usual:,}, {small * 1e3:,.1f} ms",
        f"{large / small:.1f}x the time (target at most {MOST_GROWTH}x)",
        large / small <= MOST_GROWTH,
    )


def _detectors(data: Path) -> Iterator[Row]:
    def seconds(name: str, rate_hz: int, singly: bool, samples: int) -> float:
        [gaze] = real_gaze(data, 1, rate_hz, samples / rate_hz)
        chunks = [[column[k : k + 1] for column in gaze] for k in range(samples)] if singly else [gaze]
        detector = sg.detector(name, SCREENS["gazecom"])
        return _busy(lambda: [detector.push(*chunk) for chunk in chunks])

    for name in DETECTORS:
        for rate_hz in (30, 2000):
            for how, usual in (("one at a time", 1000), ("in bulk", 600 * 30 if rate_hz == 30 else 40_000)):
                work = f"`{name}`, {{}} samples at {rate_hz:,} Hz {how}"
                yield _row(work, usual, partial(seconds, name, rate_hz, how != "in bulk"), 2)


def _saccades(data: Path, count: int) -> np.ndarray:
    """Real ones, redrawn with 5 px of noise."""
    real = pl.read_csv(data / "gazecom" / "saccades.csv").select("x0", "y0", "x1", "y1").to_numpy()
    random = np.random.default_rng(0)
    return random.choice(real, count) + random.normal(0, 5, (count, 4))


def _clustering(data: Path) -> Iterator[Row]:
    def bundle(count: int) -> np.ndarray:
        segments, shared = _saccades(data, count), count * 9 // 10
        segments[:shared] = np.random.default_rng(0).normal([300, 300, 700, 350], 15, (shared, 4))
        return segments

    def window(count: int) -> float:
        numbers, reclusterer = np.arange(count), Reclusterer()
        rows = np.column_stack([numbers, numbers, numbers % 100, _saccades(data, count)])
        snapshot = Snapshot(0, "", rows, list(map(str, range(100))), ClusterSettings())
        reclusterer.run(snapshot)
        return _busy(reclusterer.run, snapshot)

    complete = partial(_busy, sg.cluster_saccades, distance_linkage="complete")
    yield _row("Complete linkage by distance, {} saccades", 2000, lambda n: complete(_saccades(data, n)), 1)
    work = "Clustering {} saccades, 90% with one direction and place"
    yield _row(work, 10_000, lambda n: _busy(sg.cluster_saccades, bundle(n)))
    yield _row(f"{work}, by complete linkage", 500, lambda n: complete(bundle(n)), 1)
    yield _row("Reclustering a window of {} saccades", 10_000, window)


def _audience(data: Path, folder: Path, viewers: int, rate_hz: int, seconds: int) -> Path:
    folder /= f"{viewers}-{rate_hz}-{seconds}"
    if not folder.exists():
        folder.mkdir()
        for number, (t, x, y) in enumerate(real_gaze(data, viewers, rate_hz, seconds)):
            table = pl.DataFrame({"t": t, "x": x, "y": y}, nan_to_null=True)
            table.write_parquet(folder / f"{number}.parquet")
    return folder


def _files(data: Path, folder: Path) -> Iterator[Row]:
    def seek(seconds: int) -> float:
        context = Context(Settings(screen=SCREEN), Stimulus())
        [replay] = open_sources([str(_audience(data, folder, 4, 1000, seconds))], context)
        return _busy(replay.seek, 0.9 * seconds)

    def command(name: str, out: str, flags: tuple[str, ...], seconds: int) -> float:
        source = _audience(data, folder, 10, 250, seconds)
        words = [name, str(source), *GEOMETRY, *flags, "--overwrite", "--out", str(folder / out)]
        with redirect_stdout(io.StringIO()):
            return _busy(app, words, standalone_mode=False)

    yield _row("Seeking in a replay of {} s, 4 viewers at 1,000 Hz", 180, seek, 1)
    audience, fps = "{} s of 10 viewers at 250 Hz", ("--fps", "30")
    yield _row(f"`export`, {audience}", 60, partial(command, "export", "export", ()), 1)
    yield _row(f"`render`, {audience}", 1, partial(command, "render", "film.mp4", fps), 1)
    yield _row(f"`analyze` with its report, {audience}", 30, partial(command, "analyze", "results", fps), 1)


def _transport(data: Path, folder: Path) -> Iterator[Row]:
    gaze = partial(real_gaze, data, rate_hz=1000, seconds=2)
    work = "Sending 2 s of 26 viewers' gaze to {} clients"
    yield _row(work, 5, lambda clients: asyncio.run(to_clients(gaze(26), clients)), 1)
    work = "MQTT, forwarder and hub: 2 s of {} viewers at 1,000 Hz"
    yield _row(work, 5, lambda viewers: asyncio.run(through_mqtt(gaze(viewers), folder)), 1)


def _stalls(data: Path, folder: Path) -> Iterator[Row]:
    settings = Settings(screen=SCREEN, frames=FrameSettings(fps=30))
    session = longest_stalls(_audience(data, folder, 100, 1000, 30), settings, _saccades(data, 100_000))
    for phase, seconds in asyncio.run(session).items():
        work = f"Longest stall with 100 x 1,000 Hz, 100,000 saccades and {CLIENTS} clients: {phase}"
        yield (work, f"{seconds * 1e3:.1f} ms", "", f"target {STALL_S * 1e3:.0f} ms", seconds <= STALL_S)


def measure(data: Path) -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        rows = [row for part in (_stalls, _transport, _files) for row in part(data, Path(folder))]
    return [*_detectors(data), *_clustering(data), *rows]
