import json

import pytest
from product import GEOMETRY, scanpath, streamgaze, table, write_audience

import streamgaze as sg
from streamgaze.errors import OutputError
from streamgaze.results.folder import staged


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_written_settings_repeat_the_analysis_and_results_are_not_overwritten(audience, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    flags = ["--fps", "29,97", "--grid", "4x3", "--detector", "idt", "--stimulus-rect", "10,20,900,600"]
    streamgaze("analyze", audience, *GEOMETRY, *flags, "--out", first)
    second.mkdir()
    (second / "events.csv").write_text("earlier")
    again = ["analyze", audience, "--config", first / "settings.toml", "--out", second]
    [refusal] = streamgaze(*again, status=1).stderr.splitlines()
    assert "--overwrite" in refusal and contents(second) == {"events.csv": b"earlier"}
    streamgaze(*again, "--overwrite")
    assert contents(first) == contents(second)
    assert len(table(first, "frames")) == 60


def test_names_like_formulas_or_numbers_stay_text(tmp_path):
    names = ["=1+1", "@a", "-b", "+c", "007", "é, ö"]
    folder = write_audience(tmp_path / "in", **{name: scanpath(seed=i) for i, name in enumerate(names)})
    streamgaze("analyze", folder, *GEOMETRY, "--out", tmp_path / "out")
    for name in ("events", "saccades"):
        viewers = {row["viewer"] for row in table(tmp_path / "out", name)}
        assert viewers == {"'=1+1", "'@a", "'-b", "'+c", "007", "é, ö"}
    assert not any(row["viewers"][0] in "=@-+" for row in table(tmp_path / "out", "clusters"))


def test_a_recording_without_events_gives_empty_tables(tmp_path):
    folder = write_audience(tmp_path / "in", a=scanpath(0.02))
    streamgaze("analyze", folder, *GEOMETRY, "--out", tmp_path / "out")
    assert table(tmp_path / "out", "events") == table(tmp_path / "out", "clusters") == []


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["audience"], "--screen-size"),
        (["empty.csv", *GEOMETRY], "it is empty"),
        (["absent.csv", *GEOMETRY], "absent.csv"),
        (["audience", "--config", "typo.toml"], "did you mean 'fps'"),
        (["audience", "--screen", "1280"], "--screen 1280x720"),
        (["audience", "--fps", "fast"], "expected a number, got text"),
        (["audience", *GEOMETRY, "--video", "empty.csv"], "give a video or image"),
        (["audience", *GEOMETRY, "--out", "audience"], "another --out"),
        (["nothing://", *GEOMETRY], "no source of the kind"),
    ],
)
def test_a_mistake_gets_one_sentence_and_leaves_nothing(audience, tmp_path, arguments, words):
    (tmp_path / "empty.csv").touch()
    (tmp_path / "typo.toml").write_text("[frames]\nfsp = 30")
    before = set(tmp_path.rglob("*"))
    [line] = streamgaze("analyze", "--out", "new/out", *arguments, status=1, cwd=tmp_path).stderr.splitlines()
    assert words in line
    assert set(tmp_path.rglob("*")) == before


def test_bad_flags_name_the_right_ones():
    assert "--speed" in streamgaze("run", "a.csv", "--sped", 2, status=2).stderr.splitlines()[-1]
    assert "positive number or max" in streamgaze("run", "a.csv", "--speed", 0, status=1).stderr


def test_a_failure_while_writing_leaves_nothing(tmp_path):
    with pytest.raises(OutputError, match="No space"), staged(tmp_path / "new" / "out", False) as folder:
        (folder / "events.csv").write_text("half")
        raise OSError(28, "No space left on device")
    assert contents(tmp_path) == {}


def test_inspect_gives_json_and_words(tmp_path):
    (file := tmp_path / "p1.csv").write_text("t,x,y\n0,,\n0.01,300,400\n0.02,301,401\n")
    [viewer] = json.loads(streamgaze("inspect", file, "--json").stdout)["viewers"]
    expected = {"name": "p1", "samples": 3, "lost": 1, "first_valid": [300, 400], "unit": "px"}
    assert viewer.items() >= expected.items()
    assert (viewer["rate_hz"], viewer["duration_s"]) == pytest.approx((100, 0.02))
    assert "3 samples at 100 Hz" in streamgaze("inspect", file).stdout


def test_the_python_api_has_its_public_names():
    screen = sg.Screen(width_px=1280, height_px=720, width_cm=40, height_cm=22.5, distance_cm=45)
    t, x, y = scanpath(1.1).T
    detector = sg.detector("ivt", screen)
    events = [*detector.push(t, x, y), *detector.flush()]
    assert [event.type for event in events] == ["fixation", "saccade"] * 3 + ["fixation"]
    assert set(sg.label_samples(t, x, y, screen, detector="ivt")) >= {1, 2}
    ids = sg.cluster_saccades([[0, 0, 100, 0], [0, 5, 100, 5], [0, 0, 0, 100]], min_size=2)
    assert list(ids) == [0, 0, -1]
    assert sg.gini([[1, 1], [1200, 700]], screen, grid=(8, 6)) == 0.5
    assert sg.bvcea([[0, 0], [1, 1], [2, 2]], k=1) == 0
    assert all(callable(getattr(sg, name)) for name in sg.__all__)
