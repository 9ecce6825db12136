from fractions import Fraction

import av
import numpy as np
import pytest
from product import GEOMETRY, scanpath, streamgaze, table, write_audience

from streamgaze import Screen
from streamgaze.errors import SettingsError, SourceError
from streamgaze.settings import load_settings
from streamgaze.stimulus import load_stimulus

SCREEN = Screen(1280, 720, 40, 22.5, 45)


def write_video(path, stamps=range(10)):
    """64x48 pixels, with stamps in tenths of a second."""
    with av.open(path, "w") as container:
        stream = container.add_stream("mpeg4", rate=10, width=64, height=48)
        for stamp in stamps:
            frame = av.VideoFrame.from_ndarray(np.zeros((48, 64, 3), np.uint8))
            frame.pts, frame.time_base = stamp, Fraction(1, 10)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return str(path)


def write_image(path):
    with av.open(path, "w") as container:
        stream = container.add_stream("png", width=64, height=48, pix_fmt="rgb24")
        container.mux(stream.encode(av.VideoFrame.from_ndarray(np.zeros((48, 64, 3), np.uint8))))
        container.mux(stream.encode())
    return str(path)


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_frames_follow_a_videos_own_stamps_unless_fps_is_given(tmp_path, suffix):
    video = {"video": write_video(tmp_path / f"clip.{suffix}", [0, 1, 2, 5, 6])}
    stimulus = load_stimulus(load_settings(stimulus=video))
    assert (stimulus.name, stimulus.size) == ("clip", (64, 48))
    assert stimulus.edges == pytest.approx([0, 0.1, 0.2, 0.5, 0.6, 0.7])
    steady = load_stimulus(load_settings(stimulus=video, frames={"fps": 2}))
    assert steady.edges == (0, 0.5, 1, 1.5, 2, 2.5)


def test_an_image_of_another_size_must_be_placed(tmp_path):
    stimulus = load_stimulus(load_settings(stimulus={"image": write_image(tmp_path / "a.png")}))
    assert stimulus.fps is None
    assert stimulus.rect_on(SCREEN, "fit") == (160, 0, 960, 720)
    assert stimulus.rect_on(SCREEN, "centre") == (608, 336, 64, 48)
    assert stimulus.rect_on(Screen(64, 48, 4, 3, 45), None) == (0, 0, 64, 48)
    with pytest.raises(SettingsError, match="--stimulus-rect"):
        stimulus.rect_on(SCREEN, None)


@pytest.mark.parametrize("content", [None, b"", b"not a picture"])
@pytest.mark.parametrize("name", ["a.png", "a.mp4"])
def test_an_unreadable_stimulus_is_refused(tmp_path, name, content):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(SourceError, match="Cannot read the stimulus"):
        load_stimulus(load_settings(stimulus={"image": str(tmp_path / name)}))


def test_frames_are_in_the_videos_pixels_and_end_with_it(tmp_path):
    stare = scanpath(2, start=100)
    stare[:, 1:] = (160 + 15 * 20, 15 * 30)
    flags = ["--video", write_video(tmp_path / "clip.mp4"), "--stimulus-rect", "fit", "--video-start", 100.5]
    streamgaze(
        "analyze", write_audience(tmp_path / "in", a=stare), *GEOMETRY, *flags, "--out", tmp_path / "o"
    )
    frames = table(tmp_path / "o", "frames")
    assert [(row["stimulus"], int(row["frame"])) for row in frames] == [("clip", n) for n in range(10)]
    assert np.allclose([(float(row["x"]), float(row["y"])) for row in frames], (20, 30))
