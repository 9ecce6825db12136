import numpy as np
import pytest
from gaze_cases import SCREEN, gaze
from references import VARIANTS, check_fixations

import streamgaze as sg


@pytest.mark.parametrize(("name", "settings"), VARIANTS)
@pytest.mark.parametrize("rate", [30, 60, 250, 1000])
def test_fixations_match_the_plain_reference(name, settings, rate):
    cases = [gaze(seed, rate, 4, fault) for seed, fault in enumerate(["none", "loss", "absent"])]
    assert sum(check_fixations(samples, SCREEN, name, settings) for samples in cases) >= 5


@pytest.mark.parametrize("rate", [60, 2000])
def test_mst_matches_the_reference_when_many_edges_are_equal(rate):
    t, x, y = gaze(1, rate, 4)
    assert check_fixations((t, np.round(x, -1), np.round(y, -1)), SCREEN, "mst", {}) >= 3


def test_mixture_learns_a_noisy_tracker():
    t = np.arange(3600) / 60
    noise = np.random.default_rng(0).normal(0, np.radians(0.6) * SCREEN.distance_px[0], (2, len(t)))
    fixating = (
        sg.label_samples(t, 300 + 600 * (t // 0.5 % 2) + noise[0], 300 + noise[1], SCREEN, "mixture") == 1
    )
    assert fixating[-600:].mean() > 0.85
    assert not fixating[30::30].any()


def test_mixture_does_not_split_a_long_stare():
    t = np.arange(30_000) / 250
    x, y = np.random.default_rng(0).normal(400, 1, (2, len(t)))
    assert (sg.label_samples(t, x, y, SCREEN, "mixture") == 1).all()
