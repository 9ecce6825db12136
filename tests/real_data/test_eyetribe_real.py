import csv
import subprocess

import numpy as np
import pytest
from product import COMMAND, GEOMETRY, TEXT, Running, streamgaze, table

from streamgaze.devices.eyetribe.gaze import GazeReader
from streamgaze.devices.eyetribe.protocol import Eye, Frame, Point


def test_gazecom_through_tcp_gives_the_fixations_of_the_files(data, tmp_path):
    (folder := tmp_path / "in").mkdir()
    for path in sorted((data / "gazecom/street").iterdir())[:3]:
        (folder / path.name).write_text("".join(path.read_text().splitlines(keepends=True)[:1500]))
    streamgaze("analyze", folder, *GEOMETRY, "--out", tmp_path / "out")
    command = [*COMMAND, "simulate", "eyetribe", folder, *GEOMETRY, "--port", "0", "--clock-offset", "9000"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, **TEXT) as servers:
        try:
            addresses = dict(servers.stdout.readline().strip().split(": ") for _ in range(3))
            with Running(
                "run", *addresses.values(), "--distance", 45, "--no-record", "--wait-for-client"
            ) as run:
                messages = run.messages(stop_when=lambda message: servers.poll() is not None)
        finally:
            servers.kill()
    events = table(tmp_path / "out", "events")
    for name, address in addresses.items():
        viewer = "eyetribe-127.0.0.1-" + address.rpartition(":")[2]
        live = [(m.x, m.y, m.duration_s) for m in messages if m.type == "fixation" and m.viewer == viewer]
        own = [row for row in events if (row["type"], row["viewer"]) == ("fixation", name)]
        filed = [[float(row[key]) for key in ("x", "y", "duration_s")] for row in own]
        assert len(filed) > 3
        assert np.array(live) == pytest.approx(np.array(filed), abs=1e-3)


def test_a_real_trackers_frames_keep_its_gaze_and_lose_its_zeros(data):
    with (data / "formats/pytribe.tsv").open() as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["timestamp"] != "MSG"]
    raw, left, right = (
        [Point(float(row[f"{eye}rawx"]), float(row[f"{eye}rawy"])) for row in rows] for eye in ("", "L", "R")
    )
    frames = [
        Frame(int(row["time"]), int(row["state"]), both, Eye(a), Eye(b))
        for row, both, a, b in zip(rows, raw, left, right, strict=True)
    ]
    t, x, _ = GazeReader().samples(frames)
    binocular = [n for n, (a, b) in enumerate(zip(left, right, strict=True)) if a.x and b.x]
    assert np.median(np.diff(t)) == pytest.approx(1 / 30, abs=0.001)
    assert np.isnan(x).tolist() == [frame.state != 7 for frame in frames]
    assert len(binocular) > 250 and x[binocular].tolist() == [raw[n].x for n in binocular]
