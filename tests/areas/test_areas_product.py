import math
from collections import Counter
from pathlib import Path

import msgspec
import numpy as np
import pytest
from product import stream, streamgaze, table
from rehearsed import SETTINGS, STIMULUS, batches, record

from streamgaze.areas.options import Area
from streamgaze.inputs import SetAreas
from streamgaze.pipeline.core import Pipeline
from streamgaze.simulation import DEMO_SCENE

DATA = Path(__file__).parents[2] / "replay_data"
DEMO = [DATA / "audience", "--config", DATA / "demo.toml"]
HALVES = (Area("=left", "rectangle", (0, 0, 640, 720)), Area("right", "rectangle", (640, 0, 640, 720)))


def assert_tables_sum(messages, folder):
    dwell, visits, moves = Counter(), Counter(), Counter()
    for m in messages:
        if m["type"] == "area_leave":
            dwell[m["viewer"], m["area"]] += m["dwell_s"]
        elif m["type"] == "area_enter":
            visits[m["viewer"], m["area"]] += 1
            moves.update((m["viewer"], former, m["area"]) for former in m["came_from"])
    rows = {(row["viewer"], row["area"].lstrip("'")): row for row in table(folder, "areas")}
    assert Counter({key: float(row["dwell_s"]) for key, row in rows.items()}) == dwell
    assert Counter({key: int(row["visits"]) for key, row in rows.items()}) == visits
    written = table(folder, "transitions")
    assert moves and moves == {
        (r["viewer"], r["from_area"].lstrip("'"), r["to_area"].lstrip("'")): int(r["count"]) for r in written
    }
    return dwell.total()


def test_areas_drawn_midway_count_from_then_as_live_and_throughout_otherwise(tmp_path):
    inputs = list(batches())
    inputs[130].append(SetAreas(HALVES))
    pipeline = Pipeline(SETTINGS, STIMULUS)
    live = [message for batch in inputs for message in pipeline.process(batch)] + pipeline.finish()
    path = record(tmp_path / "r.mcap", inputs)
    streamgaze("analyze", path, "--as-live", "--out", tmp_path / "live")
    streamgaze("analyze", path, "--out", tmp_path / "all")
    since_drawn = assert_tables_sum(msgspec.to_builtins(live), tmp_path / "live")
    throughout = assert_tables_sum(stream(path, "--speed", "max"), tmp_path / "all")
    events = table(tmp_path / "all", "events")
    assert throughout == pytest.approx(sum(float(e["duration_s"]) for e in events if e["type"] == "fixation"))
    assert since_drawn < 0.6 * throughout
    assert table(tmp_path / "all", "area_shapes")[0]["area"] == "'=left"

    (tmp_path / "own.toml").write_text(
        '[[areas]]\nname="own"\nshape="ellipse"\nbox=[0,0,9,9]\nstimulus="typo"'
    )
    done = streamgaze("analyze", path, "--config", tmp_path / "own.toml", "--out", tmp_path / "o")
    assert "not used" in done.stderr and "'typo'" in done.stderr and not table(tmp_path / "o", "areas")


def test_automatic_areas_recover_the_demos_still_objects(tmp_path):
    streamgaze("analyze", *DEMO, "--out", tmp_path, report=True)
    shapes = table(tmp_path, "area_shapes")
    centres = [np.array([p.split() for p in row["points"].split(";")], float).mean(axis=0) for row in shapes]
    for shot, target in DEMO_SCENE.still_objects:
        (row,) = [r for r, c in zip(shapes, centres, strict=True) if math.dist(c, (target.x, target.y)) < 20]
        assert (float(row["start"]), float(row["end"])) == pytest.approx((shot.start_s, shot.end_s), abs=0.5)
    # Any other is brief: the centre, where the simulated viewers start, or a moving object just after a cut.
    for row, centre in list(zip(shapes, centres, strict=True))[len(DEMO_SCENE.still_objects) :]:
        start, end = float(row["start"]), float(row["end"])
        places = [
            (640, 360),
            *(target.position((start + end) / 2) for target in DEMO_SCENE.shot_at(end).targets),
        ]
        assert end - start < 0.6 and min(math.dist(centre, place) for place in places) < 50
    rows = table(tmp_path, "areas")
    assert len(rows) == 26 * len(shapes) and {row["automatic"] for row in rows} == {"true"}
    assert np.median([float(row["dwell_s"]) for row in rows if row["area"] == "auto 1"]) > 1.5
