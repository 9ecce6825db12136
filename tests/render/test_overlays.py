import msgspec
import numpy as np
import pytest
from PIL import Image

from streamgaze.frames import points as p
from streamgaze.frames.dispersion import bvcea
from streamgaze.messages import Frame, Reset
from streamgaze.render.film import Painter
from streamgaze.render.track import Shot, Track

SIZE = (640, 360)


def frame(**values):
    return Frame(**{**dict.fromkeys(Frame.__struct_fields__), **values})


def painted(overlay, shot, audience=4):
    picture = Painter([overlay], SIZE, audience, 1.0)(Image.new("RGB", SIZE), shot)
    return picture.to_ndarray()[..., :3].astype(int).sum(axis=2)


def test_the_ellipse_encloses_the_bvcea_and_leans_with_the_points():
    points = np.random.default_rng(1).multivariate_normal((300, 170), [[6000, 2500], [2500, 2500]], 50)
    (x, y), ((xx, xy), (_, yy)) = points.mean(axis=0), np.cov(points.T)
    spread = frame(x=x, y=y, sd_x_px=xx**0.5, sd_y_px=yy**0.5, covariance_px2=xy, accepted=True)
    line = painted("ellipse", Shot(spread, np.empty((0, 4)))) > 380
    rows, columns = np.nonzero(line)
    assert sum(np.ptp(np.flatnonzero(row)) for row in line if row.any()) == pytest.approx(bvcea(points), 0.04)
    assert (columns.mean() + 0.5, rows.mean() + 0.5) == pytest.approx((x, y), abs=1)
    assert np.corrcoef(rows, columns)[0, 1] > 0.3
    dashed = msgspec.structs.replace(spread, accepted=False)
    assert 0 < (painted("ellipse", Shot(dashed, np.empty((0, 4)))) > 380).sum() < 0.8 * line.sum()


def test_heat_is_centred_on_the_gaze_and_grows_with_the_share_of_viewers():
    looks = np.array([[0, 150, 100, 20]] * 3 + [[3, 500, 250, 20]], float)
    heat = painted("heat", Shot(None, looks))
    rows, columns = np.nonzero(heat[:, :320])
    assert (columns.mean() + 0.5, rows.mean() + 0.5) == pytest.approx((150, 100), abs=1)
    assert heat[100, 150] > heat[250, 500] > heat[300, 100] == 0


def test_only_the_last_revision_that_was_sent_counts():
    def measured(number, x):
        counts = {"revision": 0, "viewers": 1, "enrolled": 1, "off_stimulus": 0}
        message = frame(stimulus="film", frame=number, t=0.0, accepted=True, **counts)
        points = np.ones((2, p.COLUMNS))
        points[:, p.X] = x, -5
        track.measured(message, points)
        return message

    track = Track("film")
    void, first, second, _ = measured(0, 5), measured(1, 10), measured(1, 20), measured(1, 30)
    track.add([void, Reset("player", ""), first, second])
    assert track.numbers() == [1] and track.shot(1, SIZE).looks[:, 1].tolist() == [20]
    track.close()
