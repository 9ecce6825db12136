import numpy as np
from PIL import Image
from product import GEOMETRY, streamgaze

import streamgaze as sg


def test_an_audience_gets_every_figure(data, tmp_path):
    flags = ["--fps", 29.97, "--video-start", 0, "--out", tmp_path]
    streamgaze("analyze", data / "gazecom" / "ducks_boat", *GEOMETRY, *flags, report=True)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert page.count("<img ") == 8 and "Gaze from 46 viewers" in page and len(page) < 5e6
    # The stills' dots come from the events, and their ellipse from the frames' own samples.
    for still in sg.plot_key_moments(sg.load_results(tmp_path)).axes:
        dots = np.asarray(still.collections[0].get_offsets())
        assert len(dots) > 30 and np.abs(dots.mean(axis=0) - still.patches[0].center).max() < 30


def test_an_image_lies_behind_its_figures(data, tmp_path):
    image = data / "lund2013" / "stimuli" / "Europe1024x768.png"
    files = (data / "lund2013" / "images").glob("*_img_Europe.csv")
    geometry = ["--screen", "1024x768", "--screen-size", "38x30", "--distance", 67]
    streamgaze("analyze", *files, *geometry, "--image", image, "--out", tmp_path)
    behind = sg.plot_saccade_heat(sg.load_results(tmp_path)).axes[0].images[0].get_array()[..., 0]
    with Image.open(image) as original:
        assert np.corrcoef(behind.ravel(), np.ravel(original.convert("L")))[0, 1] > 0.95
