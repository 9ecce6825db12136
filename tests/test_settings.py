import pytest

from streamgaze.detect.options import DETECTORS
from streamgaze.errors import SettingsError
from streamgaze.settings import load_settings


def load(folder, text, **flags):
    (folder / "lab.toml").write_text(text, "utf-8-sig")  # as Notepad may write it
    return load_settings(folder / "lab.toml", **flags)


def test_flags_overrule_the_file_and_leave_the_rest(tmp_path):
    settings = load(tmp_path, "[frames]\nfps = 25\ngrid = [4, 3]", frames={"fps": 30, "grid": None})
    assert (settings.frames.fps, settings.frames.grid) == (30, (4, 3))


def test_an_image_flag_replaces_the_files_video(tmp_path):
    text = '[stimulus]\nvideo = "clip.mp4"'
    assert load(tmp_path, text).stimulus.video == str(tmp_path.resolve() / "clip.mp4")
    assert load(tmp_path, text, stimulus={"image": "a.png"}).stimulus.video is None


@pytest.mark.parametrize("name", DETECTORS)
def test_written_settings_read_back_and_yield_to_another_detector(tmp_path, name):
    settings = load_settings(detector={"name": name}, frames={"video_start": 'marker:"é"'})
    assert load(tmp_path, settings.as_toml().decode()) == settings
    other = load(tmp_path, settings.as_toml().decode(), detector={"name": "idt"})
    assert other.detector == load_settings(detector={"name": "idt"}).detector


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[frame]\nfps = 1", "did you mean 'frames'"),
        ("[clusters]\nminsize = 1", "'clusters.minsize': did you mean 'min_size'"),
        ("[detector]\nmax_blink = 1", "did you mean 'max_blink_s'"),
        ('[detector]\nname = "itv"', "no detector 'itv'"),
        ('detector = "ivt"', r"\[detector\]"),
        ("frames = 3", "'frames' is wrong: expected a table"),
        ("[frames]\nfps = -1", "'frames.fps' is wrong: expected a number > 0"),
        ("[frames]\nfps = nan", "frames.fps"),
        ("[frames]\ngrid = [1.5, 2]", "expected a whole number"),
        ('[frames]\nvideo_start = "soon"', "first-sample"),
        ('[clusters]\nangle_linkage = "average"', "complete, single"),
        ('[table]\ntime_unit = "sec"', "ms, ns, s, us"),
        ('[stimulus]\nvideo = "a"\nimage = "b"', "not both"),
        ("[frames", "not valid"),
    ],
)
def test_a_mistake_is_named_in_plain_words(tmp_path, text, words):
    with pytest.raises(SettingsError, match=words):
        load(tmp_path, text)
