"""Whole processes, as a user starts them: `analyze` beside pymovements, and the time to start."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl
from common import GEOMETRY, STREAMGAZE, Row, best_seconds, feed_url, real_gaze, started
from websockets.sync.client import connect

PYMOVEMENTS = """
import pathlib, sys, pymovements as pm
experiment = pm.Experiment(1280, 720, 40, 22.5, 45, "upper left", 1000)
for path in sorted(pathlib.Path(sys.argv[1]).glob("*.csv")):
    gaze = pm.gaze.from_csv(path, experiment, time_column="t", time_unit="s", pixel_columns=["x", "y"])
    gaze.pix2deg()
    gaze.pos2vel("smooth")
    gaze.detect("ivt", velocity_threshold=30, minimum_duration=60)
    gaze.events.frame.write_csv(pathlib.Path(sys.argv[2]) / path.name)
"""


def _seconds(*command: object, repeat: int = 3) -> float:
    return best_seconds(
        lambda: subprocess.run(list(map(str, command)), check=True, capture_output=True), repeat
    )


def _until_first_gaze() -> float:
    began = time.perf_counter()
    with (
        started(*STREAMGAZE, "demo", "--port", 0) as process,
        connect(feed_url(process), proxy=None) as socket,
    ):
        while '"gaze"' not in socket.recv(60):
            pass
        elapsed = time.perf_counter() - began
        socket.close_socket()
    return elapsed


def measure(data: Path) -> list[Row]:
    rows = []
    for viewers, seconds in ((40, 100), (40, 500)):
        with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as out:
            for number, (t, x, y) in enumerate(real_gaze(data, viewers, 1000, seconds)):
                table = pl.DataFrame({"t": t.round(3), "x": x.round(1), "y": y.round(1)}, nan_to_null=True)
                table.write_csv(Path(folder, f"{number}.csv"))
            theirs = _seconds(sys.executable, "-c", PYMOVEMENTS, folder, out, repeat=2)
            for detector in ("ivt", "adaptive"):
                flags = ("--detector", detector, "--fps", 29.97, "--no-report", "--overwrite", "--out", out)
                ours = _seconds(*STREAMGAZE, "analyze", folder, *GEOMETRY, *flags)
                size = f"{viewers * seconds // 1000} M samples in {viewers} files"
                work = f"`analyze --no-report` with `{detector}`, {size}"
                ratio = f"{theirs / ours:.1f}x (target 3x)"
                rows.append(
                    (work, f"{ours:.2f} s", f"pymovements I-VT, {theirs:.2f} s", ratio, theirs / ours >= 3)
                )
    first, helped = min(_until_first_gaze() for _ in range(4)), _seconds(*STREAMGAZE, "--help", repeat=5)
    rows.append(("`demo` until its first `gaze`, warm", f"{first:.2f} s", "", "target 1.5 s", first <= 1.5))
    rows.append(("`--help`", f"{helped:.2f} s", "", "target 0.3 s", helped <= 0.3))
    with tempfile.TemporaryDirectory() as out:
        flags = ("--fps", 29.97, "--video-start", 0, "--overwrite", "--out", out)
        report = _seconds(
            *STREAMGAZE, "analyze", data / "gazecom" / "ducks_boat", *GEOMETRY, *flags, repeat=2
        )
    rows.append(
        ("`analyze` with its report, 46 real viewers", f"{report:.1f} s", "", "target 10 s", report < 10)
    )
    return rows
