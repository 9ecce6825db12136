import csv
import gzip

import numpy as np
import polars as pl
import pytest
from PIL import Image, ImageColor
from product import GEOMETRY, streamgaze

import streamgaze as sg
from streamgaze.cli.compare import compare_files
from streamgaze.devices.files.reading import read_paths
from streamgaze.recording import TableOptions
from streamgaze.scoring.codes import Codebook
from streamgaze.scoring.plot import COLOURS, plot_labels
from streamgaze.settings import load_settings

SCREEN = sg.Screen(1280, 720, 40, 22.5, 45)
SETTINGS = load_settings(screen={name: getattr(SCREEN, name) for name in SCREEN.__struct_fields__})
PLAIN = "t,x,y,label\n0.00,1.5,2,1\n0.01,,,5\n0.02,3.5,4,\n0.03,3.5,4,2\n"


def steps(seconds):
    t = np.arange(seconds * 250) / 250
    return t, 300 + 400 * np.clip(8 * np.sin(2 * np.pi * t), -1, 1) ** 3 / 2, np.full(len(t), 300.0)


def test_scores_and_plots_are_written_once(tmp_path):
    t, x, y = steps(3)
    own = sg.label_samples(t, x, y, SCREEN, "ivt")
    words = np.array(["other", "Fixation", "SACCADE"])[own]
    columns = {"viewer": "../$a^$", "t": t, "x": x, "y": y, "label_a": own, "Coder B": words}
    pl.DataFrame(columns).write_csv(tmp_path / "gaze.csv")
    command = [
        "compare",
        tmp_path / "gaze.csv",
        *GEOMETRY,
        "--detectors",
        "ivt,idt",
        "--out",
        tmp_path / "out",
    ]
    assert "Coders: label_a, Coder B" in streamgaze(*command).stdout
    rows = csv.DictReader((tmp_path / "out/scores.csv").read_text().splitlines())
    kappas = {(row["class"], row["detector"]): float(row["kappa"]) for row in rows}
    assert {kind for kind, _ in kappas} == {"fixation", "saccade"}
    assert kappas["saccade", "ivt"] == kappas["fixation", "coder vs coder"] == 1 > kappas["fixation", "idt"]
    (plot,) = (tmp_path / "out").glob("*.png")
    pixels = np.asarray(Image.open(plot).convert("RGB"))
    assert (pixels == ImageColor.getrgb(COLOURS[1])).all(axis=2).mean() > 0.03
    assert "--overwrite" in streamgaze(*command, status=1).stderr


@pytest.mark.parametrize(
    "content",
    [
        PLAIN.encode(),
        PLAIN.rstrip().encode(),
        gzip.compress(PLAIN.encode(), mtime=0),  # or the id would differ between workers
        PLAIN.replace(",", ";")
        .replace(".", ",")
        .replace(";1\n", ";1,0\n")
        .replace("\n", "\r\n")
        .encode("utf-16"),
        PLAIN.replace("0.02", "# a remark\n,7,7,4\n0.02").encode(),
        PLAIN.replace(",5\n", ', "Blink"\n').replace(",\n", ",NA\n").encode(),
    ],
)
def test_labels_stay_with_their_samples_in_any_spelling(tmp_path, content):
    (tmp_path / "a.csv").write_bytes(content)
    (recording,), _ = read_paths([tmp_path / "a.csv"], TableOptions(), labels=())
    assert Codebook().labels(recording.labels["label"], "").tolist() == [1, 5, -1, 2]
    assert recording.samples == 4


def test_interleaved_viewers_keep_their_own_labels(tmp_path):
    rows = [f"{name},{k / 100},5,5,{code}" for k in range(3) for name, code in (("a", k), ("b", 5 - k))]
    (tmp_path / "a.csv").write_text("\n".join(["viewer,t,x,y,Anna", *rows, ""]))
    recordings, _ = read_paths([tmp_path / "a.csv"], TableOptions(), labels=["anna"])
    assert {r.name: "".join(r.labels["Anna"]) for r in recordings} == {"a": "012", "b": "543"}


def test_own_codes():
    cells = pl.Series("label", ["F", "1", "9", None, "smooth pursuit"])
    assert Codebook(["f=fixation", "9=blink", "empty=other"]).labels(cells, "").tolist() == [1, 1, 5, 0, 4]


@pytest.mark.parametrize(
    ("text", "detectors", "columns", "codes", "remedy"),
    [
        (PLAIN.replace("label", "kind"), [], [], [], "no label column.*--labels"),
        (PLAIN, [], ["label", "bob"], [], "'bob'.*--labels"),
        (PLAIN.replace(",5\n", ",9\n"), [], [], [], "'9'.*--codes"),
        (PLAIN, [], [], ["1=saccade"], "'5', '2'.*--codes"),
        (PLAIN, [], [], ["1=sacade"], "Cannot read '1=sacade'"),
        (PLAIN, [], [], ["1=skip", "2=other", "5=other"], "No sample is labelled"),
        (PLAIN, ["ivy"], [], [], "did you mean 'ivt'"),
    ],
)
def test_mistakes_are_named_and_nothing_is_written(tmp_path, text, detectors, columns, codes, remedy):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(sg.StreamgazeError, match=remedy):
        compare_files([tmp_path], SETTINGS, detectors, columns, codes, tmp_path / "out", False)
    assert not (tmp_path / "out").exists()


def test_a_long_recording_with_a_restarted_clock_is_plotted_in_part(tmp_path):
    t, x, y = steps(60)
    strips = {"a": np.ones(len(t), np.int8)}
    assert not plot_labels(tmp_path / "a.png", "a", t % 25, x * np.nan, y, SCREEN, strips, strips)
    assert Image.open(tmp_path / "a.png").height < 2000
