import itertools

import numpy as np
import polars as pl
import pytest
from clustering_reference import partition, scipy_partition

from streamgaze.saccades.clustering import cluster_saccades

LINKAGES = ["single", "complete"]


@pytest.fixture(scope="module")
def saccades(data):
    return pl.read_csv(data / "gazecom" / "saccades.csv").select("x0", "y0", "x1", "y1").to_numpy()


@pytest.mark.parametrize(
    ("by_angle", "by_distance", "directed"), list(itertools.product(LINKAGES, LINKAGES, [True, False]))
)
def test_gives_scipys_partition(saccades, by_angle, by_distance, directed):
    # Positions are rounded to 0.1 px. Undo the ties this makes, as SciPy breaks them by input order.
    segments = saccades[:1500] + np.random.default_rng(0).uniform(-0.05, 0.05, (1500, 4))
    settings = {"angle_linkage": by_angle, "distance_linkage": by_distance, "directed": directed}
    assert partition(cluster_saccades(segments, **settings)) == scipy_partition(segments, **settings)


@pytest.mark.parametrize("by_distance", LINKAGES)
def test_ids_do_not_depend_on_the_order(saccades, by_distance):
    segments = saccades.round()  # whole pixels, as many trackers report, tie far more often
    order = np.random.default_rng(0).permutation(len(segments))
    ids = cluster_saccades(segments, distance_linkage=by_distance)
    assert ids.max() > 100
    assert cluster_saccades(segments[order], distance_linkage=by_distance).tolist() == ids[order].tolist()
