import numpy as np
import pytest
from broker import Broker
from product import GEOMETRY, Running, streamgaze, table


def fixations(source, out, *flags):
    streamgaze("analyze", source, *flags, "--out", out)
    rows = [row for row in table(out, "events") if row["type"] == "fixation"]
    return {
        viewer: np.array(
            [[float(r[key]) for key in ("duration_s", "x", "y")] for r in rows if r["viewer"] == viewer]
        )
        for viewer in {row["viewer"] for row in rows}
    }


@pytest.mark.mosquitto
def test_forwarded_gazecom_gives_the_fixations_of_the_files(data, tmp_path):
    files = tmp_path / "files"
    files.mkdir()
    for path in sorted((data / "gazecom/street").iterdir())[:10]:
        with path.open() as whole:  # the first five seconds
            (files / path.name).write_text("".join(whole.readlines()[:1250]))
    with (
        Broker(tmp_path) as broker,
        Running("run", broker.address(), "--record", tmp_path / "hub.mcap") as hub,
    ):
        streamgaze("forward", files, "--to", broker.address(), *GEOMETRY)
        hub.interrupt()
        assert hub.wait() == 0
    expected = fixations(files, tmp_path / "expected", *GEOMETRY)
    found = fixations(tmp_path / "hub.mcap", tmp_path / "found")
    assert len(expected) == 10 and found.keys() == expected.keys()
    for viewer, rows in expected.items():
        np.testing.assert_allclose(found[viewer], rows, atol=1e-3)
