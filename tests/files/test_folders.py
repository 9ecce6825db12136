import gzip

import pytest

from streamgaze.devices.files.reading import read, read_paths
from streamgaze.errors import NotARecordingError, SourceError
from streamgaze.recording import TableOptions

TABLE = b"t,x,y\n0,500,400\n0.004,501,401\n0.008,502,402\n"
UNTIMED = b"tick,x,y\n" + b"1,500,400\n" * 60
OTHERS = {
    "README.md": b"An example:\n" + TABLE,
    "ages.csv": b"participant,age\np1,30\n",
    "areas.csv": b"name,x,y\nface,500,400\n",
    "scene.png": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)) * 8,
}


def fill(folder, files):
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return folder


def test_a_folder_is_one_viewer_per_recording(tmp_path):
    ignored = {".hidden.csv": TABLE, "~$b.csv": b"lock"}
    fill(tmp_path, {"b.csv": TABLE, "a.1.csv.gz": gzip.compress(TABLE), **ignored, **OTHERS})
    fill(tmp_path / "deeper", {"c.csv": TABLE})
    shares = []
    recordings, notes = read_paths([tmp_path], TableOptions(), shares.append)
    assert [recording.name for recording in recordings] == ["a.1", "b"]
    assert [note.split(":")[0] for note in notes] == [f"Skipped {name}" for name in OTHERS]
    assert shares == sorted(shares)
    assert 0 < shares[0] < shares[-1] == 1
    assert read(tmp_path)[0].notes == notes


@pytest.mark.parametrize("name", ["ages.csv", "scene.png"])
def test_another_kind_of_file_is_refused_when_named(tmp_path, name):
    with pytest.raises(NotARecordingError, match=name):
        read(fill(tmp_path, OTHERS) / name)


@pytest.mark.parametrize(
    "content", [b"", b"t,x,y\n", b"t,x,z\n0,500,400\n", TABLE + b"1,oops,2\n", UNTIMED], ids=len
)
def test_a_damaged_recording_is_never_skipped(tmp_path, content):
    with pytest.raises(SourceError, match=r"Cannot read .*b\.csv"):
        read(fill(tmp_path, {"a.csv": TABLE, "b.csv": content}))


def test_namesakes_stay_apart(tmp_path):
    one = fill(tmp_path / "one", {"p.csv": TABLE, "p.tsv": TABLE, "q.csv": TABLE})
    two = fill(tmp_path / "two", {"q.csv": TABLE})
    recordings, _ = read_paths([one, two, one / "p.csv"], TableOptions())
    assert [recording.name for recording in recordings] == ["p.csv", "p.tsv", "one-q", "two-q", "p.csv-2"]


def test_nothing_to_read_is_said_plainly(tmp_path):
    with pytest.raises(SourceError, match="no file or folder"):
        read(tmp_path / "absent")
    with pytest.raises(SourceError, match="is empty"):
        read(tmp_path)
    with pytest.raises(SourceError, match=r"no gaze recordings.*--time-column"):
        read(fill(tmp_path, OTHERS))
