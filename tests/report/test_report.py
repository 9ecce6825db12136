import html
import re
import shutil
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from browser import chromium
from films import number_in, numbered, write_film
from matplotlib.figure import Figure
from PIL import Image
from product import GEOMETRY, scanpath, streamgaze, table, write_audience

import streamgaze as sg
from streamgaze.detect.options import DETECTORS
from streamgaze.report.files import LISTING
from streamgaze.settings import load_settings

NAMES = ["007", "$a^$ & co", "=1", "被验者"]
MARKER = "<img src=x>$\\oops$"
KINDS = [
    "anglestar",
    "areas",
    "clusters",
    "dispersion",
    "gaze_heat",
    "key_moments",
    "saccade_heat",
    "scanpaths",
]


def text_of(folder):
    page = (folder / "report.html").read_text("utf-8")
    return html.unescape(re.sub("<[^>]*>", " ", page))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Simulated: a 640x360 film fills the screen from 1 s. From 2 to 4 s of it, all look at (200, 100)."""
    root = tmp_path_factory.mktemp("study")
    (root / "in").mkdir()
    for seed, name in enumerate(NAMES):
        t, x, y = scanpath(7, seed).T
        gathered, offset = (t >= 3) & (t < 5), [(4, 0), (-4, 0), (0, 4), (0, -4)][seed]
        x[gathered], y[gathered] = 400 + offset[0], 200 + offset[1]
        x[(t < 2.5) & (seed == 0)] = np.nan
        marker = np.where(t == 2.5, MARKER, "")
        pl.DataFrame({"t": t, "x": x, "y": y, "marker": marker}, nan_to_null=True).write_csv(
            root / "in" / f"{name}.csv"
        )
    film = write_film(
        root / "film.mp4", range(150), "libx264", lambda k: numbered(k, 640, 360), preset="ultrafast"
    )
    (root / "areas.toml").write_text(
        '[[areas]]\nname = "<b>$x^$"\nshape = "rectangle"\nbox = [180, 80, 40, 40]'
    )
    flags = ["--video", film, "--stimulus-rect", "fit", "--video-start", 1, "--config", root / "areas.toml"]
    streamgaze(
        "analyze", root / "in", *GEOMETRY, *flags, "--detector", "idt", "--out", root / "out", report=True
    )
    return root / "out"


@pytest.mark.chromium
def test_the_page_stands_alone_and_names_stay_text(study, tmp_path):
    alone = shutil.copy(study / "report.html", tmp_path)
    with chromium() as browser:
        page, requests = browser.new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / alone).as_uri())
        widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        assert len(widths) == len(KINDS) and min(widths) >= 2000
        assert [url for url in requests if not url.startswith("data:")] == [page.url]
        assert sorted(page.locator("#viewers td:first-child").all_inner_texts()) == sorted(NAMES)
        [poor] = page.locator(".poor").all_inner_texts()
        assert "007" in poor and "high loss" in poor
        assert MARKER in page.inner_text("body") and page.locator("b, script").count() == 0
        name, _, came, dwell, *_ = page.locator(".areas td").all_inner_texts()
    assert (name, came) == ("<b>$x^$", "4 of 4") and float(dwell) == pytest.approx(2, abs=0.1)
    assert sorted(path.stem for path in (study / "figures").glob("*.png")) == KINDS
    with Image.open(study / "figures" / "clusters.png") as image:
        assert round(image.info["dpi"][0]) == 300
    assert (study / "figures" / "dispersion.pdf").read_bytes().startswith(b"%PDF")


def test_the_figures_put_things_where_and_when_they_were(study):
    results = sg.load_results(study)
    heat = sg.plot_gaze_heat(results).axes[0].images[-1].get_array()
    row, column = np.unravel_index(heat.argmax(), heat.shape)
    assert (column / heat.shape[1] * 640, row / heat.shape[0] * 360) == pytest.approx((200, 100), abs=3)
    degrees = 640 * 360 / (45 * 16 * np.pi / 180) ** 2  # 16 of the film's pixels to a centimetre
    assert heat.mean() * degrees == pytest.approx(100, abs=3)

    [moment] = results["key_moments"].filter(pl.col("t").is_between(2, 4)).to_dicts()
    [still] = [
        a for a in sg.plot_key_moments(results).axes if a.get_title("left").endswith(f" {moment['frame']}")
    ]
    assert number_in(still.images[0].get_array()[0, :, 0]) == moment["frame"]
    dots, [ellipse] = np.asarray(still.collections[0].get_offsets()), still.patches
    assert dots.shape == (4, 2) and np.abs(dots - (200, 100)).max() < 3
    assert np.pi * ellipse.width * ellipse.height / 4 == pytest.approx(moment["bvcea_px2"])

    assert results["markers"].select("text", "stimulus", "stimulus_t").unique().rows() == [
        (MARKER, "film", 1.5)
    ]
    [label] = sg.plot_dispersion(results).axes[1].texts
    assert (label.get_text(), label.xy[0]) == (MARKER, 1.5)

    ends = results["saccades"]
    upward = ((ends["y0"] - ends["y1"]) > (ends["x1"] - ends["x0"]).abs()).sum()
    bars = [bar.get_height() for bar in sg.plot_anglestar(results, slices=4).axes[0].patches]
    assert bars[1] == upward > 0 and sum(bars) == len(ends)


@pytest.mark.parametrize("name", DETECTORS)
def test_the_methods_give_every_setting_of_any_detector(study, name):
    results = sg.load_results(study)
    results.settings = load_settings(detector={"name": name, "max_gap_s": 0.0612345678})
    paragraph = sg.methods_paragraph(results)
    listed = re.search(r"Its settings were: (.*?)\. [A-Z]", paragraph)[1].split(", ")
    assert f"“{name}”" in paragraph and "max gap 0.0612345678 s" in listed
    assert len(listed) == len(DETECTORS[name].__struct_fields__)


def test_a_large_audience_is_thinned_and_a_lost_video_is_done_without(study, tmp_path):
    folder = shutil.copytree(study, tmp_path / "out")
    events = pl.read_csv(folder / "events.csv", infer_schema=False).filter(viewer="007")
    pl.concat(events.with_columns(viewer=pl.lit(f"v{n:03}")) for n in range(500)).write_csv(
        folder / "events.csv"
    )
    pl.read_csv(folder / "stimuli.csv").with_columns(file=pl.lit(str(tmp_path / "gone.mp4"))).write_csv(
        folder / "stimuli.csv"
    )
    results = sg.load_results(folder)
    figure = sg.plot_scanpaths(results)
    assert "48 of 500 viewers" in figure.get_label() and figure.axes[0].texts[-1].get_text() == "v499"
    assert not figure.axes[0].images and "gone.mp4" in results.on().picture_problem
    for mistake in (
        lambda: sg.plot_scanpaths(results, viewers=["x"]),
        lambda: sg.plot_areas(results, "x"),
        lambda: sg.load_results(tmp_path),
    ):
        with pytest.raises(sg.StreamgazeError):
            mistake()


def test_overwriting_replaces_the_report_and_spares_the_users_files(study, tmp_path):
    out = shutil.copytree(study, tmp_path / "out")
    (out / "figures" / "mine.png").write_text("mine")
    with (out / "figures" / LISTING).open("a") as listing:
        listing.write("\n../events.csv")
    nothing = write_audience(tmp_path / "in", a=scanpath(0.02))
    streamgaze("analyze", nothing, *GEOMETRY, "--out", out, "--overwrite", report=True)
    assert [path.name for path in (out / "figures").iterdir()] == ["mine.png"] and (
        out / "events.csv"
    ).exists()
    for words in (
        "No fixations or pursuits",
        "No saccades",
        "only one viewer",
        "No image or video",
        "No areas",
    ):
        assert words in text_of(out)
    streamgaze("analyze", nothing, *GEOMETRY, "--out", out, "--overwrite")
    assert not (out / "report.html").exists()


def test_a_failure_in_the_report_keeps_the_tables(tmp_path):
    (out := tmp_path / "out").mkdir()
    (out / "figures").write_text("in the way")
    audience = write_audience(tmp_path / "in", a=scanpath(0.5))
    done = streamgaze("analyze", audience, *GEOMETRY, "--out", out, status=1, report=True)
    assert "The tables are complete" in done.stderr and table(out, "events")
    assert (out / "figures").read_text() == "in the way" and not (out / "report.html").exists()


def test_several_stimuli_get_sections_also_from_parquet(tmp_path, monkeypatch):
    (tmp_path / "in").mkdir()
    for seed in range(2):
        t, x, y = scanpath(3, seed).T
        shown = np.array(["../a", "b", "c"])[t.astype(int)]
        pl.DataFrame({"t": t, "x": x, "y": y, "stimulus": shown}).write_csv(tmp_path / "in" / f"{seed}.csv")
    out = tmp_path / "out"
    streamgaze("analyze", tmp_path / "in", *GEOMETRY, "--fps", 25, "--format", "parquet", "--out", out)
    monkeypatch.setattr("streamgaze.report.page.MOST_STIMULI", 2)
    monkeypatch.setattr("streamgaze.report.figures.PRINT_DPI", 40)
    sg.write_report(out)
    assert "The first 2 of 3 stimuli" in text_of(out) and "at least three viewers" in text_of(out)
    assert {path.name for path in (out / "figures").glob("*scanpaths*")} == {
        "01__a_scanpaths.png",
        "02_b_scanpaths.png",
    }
    assert isinstance(sg.plot_dispersion(sg.load_results(out), "c"), Figure)
    with pytest.raises(sg.StreamgazeError, match="already exists"):
        sg.write_report(out)


def test_only_drawing_loads_matplotlib_and_never_pyplot(study):
    code = (
        "import sys, streamgaze as sg, streamgaze.cli.analyze; results = sg.load_results(sys.argv[1]);"
        "assert not {'matplotlib', 'jinja2'} & set(sys.modules); sg.plot_clusters(results);"
        "assert 'matplotlib.pyplot' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code, study], check=False).returncode == 0
