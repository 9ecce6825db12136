from fractions import Fraction
from importlib.resources import files

import av
import numpy as np
import pytest
from films import number_in, numbered, write_film
from PIL import Image, ImageOps

from streamgaze.errors import SourceError
from streamgaze.media import convert
from streamgaze.settings import load_settings
from streamgaze.simulation import DEMO_SCENE
from streamgaze.stimulus import load_stimulus

UNEVEN = [0, 1, 2, 5, 6, 7, 20, 21, 22, 23]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(convert, "user_cache_path", lambda *_, **__: tmp_path / "cache")
    return tmp_path / "cache"


def served(path, kind="video", fps=None, progress=lambda share: None):
    stimulus = load_stimulus(load_settings(stimulus={kind: str(path)}, frames={"fps": fps}))
    return stimulus, convert.for_browsers(path, stimulus, progress)


def frames_of(path):
    with av.open(path) as container:
        return [(frame.time, frame.to_ndarray(format="rgb24")) for frame in container.decode(video=0)]


def corner(_):
    pixels = np.zeros((48, 64, 3), np.uint8)
    pixels[:12, :32] = 255
    return pixels


@pytest.mark.parametrize(
    ("name", "codec", "stamps", "options", "fps"),
    [
        ("a.avi", "mpeg4", range(30), {"bf": "2"}, None),
        ("a.avi", "libx264", range(30), {}, None),
        ("a.avi", "mpeg4", UNEVEN, {}, None),
        ("a.mkv", "libx264", UNEVEN, {}, None),
        ("a.mpg", "mpeg2video", range(30), {"bf": "2"}, None),
        ("a.mp4", "libx264", range(10, 40), {}, None),
        ("a.mp4", "libx264", UNEVEN, {}, 29.97),
        ("a.mp4", "mpeg4", [0], {}, None),
    ],
)
def test_a_copy_has_the_same_frames_at_the_stimulus_times(tmp_path, cache, name, codec, stamps, options, fps):
    stimulus, copy = served(write_film(tmp_path / name, stamps, codec, **options), fps=fps)
    assert list(cache.iterdir()) == [copy]
    frames = frames_of(copy)
    assert [number_in(pixels[9, :, 0]) for _, pixels in frames] == list(range(len(stamps)))
    assert [t for t, _ in frames] == pytest.approx(stimulus.edges[:-1], abs=1e-5)
    assert copy.read_bytes().index(b"moov") < copy.read_bytes().index(b"mdat")
    assert served(copy)[1] == copy


def test_a_damaged_frame_does_not_shift_the_later_ones(tmp_path):
    path = write_film(tmp_path / "a.avi", range(10), "png")
    parts = path.read_bytes().split(b"IHDR")
    path.write_bytes(b"IHDR".join(parts[:5]) + b"oops" + b"IHDR".join(parts[5:]))
    assert [number_in(p[9, :, 0]) for _, p in frames_of(served(path)[1])] == [0, 1, 2, 3, 3, 5, 6, 7, 8, 9]


def test_a_copy_is_made_once_for_each_file_and_timing(tmp_path):
    path, shares = write_film(tmp_path / "a.avi", range(4)), []
    first = served(path, progress=shares.append)[1]
    assert served(path, progress=shares.append)[1] == first and shares == [0.25, 0.5, 0.75, 1]
    assert len({first, served(path, fps=10)[1], served(write_film(path, range(4), draw=corner))[1]}) == 3


def test_a_conversion_that_fails_leaves_nothing(tmp_path, cache):
    def fill_disk(share):
        if share > 0.5:
            raise OSError(28, "No space left on device")

    with pytest.raises(SourceError, match="No space left"):
        served(write_film(tmp_path / "a.avi", range(10)), progress=fill_disk)
    assert not list(cache.iterdir())


@pytest.mark.parametrize(("fps", "heard_at"), [(None, 0.6), (50, 0.3), (10, 1.5)])
def test_sound_stays_with_its_frame(tmp_path, fps, heard_at):
    copy = served(write_film(tmp_path / "a.mkv", range(10, 50), beep_at=1.0), fps=fps)[1]
    with av.open(copy) as container:
        assert container.streams.audio[0].codec_context.name == "aac"
        loud = [piece for piece in container.decode(audio=0) if piece.to_ndarray().max() > 0.2]
    assert loud[0].time == pytest.approx(heard_at, abs=0.1 if fps else 0.025)


@pytest.mark.parametrize("degrees", [90, 180, -90])
def test_a_turned_video_is_upright(tmp_path, degrees):
    path = write_film(
        tmp_path / "a.mp4", range(3), "libx264", corner, lambda s: s.set_display_rotation(degrees)
    )
    stimulus, copy = served(path)
    upright = np.rot90(corner(0), degrees // 90)
    assert stimulus.size == upright.shape[1::-1]
    assert np.array_equal(frames_of(copy)[0][1] > 127, upright > 127)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_photo_is_upright(tmp_path, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(corner(0)).save(tmp_path / "a.jpg", exif=exif)
    stimulus, copy = served(tmp_path / "a.jpg", "image")
    with Image.open(tmp_path / "a.jpg") as original, Image.open(copy) as shown:
        upright, shown = (ImageOps.exif_transpose(image).convert("L") for image in (original, shown))
    assert stimulus.size == upright.size
    assert np.array_equal(np.array(shown) > 127, np.array(upright) > 127)


def test_wide_pixels_become_square_and_odd_sides_are_not_padded(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    stimulus, copy = served(write_film(tmp_path / "a.mp4", range(2), "libx264", corner, widen))
    assert stimulus.size == (128, 48) == frames_of(copy)[0][1].shape[1::-1]
    stimulus, copy = served(write_film(tmp_path / "b.avi", range(2), "png", lambda _: numbered(255, 65, 47)))
    assert stimulus.size == (65, 47) and frames_of(copy)[0][1].min() > 240


def test_a_tiff_becomes_a_png_with_the_same_pixels(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (31, 45, 3), np.uint8)
    Image.fromarray(pixels).save(tmp_path / "a.tif")
    copy = served(tmp_path / "a.tif", "image")[1]
    assert copy.suffix == ".png" and np.array_equal(frames_of(copy)[0][1], pixels)
    assert served(copy, "image")[1] == copy


def test_the_demo_video_shows_the_scene_and_needs_no_copy():
    path = files("streamgaze.replay_data") / "demo.mp4"
    stimulus, copy = served(path)
    assert copy == path and path.stat().st_size < 400_000
    assert (stimulus.fps, stimulus.edges[-1]) == (DEMO_SCENE.fps, DEMO_SCENE.duration_s)
    with av.open(path) as container:
        for number, frame in enumerate(container.decode(video=0)):
            if number % 25 in (0, 24):  # both sides of each cut
                pixels = frame.to_ndarray(format="rgb24")
                for target in DEMO_SCENE.shot_at(frame.time).targets:
                    x, y = map(round, target.position(frame.time))
                    assert pixels[y, x].tolist() == pytest.approx(target.colour, abs=20)
