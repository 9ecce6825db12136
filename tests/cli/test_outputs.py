import json

import numpy as np
import polars as pl
import pytest
from product import GEOMETRY, scanpath, streamgaze, table, write_audience
from rehearsed import ORIGIN, batches, record

import streamgaze as sg
from streamgaze.inputs import Playback


@pytest.fixture
def audience(tmp_path):
    gappy = np.delete(scanpath(4, 1), np.s_[500:750], axis=0)
    gappy[:100, 1:] = np.nan
    return write_audience(tmp_path / "in", **{"=a": scanpath(4), "gappy": gappy})


def test_parquet_holds_what_csv_does_and_samples_carry_the_detectors_labels(audience, tmp_path):
    for kind in ("csv", "parquet"):
        streamgaze(
            "analyze",
            audience,
            *GEOMETRY,
            "--fps",
            25,
            "--samples",
            "--format",
            kind,
            "--out",
            tmp_path / kind,
        )
    for name in ("events", "saccades", "clusters", "frames", "markers", "quality", "samples"):
        exact = pl.read_parquet(tmp_path / "parquet" / f"{name}.parquet")
        text = pl.read_csv(tmp_path / "csv" / f"{name}.csv", schema=exact.schema)
        assert text.with_columns(pl.col(pl.String).str.strip_prefix("'")).equals(exact)
    assert table(tmp_path / "csv", "samples")[0]["viewer"] == "'=a"
    own = exact.filter(viewer="gappy")
    expected = sg.label_samples(*own.select("t", "x", "y").to_numpy().T, sg.Screen(1280, 720, 40, 22.5, 45))
    assert len(own) == 750 and own["label"].to_list() == expected.tolist()


def test_the_quality_table_counts_lost_and_absent_samples(audience, tmp_path):
    streamgaze("analyze", audience, *GEOMETRY, "--out", tmp_path / "out")
    whole, gappy = table(tmp_path / "out", "quality")
    measures = ("samples", "lost", "duration_s", "rate_hz", "loss", "distance_cm")
    assert [float(whole[name]) for name in measures] == pytest.approx([1000, 0, 4, 250, 0, 45], rel=0.01)
    assert [float(gappy[name]) for name in measures] == pytest.approx([750, 100, 4, 250, 0.35, 45], rel=0.01)
    assert float(whole["rms_deg"]) == pytest.approx(2 * 0.3 / 25.1, rel=0.2)  # 0.3 px of noise on each axis


@pytest.mark.parametrize("kind", ["csv", "parquet", "bids"])
def test_an_export_of_a_recording_reads_back_to_the_same_events(tmp_path, kind):
    source = record(
        tmp_path / "r.mcap", [*batches(), [Playback(ORIGIN + 2, ORIGIN, "start", stimulus="clip")]]
    )
    streamgaze("export", source, "--format", kind, "--out", tmp_path / "export")
    streamgaze("analyze", source, "--out", tmp_path / "before")
    config = ("--detector", "idt") if kind == "bids" else ("--config", tmp_path / "export" / "settings.toml")
    streamgaze("analyze", tmp_path / "export", *config, "--out", tmp_path / "after")
    before, after = (pl.read_csv(tmp_path / name / "events.csv") for name in ("before", "after"))
    assert len(before) > 50 and before["type"].equals(after["type"])
    np.testing.assert_allclose(
        after.select("duration_s", "x", "y"), before.select("duration_s", "x", "y"), atol=1e-6
    )
    if kind != "bids":
        paths = [tmp_path / name / "frames.csv" for name in ("before", "after")]
        frames = [pl.read_csv(path).select("stimulus", "frame", "viewers", "gini")[:50] for path in paths]
        assert len(frames[1]) >= 50 and frames[1].equals(frames[0]) and set(frames[1]["stimulus"]) == {"clip"}
    assert (
        "--overwrite"
        in streamgaze("export", source, "--format", kind, "--out", tmp_path / "export", status=1).stderr
    )


def test_a_viewers_name_cannot_choose_where_its_file_goes(tmp_path):
    rows = "".join(f"{name},{k / 100},500,400\n" for name in ("../up", "CON", "a", "A") for k in range(9))
    (tmp_path / "all.csv").write_text("viewer,t,x,y\n" + rows)
    streamgaze("export", tmp_path / "all.csv", "--out", tmp_path / "out")
    assert sorted(path.stem.lower() for path in (tmp_path / "out").glob("*.csv")) == [
        "___up",
        "a",
        "a-2",
        "con-2",
    ]


def test_inspect_gives_pixels_once_the_screen_is_known(tmp_path):
    (tmp_path / "a.csv").write_text("t,x_fraction,y_fraction\n0,0.5,0.25\n0.01,0.5,0.25\n")
    found = [
        json.loads(streamgaze("inspect", tmp_path / "a.csv", "--json", *flags).stdout)["viewers"][0]
        for flags in ([], ["--screen", "1000x800"])
    ]
    assert [(v["unit"], v["first_valid"]) for v in found] == [("fraction", [0.5, 0.25]), ("px", [500, 200])]
