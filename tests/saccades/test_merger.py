import math

import numpy as np
import pytest
from gaze_cases import IVT, SCREEN, analyse, gaze, of_type, stares
from references import check_merger

from streamgaze.saccades.options import MergerSettings
from streamgaze.settings import Settings


@pytest.mark.parametrize("merger", [MergerSettings(), MergerSettings(60, 0.5, 3), MergerSettings(180, 10, 0)])
def test_merger_matches_the_plain_reference(merger):
    audience = {fault: gaze(seed, 250, 40, fault) for seed, fault in enumerate(["none", "loss", "absent"])}
    assert max(check_merger(audience, SCREEN, Settings(detector=IVT, merger=merger))) > 1


@pytest.mark.parametrize(
    ("middle", "expected"),
    [
        ([(0.15, 400, 300)], [(100, 700, 2)]),
        ([(0.3, 400, 300)], [(100, 400, 1), (400, 700, 1)]),
        ([(0.15, 400, 400)], [(100, 400, 1), (400, 700, 1)]),
        ([(0.15, 400, 300), (0.2, math.nan, math.nan)], [(100, 400, 1)]),
        ([(0.3, 680, 300)], [(100, 680, 1)]),
    ],
    ids=["joined", "long fixation", "turn", "blink", "too short"],
)
def test_worked_examples(middle, expected):
    messages = analyse({"a": stares((0.4, 100, 300), *middle, (0.4, 700, 300))}, Settings(detector=IVT))
    assert [(m.x0, m.x1, m.parts) for m in of_type(messages, "merged_saccade")] == expected


def test_arrows_end_where_a_pursuit_begins_and_start_where_it_ends():
    t = np.arange(500) / 250
    x = np.interp(t, [0.5, 0.54, 1.4, 1.44], [100, 400, 700, 300])
    messages = analyse({"a": (t, x, np.full(500, 300.0))})
    (pursuit,) = of_type(messages, "pursuit")
    arrows = [(m.x0, m.x1) for m in of_type(messages, "merged_saccade")]
    assert arrows == [(pytest.approx(100), pursuit.x0), (pursuit.x1, pytest.approx(300))]
    assert (pursuit.x0, pursuit.x1, pursuit.velocity_deg_s) == pytest.approx((400, 700, 10.3), rel=0.03)
    assert {frame.viewers for frame in of_type(messages, "frame")[18:40]} == {1}
