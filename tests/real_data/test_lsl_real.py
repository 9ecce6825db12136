import subprocess
import uuid

import numpy as np
import pytest
from product import COMMAND, GEOMETRY, Running, streamgaze, table


def test_gazecom_through_outlets_gives_the_fixations_of_the_files(data, tmp_path):
    folder, names = tmp_path / "gaze", []
    folder.mkdir()
    for path in sorted((data / "gazecom/street").iterdir())[:6]:
        names.append(f"{path.stem}-{uuid.uuid4().hex[:6]}")
        (folder / (names[-1] + path.suffix)).write_text("".join(path.read_text().splitlines(True)[:1250]))
    streamgaze("analyze", folder, *GEOMETRY, "--out", tmp_path / "files")
    # The geometry reaches the reader in the streams' descriptions.
    with Running("run", *(f"lsl://{name}" for name in names), "--record", tmp_path / "live.mcap") as product:
        subprocess.run([*COMMAND, "simulate", "lsl", folder, *GEOMETRY], check=True, timeout=120)
        product.interrupt()
        assert product.wait() == 0
    streamgaze("analyze", tmp_path / "live.mcap", "--as-live", "--out", tmp_path / "live")
    for name in names:
        expected, live = (
            np.array(
                [
                    [float(row[field]) for field in ("duration_s", "x", "y")]
                    for row in table(tmp_path / kind, "events")
                    if (row["viewer"], row["type"]) == (name, "fixation")
                ]
            )
            for kind in ("files", "live")
        )
        assert len(expected) > 3 and live == pytest.approx(expected, abs=1e-5)
