import errno
import json
import threading
from pathlib import Path

import msgspec
import numpy as np
import pytest
from product import GEOMETRY, assert_feed_equals_tables, scanpath, stream, streamgaze, table, write_audience
from rehearsed import SETTINGS, STIMULUS, batches, record

import streamgaze as sg
from streamgaze.device import Device
from streamgaze.errors import OutputError, SourceError
from streamgaze.inputs import Announce, Chunk, Leave
from streamgaze.pipeline.core import Pipeline
from streamgaze.record import writer
from streamgaze.settings import Settings

VERSION_1 = Path(__file__).with_name("format_1.mcap")


def test_as_live_gives_what_went_out_and_plain_analysis_adds_the_late_samples(tmp_path):
    pipeline = Pipeline(SETTINGS, STIMULUS)
    live = [message for batch in batches() for message in pipeline.process(batch)] + pipeline.finish()
    path = record(tmp_path / "any name.dat")
    streamgaze("analyze", path, "--as-live", "--out", tmp_path / "live")
    assert_feed_equals_tables(msgspec.json.decode(msgspec.json.encode(live)), tmp_path / "live")

    streamgaze("analyze", path, "--out", tmp_path / "all")
    viewers = {
        name: [int(row["viewers"]) for row in table(tmp_path / name, "frames")] for name in ("live", "all")
    }
    assert max(viewers["live"][42:55]) == 2 and max(viewers["all"][42:55]) == 3
    assert [row["enrolled"] for row in table(tmp_path / "all", "frames")][20:30:9] == ["2", "3"]
    assert [(row["text"], row["viewer"]) for row in table(tmp_path / "all", "markers")] == [("'=cue", "")]
    assert_feed_equals_tables(stream(path, "--speed", "max"), tmp_path / "all")


def test_a_recording_of_format_version_1_opens_whole(tmp_path):
    viewers = json.loads(streamgaze("inspect", VERSION_1, "--json").stdout)["viewers"]
    found = [(v["name"], v["samples"], v["unit"], v["missing"]) for v in viewers]
    assert found == [("a", 400, "px", 0), ("b", 400, "px", 7), ("c", 300, "px", 0)]
    for flags in ([], ["--as-live"]):
        streamgaze("analyze", VERSION_1, *flags, "--out", tmp_path, "--overwrite")
        assert len(table(tmp_path, "frames")) == 100 and len(table(tmp_path, "markers")) == 1
        assert 'name = "idt"' in (tmp_path / "settings.toml").read_text()


def test_flags_overrule_what_was_recorded_and_supply_a_missing_geometry(tmp_path):
    path = record(tmp_path / "bare.mcap", settings=Settings())
    assert "--screen" in streamgaze("analyze", path, "--out", tmp_path / "no", status=1).stderr
    streamgaze(
        "analyze", path, *GEOMETRY, "--fps", "10", "--video-start", "marker:=cue", "--out", tmp_path / "o"
    )
    assert len(table(tmp_path / "o", "frames")) == 30


def test_replayed_files_can_be_recorded(tmp_path):
    folder = write_audience(tmp_path / "files", a=scanpath(2, start=7), b=scanpath(2, 1, start=7))
    messages = stream(folder, *GEOMETRY, "--fps", "25", "--speed", "max", "--record", tmp_path / "r.mcap")
    streamgaze("analyze", tmp_path / "r.mcap", "--out", tmp_path / "out")
    assert_feed_equals_tables(messages, tmp_path / "out")


def test_a_file_cut_anywhere_gives_a_true_beginning_or_a_clear_error(tmp_path):
    recorder = writer.Recorder(tmp_path / "whole", SETTINGS, STIMULUS, print)
    recorder._closing.set()
    recorder._thread.join()
    for batch in batches():
        recorder.add(batch)
        recorder._write()
    recorder.close()
    whole, data = sg.read(tmp_path / "whole")[0].x, (tmp_path / "whole").read_bytes()
    lengths = []
    for size in range(0, len(data), 1237):
        for tail in (b"", bytes(5000)):  # a power cut can leave zeros
            (tmp_path / "cut").write_bytes(data[:size] + tail)
            try:
                first = sg.read(tmp_path / "cut")[0]
            except SourceError:
                assert size < 3000
                continue
            assert any("not closed properly" in note for note in first.notes)
            assert np.array_equal(first.x[:-2], whole[: first.samples][:-2])
            lengths.append(first.samples)
    assert lengths[-1] > 380


def test_a_changed_byte_is_noticed(tmp_path):
    data = bytearray(VERSION_1.read_bytes())
    data[len(data) // 2] ^= 1
    (tmp_path / "bad").write_bytes(data)
    with pytest.raises(SourceError, match="damaged"):
        sg.read(tmp_path / "bad")


def test_a_later_format_asks_for_an_update(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "FORMAT_VERSION", 99)
    with pytest.raises(SourceError, match="update"):
        sg.read(record(tmp_path / "new.mcap"))


def test_nothing_is_overwritten(tmp_path):
    first = record(writer.new_path(tmp_path))
    assert writer.new_path(tmp_path) != first
    with pytest.raises(OutputError, match="exists"):
        record(first)


class FullDisk:
    def __init__(self, file):
        self.full, self._file = True, file

    def write(self, data):
        if self.full:
            raise OSError(errno.ENOSPC, "No space left on device")
        return self._file.write(data[:1000])

    def __getattr__(self, name):
        return getattr(self._file, name)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._file.close()


@pytest.mark.parametrize("freed", [True, False])
def test_a_full_disk_is_announced_and_loses_nothing(tmp_path, monkeypatch, freed):
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    notices, told = [], threading.Event()
    recorder = writer.Recorder(tmp_path / "r", SETTINGS, STIMULUS, lambda n: (notices.append(n), told.set()))
    disk = recorder._disk._file = FullDisk(recorder._disk._file)
    for batch in batches():
        recorder.add(batch)
    assert told.wait(10) and notices[0].level == "error" and "NOT BEING SAVED" in recorder.problem
    disk.full = not freed
    if freed:
        recorder.close()
    else:
        with pytest.raises(OutputError, match="The whole recording is in"):
            recorder.close()
    saved = tmp_path / "r" if freed else next(tmp_path.glob("*.mcap"))
    assert [recording.samples for recording in sg.read(saved)] == [400, 400, 300]


@pytest.mark.parametrize("flags", [[], ["--as-live"]])
def test_a_viewer_who_goes_on_under_another_name_counts_once(tmp_path, flags):
    first, second = (scanpath(2, start=start).T.copy() for start in (0, 2))
    inputs = [Announce("a", Device(), 0.0, 0.0, 0.0), Chunk("a", *first), Leave("a", replaced=True)]
    inputs += [Announce("a-2", Device(), 0.0, 2.001, 0.0), Chunk("a-2", *second)]
    streamgaze("analyze", record(tmp_path / "r.mcap", [inputs]), *flags, "--out", tmp_path / "out")
    enrolled = [row["enrolled"] for row in table(tmp_path / "out", "frames")]
    assert len(enrolled) == 100 and set(enrolled[:50] + enrolled[51:]) == {"1"}  # both are in frame 50
