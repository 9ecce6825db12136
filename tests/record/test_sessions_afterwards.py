"""Recorded sessions, analysed alone and together, exported, and used as a cohort."""

import msgspec
import pytest
from product import Running, streamgaze, table
from rehearsed import ORIGIN, SCREEN, SETTINGS, batches, record

from streamgaze.devices.replay import open_files
from streamgaze.inputs import Announce, Join, Mark, Note
from streamgaze.live.cohort import cohort_inputs
from streamgaze.record.writer import Recorder
from streamgaze.results.samples import markers_of
from streamgaze.settings import load_settings
from streamgaze.sources import Context
from streamgaze.stimulus import Stimulus


def starting_at(video_start):
    return load_settings(screen=SCREEN, frames={"fps": 25, "video_start": video_start})


def opened(paths, settings=SETTINGS, stimulus=Stimulus(fps=25)):  # noqa: B008
    return open_files(list(map(str, paths)), Context(settings, stimulus))[0]


def starts(source):
    return [item.origin - ORIGIN for item in source.opening() if type(item) is Join]


def notes(inputs):
    return " ".join(item.text for item in inputs if type(item) is Note)


def record_film(path, name, settings=SETTINGS):
    recorder = Recorder(path, settings, Stimulus(name, (1280, 720), 25), print)
    for batch in batches():
        recorder.add(batch)
    recorder.close()
    return path


def test_a_marker_for_a_viewer_who_has_yet_to_join_stays_theirs(tmp_path):
    inputs = [[Mark(ORIGIN + 0.5, "go", "c")], *batches(), [Mark(ORIGIN + 2, "go")]]
    source = opened([record(tmp_path / "r", inputs)], starting_at("marker:go"))
    assert starts(source) == [2, 2, 0.5]
    assert [len(markers_of(recording)) for recording in source.recordings] == [2, 2, 3]


def test_each_session_keeps_its_own_video_start_unless_one_is_chosen(tmp_path):
    paths = [record(tmp_path / "plain"), record(tmp_path / "cued", settings=starting_at("marker:=cue"))]
    together = opened(paths)
    assert starts(together) == [0, 0, 0, 1, 1, 1] and "video" not in notes(together.opening())
    overruled = opened(paths, starting_at(ORIGIN + 2))
    assert starts(overruled) == [2] * 6
    assert "cued was recorded with --video-start marker:=cue" in notes(overruled.opening())


def test_sessions_with_different_films_or_places_are_not_pooled_without_a_word(tmp_path):
    centred = load_settings(screen=SCREEN, stimulus={"rect": "centre"})
    paths = [record_film(tmp_path / "monday", "cats"), record_film(tmp_path / "tuesday", "dogs", centred)]
    source = opened(paths, stimulus=Stimulus("cats", (1280, 720), 25))
    for said in (notes(source.opening()), notes(next(cohort_inputs([source], print)))):
        assert said.count("tuesday was recorded with the stimulus 'dogs'") == 1
        assert "tuesday was recorded with --stimulus-rect centre" in said and "monday was" not in said


def test_what_is_wrong_with_a_cohort_is_said_at_the_terminal(tmp_path):
    (tmp_path / "cut").write_bytes(record(tmp_path / "whole").read_bytes()[:-60])
    (tmp_path / "lab.toml").write_bytes(SETTINGS.as_toml())
    flags = ["--config", tmp_path / "lab.toml", "--cohort", tmp_path / "cut", "--no-record"]
    with Running("run", "pointer://", *flags) as product:
        assert "not closed properly" in product.output


def record_with_offsets(path, **offsets):
    def shifted(item):
        if type(item) is Announce:
            return msgspec.structs.replace(item, clock_offset_s=offsets[item.viewer])
        return item

    settings = starting_at(ORIGIN - 1)
    return record(path, [[shifted(item) for item in batch] for batch in batches()], settings)


def test_an_export_keeps_a_video_start_that_was_on_the_devices_clock(tmp_path):
    path, plain = record_with_offsets(tmp_path / "r", a=2, b=2, c=2), tmp_path / "plain"
    streamgaze("export", path, "--out", plain)
    streamgaze("analyze", path, "--out", tmp_path / "direct")
    streamgaze("analyze", plain, "--config", plain / "settings.toml", "--out", tmp_path / "again")
    direct, again = (
        [float(row["x"] or 0) for row in table(tmp_path / name, "frames")] for name in ("direct", "again")
    )
    assert len(direct) == 75 and again == pytest.approx(direct)


def test_an_export_says_when_one_video_start_cannot_serve_all(tmp_path):
    done = streamgaze("export", record_with_offsets(tmp_path / "r", a=2, b=2, c=3), "--out", tmp_path / "o")
    assert "video_start" not in (tmp_path / "o" / "settings.toml").read_text()
    assert "different stamps" in done.stderr
