import av
import numpy as np
import pytest
from product import streamgaze

from streamgaze.media.probe import probe

LUND = ["--screen", "1024x768", "--screen-size", "38x30", "--distance", "67", "--stimulus-rect", "centre"]


@pytest.mark.parametrize(("viewer", "name"), [("TL30", "triple_jump"), ("UH21", "BergoDalbana")])
def test_lund_gaze_is_drawn_on_the_frame_in_which_it_was_recorded(data, tmp_path, viewer, name):
    gaze, film = data / f"lund2013/videos/{viewer}_video_{name}.csv", data / f"lund2013/stimuli/{name}.avi"
    streamgaze("render", gaze, *LUND, "--video", film, "--out", tmp_path / "out.mp4")
    with av.open(tmp_path / "out.mp4") as container:
        pictures = [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]
    edges = probe(film).edges
    assert len(pictures) == len(edges) - 1
    t, x, y, label = np.loadtxt(gaze, delimiter=",", skiprows=1, usecols=range(4), unpack=True)
    numbers, hits = np.searchsorted(edges, t, "right") - 1, {-3: [], 0: [], 3: []}
    for number in range(3, min(numbers.max(), len(pictures) - 3)):
        own = numbers == number
        column, row = int(x[own].mean() - 152), int(y[own].mean() - 96)
        if np.isin(label[own], (1, 4)).all() and 0 <= column < 720 and 0 <= row < 576:
            for shift, found in hits.items():
                found.append(abs(pictures[number + shift][row, column] - np.array((86, 180, 233))).max() < 15)
    assert len(hits[0]) > 25 and np.mean(hits[0]) > 0.9
    assert max(np.mean(hits[-3]), np.mean(hits[3])) < np.mean(hits[0]) - 0.1
