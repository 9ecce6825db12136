import runpy
import tomllib
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from streamgaze.simulation import DEMO_SCENE

ROOT = Path(__file__).parents[2]
COMMITTED = ROOT / "replay_data"


def read_audience(folder):
    files = sorted((folder / "audience").iterdir())
    assert [file.name for file in files] == [f"viewer{n:02}.csv" for n in range(1, 27)]
    return np.array([pl.read_csv(file).select("t", "x", "y", "label").to_numpy() for file in files])


@pytest.fixture(scope="module")
def audience():
    return read_audience(COMMITTED)


def settled_gaze(audience, shot):
    """Positions as x + iy, viewers by samples, once everyone has reacted to the cut."""
    t = audience[0, :, 0]
    return audience[:, (t > shot.start_s + 0.5) & (t < shot.end_s), 1:3] @ [1, 1j]


def test_the_committed_files_are_what_the_script_makes(audience, tmp_path):
    runpy.run_path(str(ROOT / "scripts" / "make_replay_data.py"))["write_replay_data"](tmp_path)
    fresh = read_audience(tmp_path)
    # Another platform's sines may round the last printed digit the other way.
    for column, tolerance in enumerate([0.00011, 0.11, 0.11, 0]):
        np.testing.assert_allclose(audience[..., column], fresh[..., column], rtol=0, atol=tolerance)
    made, kept = (tomllib.loads((folder / "demo.toml").read_text()) for folder in (tmp_path, COMMITTED))
    assert made == kept


def test_viewers_start_together_and_stamps_increase(audience):
    assert (audience[:, 0, 0] == 0).all()
    assert (np.diff(audience[..., 0]) > 0).all()


@pytest.mark.parametrize("shot", DEMO_SCENE.shots, ids=lambda shot: shot.targets[0].name)
def test_dispersion_is_low_in_the_planted_stretches_only(audience, shot):
    spread_px = np.nanstd(settled_gaze(audience, shot), axis=0)
    if shot.convergent:
        assert np.median(spread_px) < 100 and spread_px.max() < 200
    else:
        assert spread_px.min() > 250


def test_each_still_object_draws_its_share_of_gaze(audience):
    for shot, target in DEMO_SCENE.still_objects:
        on_target = abs(settled_gaze(audience, shot) - complex(target.x, target.y)) < 2 * target.radius_px
        share = target.pull / sum(other.pull for other in shot.targets)
        assert 0.6 * share < on_target.mean() < 1.2 * share
