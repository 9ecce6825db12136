import numpy as np
import pytest
from films import number_in, write_film

from streamgaze.errors import SourceError
from streamgaze.media.heat import HeatGrid
from streamgaze.media.reading import read_frame, read_frames, read_stills

STAMPS = [*range(5, 25), *range(30, 50)]  # a late start, and dropped frames


@pytest.mark.parametrize(
    ("name", "codec", "stamps"),
    [
        ("a.mp4", "libx264", STAMPS),
        ("a.mkv", "libx264", STAMPS),
        ("a.ts", "libx264", STAMPS),
        ("a.avi", "libx264", range(40)),
        ("a.avi", "mpeg4", range(40)),
        ("a.h264", "libx264", range(40)),
    ],
)
def test_each_frame_comes_under_its_own_number(tmp_path, name, codec, stamps):
    film = write_film(tmp_path / name, stamps, codec, g="12", bf="2")
    assert [number_in(frame[0, :, 0]) for frame in read_frames(film)] == list(range(40))
    stills = read_stills(film, range(40), (64, 48))
    assert {k: number_in(still[0, :, 0]) for k, still in stills.items()} == {k: k for k in range(40)}
    assert stills[7].shape == (48, 64, 3)
    with pytest.raises(SourceError, match="no frame 40"):
        read_frame(film, 40)


def plain_heat(points, weights, sigma):
    y, x = np.mgrid[:90, :160] + 0.5
    bumps = [np.exp(-0.5 * (((x - a) / sigma[0]) ** 2 + ((y - b) / sigma[1]) ** 2)) for a, b in points]
    return np.tensordot(weights, bumps, 1) / (2 * np.pi * sigma[0] * sigma[1])


def test_heat_is_a_sum_of_gaussians():
    random = np.random.default_rng(0)
    points, weights = random.uniform(-20, 180, (60, 2)), random.uniform(0, 1, 60)
    grid, expected = HeatGrid((160, 90), (9, 6), (90, 160)), plain_heat(points, weights, (9, 6))
    with_strays = grid.of_points([*points, (np.nan, 1), (1e300, 1)], [*weights, 1, 1])
    assert np.abs(with_strays - expected).max() < 0.02 * expected.max()
    line = plain_heat(np.linspace((20, 10), (100, 70), 1001), np.full(1001, 2 * 100 / 1001), (9, 6))
    assert np.abs(grid.of_segments([(20, 10, 100, 70)], 2) - line).max() < 0.02 * line.max()
    assert not grid.of_points([]).any() and not grid.of_segments([]).any()
