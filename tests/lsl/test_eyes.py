import numpy as np
import pytest

from streamgaze.devices.eyes import EyeFusion

SPAN = 25  # at 100 Hz


def reference(left, right):
    halves, side, since, gaze = None, 0, SPAN, []
    for a, b in zip(left, right, strict=True):
        seen = np.isfinite([a, b])
        half = (b - a) / 2 if seen.all() else 0
        if seen.any() and halves is None:
            halves = [half] * SPAN
        if seen.all():
            halves, since = [*halves[1:], half], since + 1
            gaze.append((a + b) / 2 + side * max(0, 1 - since / SPAN) * (np.mean(halves) - half))
        elif seen.any():
            side, since = (1 if seen[0] else -1), 0
            gaze.append((a if seen[0] else b) + side * np.mean(halves))
        else:
            gaze.append(np.nan)
    return gaze


@pytest.mark.parametrize("seed", range(30))
def test_any_chunking_equals_the_plain_reference(seed):
    random = np.random.default_rng(seed)
    left, right = (
        np.where((random.random(600 // run) < 0.3).repeat(run), np.nan, random.normal(centre, 5, 600))
        for centre, run in zip((100, 130), random.choice([1, 5, 30], 2), strict=True)
    )
    eyes = np.array([left, -left, right, -right])
    whole = np.array(EyeFusion(rate_hz=100).push(*eyes))
    np.testing.assert_allclose(whole[0], reference(left, right))
    np.testing.assert_array_equal(whole[1], -whole[0])
    fusion, parts = EyeFusion(rate_hz=100), np.split(eyes, np.sort(random.integers(0, 600, 200)), axis=1)
    np.testing.assert_array_equal(np.hstack([fusion.push(*part) for part in parts]), whole)


@pytest.mark.parametrize("lost", [slice(0, 300), slice(3, 300), slice(400, 600)])
def test_losing_or_regaining_an_eye_makes_no_jump(lost):
    left, right = np.full(1000, 100.0), np.linspace(140, 160, 1000)
    right[lost] = np.nan
    x, _ = EyeFusion(rate_hz=500).push(left, left, right, right)
    assert np.abs(np.diff(x)).max() < 1 and x[-1] == 130  # a plain mean jumps by 20 or more


@pytest.mark.parametrize(
    ("eyes", "expected"),
    [("strict", [2, np.nan, np.nan]), ("left", [1, 1, np.nan]), ("right", [3, np.nan, 3])],
)
def test_the_other_ways_to_treat_the_eyes(eyes, expected):
    left, right, y = np.array([1, 1, 1e8]), np.array([3, np.inf, 3]), np.zeros(3)
    np.testing.assert_array_equal(EyeFusion(eyes).push(left, y, right, y)[0], expected)
