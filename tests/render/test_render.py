import signal
import subprocess
import sys
import time

import av
import numpy as np
import pytest
from films import number_in, numbered, write_film
from PIL import Image
from product import COMMAND, GEOMETRY, PATIENCE_S, streamgaze, table, write_audience

from streamgaze.cli.app import DEMO

SKY = (0x56, 0xB4, 0xE9)  # the first viewer's colour
DEMO_SOURCES = [DEMO / "audience", "--config", DEMO / "demo.toml"]


def watch(path):
    with av.open(path) as container:
        frames = list(container.decode(video=0))
        return [f.time for f in frames], [f.to_ndarray(format="rgb24").astype(int) for f in frames]


def centre_of(colour, picture):
    rows, columns = np.nonzero(abs(picture - colour).max(axis=2) < 45)
    return (columns.mean() + 0.5, rows.mean() + 0.5) if len(rows) > 10 else None


def looking(*places, start=0.0, each_s=0.4):
    """Simulated rows of t, x, y, for gaze that rests on each place in turn."""
    xy = np.repeat(places, round(each_s * 250), axis=0).astype(float)
    xy += np.random.default_rng(0).normal(0, 0.2, xy.shape)
    return np.column_stack([start + np.arange(len(xy)) / 250, xy])


def test_gaze_is_at_its_pixel_on_its_frame_and_timing_and_sound_are_kept(tmp_path):
    stamps = [*range(15), *range(17, 32)]
    film = write_film(tmp_path / "film.mkv", stamps, draw=lambda n: numbered(n, 640, 360), beep_at=0.6)
    gaze = write_audience(tmp_path / "gaze", a=looking((900, 500), (300, 200), (700, 400), start=99.6))
    placing = ["--video", film, "--video-start", 100, "--stimulus-rect", "100,50,960,540"]
    streamgaze("render", gaze, *GEOMETRY, *placing, "--out", tmp_path / "out.mp4")
    times, pictures = watch(tmp_path / "out.mp4")
    assert times == pytest.approx([stamp / 25 for stamp in stamps], abs=1e-3)
    assert [number_in(picture[5, :, 0]) for picture in pictures] == list(range(30))
    found = [centre_of(SKY, picture) for picture in pictures]
    assert np.allclose(found[1:10], (200 / 1.5, 150 / 1.5), atol=1)
    assert np.allclose(found[11:18], (600 / 1.5, 350 / 1.5), atol=1)
    assert found[19:] == [None] * 11
    with av.open(tmp_path / "out.mp4") as container:
        assert container.streams.video[0].codec_context.pix_fmt == "yuv420p"
        loud = [piece.time for piece in container.decode(audio=0) if abs(piece.to_ndarray()).max() > 0.2]
    assert loud[0] == pytest.approx(0.6, abs=0.05)


def test_viewers_on_their_own_timelines_meet_in_one_frame(tmp_path):
    gaze = write_audience(tmp_path / "gaze", a=looking((300, 200)), b=looking((900, 500), start=7))
    timing = ["--fps", 25, "--video-start", "first-sample", "--overlay", "gaze,ellipse"]
    done = streamgaze("render", gaze, *GEOMETRY, *timing, "--out", tmp_path / "out.mp4")
    _, pictures = watch(tmp_path / "out.mp4")
    assert len(pictures) == 10 and "needs three viewers" in done.stderr
    assert centre_of(SKY, pictures[5]) == pytest.approx((300, 200), abs=1)
    assert centre_of((0xE6, 0x9F, 0), pictures[5]) == pytest.approx((900, 500), abs=1)


def test_regions_keep_the_object_that_is_looked_at_and_drop_the_other(tmp_path):
    scene = np.full((720, 1280, 3), (40, 120, 40), np.uint8)
    scene[100:440, 50:450], scene[200:440, 800:1100] = (220, 30, 30), (30, 30, 220)
    Image.fromarray(scene).save(tmp_path / "scene.png")
    gaze = write_audience(tmp_path / "gaze", a=looking((200, 250), (1050, 400)))
    showing = ["--image", tmp_path / "scene.png", "--fps", 10, "--overlay", "regions"]
    streamgaze("render", gaze, *GEOMETRY, *showing, "--out", tmp_path / "out.mp4")
    _, pictures = watch(tmp_path / "out.mp4")
    red, blue = np.s_[220:420, 170:430], np.s_[220:420, 820:1080]
    for picture, kept, dropped in ((pictures[2], red, blue), (pictures[6], blue, red)):
        assert abs(picture[kept] - scene[kept]).max() < 12
        assert np.ptp(picture[dropped], axis=2).max() < 8 and np.ptp(picture[500:], axis=2).max() < 8


def test_the_demos_summary_is_as_long_as_its_key_moments(tmp_path):
    streamgaze("analyze", *DEMO_SOURCES, "--no-report", "--out", tmp_path)
    film = write_film(tmp_path / "film.mp4", range(250), draw=lambda n: numbered(n, 128, 72))
    streamgaze("render", *DEMO_SOURCES, "--summary", "--out", tmp_path / "demo.mp4")
    lengths = [float(row["duration_s"]) for row in table(tmp_path, "key_moments")]
    with av.open(tmp_path / "demo.mp4") as container:
        assert len(lengths) > 1 and container.duration / 1e6 == pytest.approx(sum(lengths), abs=0.002)

    over_film = [*DEMO_SOURCES, "--video", film, "--stimulus-rect", "fit"]
    streamgaze("analyze", *over_film, "--no-report", "--overwrite", "--out", tmp_path)
    streamgaze("render", *over_film, "--summary", "--overlay", "none", "--out", tmp_path / "cut.mp4")
    spans = [
        [round(25 * float(m[end])) for end in ("onset", "offset")] for m in table(tmp_path, "key_moments")
    ]
    shown = [number_in(picture[5, :, 0]) for picture in watch(tmp_path / "cut.mp4")[1]]
    assert shown and shown == [number for span in spans for number in range(*span)]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--out", "old.mp4"], "add --overwrite"),
        (["--out", "film.mp4", "--overwrite"], "made from"),
        (["--out", "folder.mp4", "--overwrite"], "not the name of an MP4"),
        (["--out", "new.mp4", "--overlay", "gaze,hat"], "no overlay 'hat'"),
        (["--out", "new/new.mp4", "--summary"], "no key moments, as they need three viewers"),
        (["--out", "new.mp4", "--stimulus-rect", "0,0,128,96"], "Nobody looked at 'film'"),
    ],
)
def test_a_refusal_changes_no_file(tmp_path, arguments, cause):
    write_film(tmp_path / "film.mp4", range(10))
    write_audience(tmp_path / "folder.mp4", a=looking((600, 300)))
    (tmp_path / "old.mp4").write_text("earlier work")

    def files():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    before, showing = files(), ["--video", "film.mp4", "--stimulus-rect", "fit"]
    done = streamgaze("render", "folder.mp4", *GEOMETRY, *showing, *arguments, status=1, cwd=tmp_path)
    assert cause in done.stderr and files() == before


def test_an_interrupted_run_leaves_the_earlier_file_and_nothing_else(tmp_path):
    out = tmp_path / "out.mp4"
    out.write_text("earlier work")
    arguments = map(str, ["render", *DEMO_SOURCES, "--overlay", "regions", "--out", out, "--overwrite"])
    group = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
    with subprocess.Popen([*COMMAND, *arguments], stderr=subprocess.PIPE, creationflags=group) as process:
        deadline = time.monotonic() + PATIENCE_S
        while not list(tmp_path.glob("*/*/out.mp4")):
            assert process.poll() is None and time.monotonic() < deadline
            time.sleep(0.02)
        process.send_signal(getattr(signal, "CTRL_BREAK_EVENT", signal.SIGINT))
        assert b"Traceback" not in process.communicate(timeout=PATIENCE_S)[1] and process.returncode
    assert list(tmp_path.iterdir()) == [out] and out.read_text() == "earlier work"


def test_other_commands_do_not_load_the_drawing_libraries():
    code = "import sys, streamgaze.cli.app, streamgaze.cli.run; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "streamgaze.cli.run" in loaded and not {"skimage", "PIL", "matplotlib"} & set(loaded)
