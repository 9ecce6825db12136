import math

import pytest

import streamgaze as sg

SCREEN = sg.Screen(800, 600, 40, 30, 60)


@pytest.mark.parametrize(
    ("points", "expected"),
    [
        ([(0, 0), (99, 99)], 0),
        ([(0, 0), (100, 0)], 1 / 2),
        ([(10, 10), (20, 20), (150, 10), (799, 599)], 1 - (4 + 1 + 1) / 16),
        ([(10, 10), (150, 10), (800, 10), (-1, 10), (math.nan, 10)], 1 / 2),
        ([(10, 10), (900, 10)], None),
        ([], None),
    ],
)
def test_gini(points, expected):
    assert sg.gini(points, SCREEN) == expected


def test_the_grid_is_columns_by_rows():
    assert [sg.gini([(10, 10), (700, 10)], SCREEN, grid) for grid in [(2, 1), (1, 2)]] == [0.5, 0]


def test_bvcea():
    corners = [(0, 0), (6, 0), (0, 3), (6, 3)]  # variances of 12 and 3
    assert sg.bvcea(corners) == pytest.approx(12 * math.pi)
    assert sg.bvcea([(x + y + 1e6, y) for x, y in corners], k=2) == pytest.approx(24 * math.pi)
    assert sg.bvcea([(0.1, 0.3), (0.2, 0.6), (0.7, 2.1)]) == pytest.approx(0, abs=1e-6)
    assert sg.bvcea([(0, 0), (1, 5), (math.nan, 2)]) is None


def test_bad_arguments_are_refused():
    with pytest.raises(sg.StreamgazeError, match="shape"):
        sg.bvcea([1, 2, 3])
    with pytest.raises(sg.StreamgazeError, match="grid"):
        sg.gini([(1, 2)], SCREEN, (0, 6))
