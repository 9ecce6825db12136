from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from streamgaze import recording as module
from streamgaze.recording import Recording, Spool
from streamgaze.screen import Screen

RANDOM = np.random.default_rng(0)
N = np.arange(5000)


@pytest.mark.parametrize("start", [0, 1, 65_536, 150_001, 200_000])
def test_blocks_return_what_was_appended_beside_another_viewer(monkeypatch, start):
    monkeypatch.setattr(module, "SPOOL_MEMORY_BYTES", 1 << 20)
    spool = Spool()
    recording, other = Recording("a", Path(), spool), Recording("b", Path(), spool)
    samples = np.random.default_rng(start).random((3, 200_000))
    for piece in np.split(samples, [0, 5, 300, 140_000, 140_001], axis=1):
        recording.append(*piece)
        other.append([1], [2], [3])
    blocks = list(recording.blocks(start))
    assert_array_equal(np.hstack([np.empty((3, 0)), *blocks]), samples[:, start:])
    for column in (column for block in blocks for column in block):
        assert 0 < len(column) <= module.BLOCK_SAMPLES
        assert column.flags.c_contiguous and column.flags.writeable


def test_half_a_position_is_lost_and_order_is_kept():
    recording = Recording("a", Path())
    recording.append([2, 1, 4, 3], [1, np.inf, 5, 7], [np.nan, 1, 6, 8])
    assert_array_equal([recording.x, recording.y], [[np.nan, np.nan, 5, 7], [np.nan, np.nan, 6, 8]])
    assert (recording.lost, recording.first_valid) == (2, (5, 6))
    assert (recording.first_t, recording.last_t, recording.duration_s) == (2, 3, 3)


CLOCKS = {
    "jitter": (250, N / 250 + RANDOM.normal(0, 0.0015, len(N))),
    "absent rows": (60, N[RANDOM.random(len(N)) > 0.2] / 60),
    "long gaps": (500, N / 500 + N // 100 * 2),
    "bursts": (120, N // 12 / 10 + N % 12 * 1e-5),
    "each stamp twice": (2000, N // 2 / 1000),
    "whole milliseconds": (300, np.round(N / 300, 3)),
    "whole milliseconds, fast": (1200, np.round(N / 1200, 3)),
    "clock reset": (30, N % 2000 / 30),
    "two samples": (100, N[:2] / 100),
    "one sample": (0, N[:1]),
}


@pytest.mark.parametrize("clock", CLOCKS)
def test_rate(clock):
    rate, t = CLOCKS[clock]
    recording = Recording("a", Path())
    recording.append(t, t, t)
    assert recording.rate_hz == pytest.approx(rate, rel=0.01)


SCREEN = Screen(1000, 500, 40, 30, 50)
ACROSS, DOWN = SCREEN.degrees(750, 100)


@pytest.mark.parametrize(
    ("unit", "origin", "x", "y"),
    [
        ("px", "top-left", 750, 100),
        ("px", "bottom-left", 750, 400),
        ("px", "centre", 250, 150),
        ("fraction", "top-left", 0.75, 0.2),
        ("fraction", "bottom-left", 0.75, 0.8),
        ("fraction", "centre", 0.25, 0.3),
        ("deg", "top-left", ACROSS, DOWN),
        ("deg", "centre", ACROSS, -DOWN),
    ],
)
def test_every_unit_and_origin_gives_the_same_pixel(unit, origin, x, y):
    recording = Recording("a", Path(), unit=unit, origin=origin)
    recording.append([0, 1], [np.nan, x], [np.nan, y])
    assert_allclose(next(recording.pixel_blocks(SCREEN)), [[0, 1], [np.nan, 750], [np.nan, 100]])
