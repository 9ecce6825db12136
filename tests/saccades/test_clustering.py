import itertools
import tracemalloc
from math import inf, nan

import numpy as np
import pytest
from clustering_reference import angle_matrix, distance_matrix, partition, scipy_partition

from streamgaze.errors import SettingsError
from streamgaze.saccades.clustering import cluster_saccades
from streamgaze.saccades.complete_linkage import LARGEST_CHAIN

LINKAGES = ["single", "complete"]
every_option = pytest.mark.parametrize(
    "options",
    [
        {"angle_linkage": by_angle, "distance_linkage": by_distance, "directed": directed}
        for by_angle, by_distance, directed in itertools.product(LINKAGES, LINKAGES, [True, False])
    ],
    ids=lambda options: "-".join(map(str, options.values())),
)


def scattered(random, count):
    starts = random.uniform(0, 800, (count, 2))
    return np.hstack([starts, starts + random.normal(0, 80, (count, 2))])


def bundled(random, count):
    return random.choice(scattered(random, 4), count) + random.normal(0, 8, (count, 4))


def leftward(random, count):
    """Angles on both sides of 180 degrees, where the circle closes."""
    return random.normal([500, 300, 200, 300], 40, (count, 4))


def with_outliers(random, count):
    segments = scattered(random, count)
    segments[::9] *= 1e5
    segments[1::9, 2:] *= 1e4
    return segments


def on_lattice(random, count):
    """Full of ties: copies, reverses, shared ends, equal angles and equal distances."""
    segments = random.integers(0, 7, (count, 4)) * 10.0
    return segments[(segments[:, :2] != segments[:, 2:]).any(axis=1)]


@every_option
@pytest.mark.parametrize("layout", [scattered, bundled, leftward, with_outliers])
def test_gives_scipys_partition(options, layout):
    random = np.random.default_rng(1)
    for angle, distance in itertools.product(
        [0, 2, 10, 44, 59, 75, 119, 150, 179, inf], [0, 4, 25, 150, inf]
    ):
        segments = layout(random, random.choice([1, 2, 3, 8, 40, 200]))
        settings = options | {"angle_cutoff_deg": angle, "distance_cutoff_px": distance}
        settings["min_size"] = random.choice([1, 1, 3])
        assert partition(cluster_saccades(segments, **settings)) == scipy_partition(segments, **settings)


@pytest.mark.parametrize("directed", [True, False])
def test_wide_angle_cutoffs_give_scipys_partition(directed):
    random = np.random.default_rng(2)
    for _ in range(300):
        segments = scattered(random, random.integers(2, 20))
        cutoff = random.uniform(80, 180) / (1 if directed else 2)
        settings = {"angle_cutoff_deg": cutoff, "directed": directed, "distance_cutoff_px": inf}
        assert partition(cluster_saccades(segments, **settings)) == scipy_partition(segments, **settings)


@pytest.mark.parametrize("cutoff", [0.05, 0.5, 3])
def test_long_chains_of_short_saccades_give_scipys_partition(cutoff):
    random = np.random.default_rng(3)
    starts = random.uniform(0, 60 * cutoff, (1200, 2))
    segments = np.hstack([starts, starts + random.normal(0, cutoff / 2, starts.shape)])
    settings = {"angle_linkage": "single", "distance_cutoff_px": cutoff}
    assert partition(cluster_saccades(segments, **settings)) == scipy_partition(segments, **settings)


@every_option
def test_ids_with_ties_do_not_depend_on_the_order(options):
    random = np.random.default_rng(4)
    for angle, distance in itertools.product([0, 20, 45, 90, 135], [0, 10, 20]):
        segments = on_lattice(random, 200)
        settings = options | {"angle_cutoff_deg": angle, "distance_cutoff_px": distance}
        ids, order = cluster_saccades(segments, **settings), random.permutation(len(segments))
        assert cluster_saccades(segments[order], **settings).tolist() == ids[order].tolist()


@every_option
def test_with_ties_clusters_fit_the_cutoff_and_none_can_be_joined(options):
    segments = on_lattice(np.random.default_rng(5), 120)
    stages = [
        ("angle", angle_matrix(segments, options["directed"]), [(cutoff, inf) for cutoff in (7, 50, 100)]),
        ("distance", distance_matrix(segments), [(inf, cutoff) for cutoff in (0.1, 11, 23)]),
    ]
    for stage, matrix, cutoffs in stages:
        between = np.max if options[f"{stage}_linkage"] == "complete" else np.min
        for angle, distance in cutoffs:
            ids = cluster_saccades(segments, angle, distance_cutoff_px=distance, **options)
            for a, b in itertools.combinations_with_replacement(range(ids.max() + 1), 2):
                assert (between(matrix[ids == a][:, ids == b]) <= min(angle, distance)) == (a == b)


# Five segments, A to E, placed so that their distances are those of the thesis's Table 4.1(a).
TABLE_4_1 = np.array(
    [
        [14.1851, -0.0083, 4.299, 16.737],
        [5.3827, 16.8684, 5.993, 27.8885],
        [6.0947, 1.8685, 10.8195, 17.5862],
        [14.5336, 19.0712, 14.5242, 19.1749],
        [13.9099, 26.1668, 22.6875, 11.1609],
    ]
)


@pytest.mark.parametrize(
    ("linkage", "merges"),
    [
        ("single", {1: "AB C D E", 3: "AB C DE", 4: "AB CDE", 5: "ABCDE"}),
        ("complete", {1: "AB C D E", 3: "AB C DE", 6: "ABC DE", 13: "ABCDE"}),
    ],
)
def test_merges_at_the_heights_of_the_thesis_table(linkage, merges):
    distances = distance_matrix(TABLE_4_1)[np.triu_indices(5, 1)]
    assert distances == pytest.approx([1, 6, 10, 13, 5, 9, 8, 4, 7, 3], abs=1e-4)

    def clusters_at(height):
        ids = cluster_saccades(TABLE_4_1, inf, distance_cutoff_px=height, distance_linkage=linkage)
        return " ".join(sorted("".join("ABCDE"[row] for row in sorted(rows)) for rows in partition(ids)))

    before = "A B C D E"
    for height, after in merges.items():
        assert (clusters_at(height - 0.001), clusters_at(height + 0.001)) == (before, after)
        before = after


@every_option
@pytest.mark.parametrize(
    ("other", "setting", "height"),
    [
        ([0, 0, 50, 50], "angle_cutoff_deg", 45),
        ([0, 0, 0, 50], "angle_cutoff_deg", 90),
        ([30, 25, 170, 25], "distance_cutoff_px", 25),
        ([103, 4, 170, 4], "distance_cutoff_px", 5),
    ],
)
def test_a_distance_equal_to_the_cutoff_joins(options, other, setting, height):
    pair = [[0, 0, 100, 0], other]
    assert cluster_saccades(pair, **options, **{setting: height}).tolist() == [0, 0]
    assert set(cluster_saccades(pair, **options, **{setting: height - 1e-9})) == {0, 1}


@every_option
def test_cutoffs_of_zero_join_parallel_saccades_that_touch(options):
    segments = [[0, 0, 7, 21], [1, 3, 11, 33], [0, 0, 7, 21], [1, 0, 8, 21]]
    assert cluster_saccades(segments, 0, distance_cutoff_px=0, **options).tolist() == [0, 0, 0, 1]


def test_crossing_saccades_are_as_far_apart_as_their_ends():
    cross = [[-50, 0, 50, 0], [0, -30, 0, 30]]
    assert len(set(cluster_saccades(cross, inf, distance_cutoff_px=29))) == 2
    assert len(set(cluster_saccades(cross, inf, distance_cutoff_px=30))) == 1


def test_a_saccade_joins_its_reverse_only_when_not_directed():
    segments = [[0, 0, 70, 30], [70, 30, 0, 0], [0, 90, 50, 90], [50, 90, 0, 90]]
    assert len(set(cluster_saccades(segments, 0))) == 4
    assert partition(cluster_saccades(segments, 0, directed=False)) == {frozenset({0, 1}), frozenset({2, 3})}


def test_leaves_out_what_has_no_length_is_not_finite_or_is_short():
    segments = [[5, 5, 5, 5], [nan, 0, 9, 0], [inf, 0, inf, 0], [0, 0, 1e300, 0], [0, 0, 9, 0], [0, 0, 10, 0]]
    assert cluster_saccades(segments).tolist() == [-1, -1, -1, -1, 0, 0]
    assert cluster_saccades(segments, min_length_px=10).tolist() == [-1, -1, -1, -1, -1, 0]
    assert cluster_saccades(segments, min_length_px=inf).tolist() == [-1] * 6
    assert cluster_saccades(segments, min_size=3).tolist() == [-1] * 6


def test_ids_count_up_from_the_largest_cluster():
    ids = cluster_saccades(scattered(np.random.default_rng(6), 2000), min_size=3)
    sizes = np.bincount(ids[ids >= 0]).tolist()
    assert ids.dtype == np.int64
    assert sizes == sorted(sizes, reverse=True)
    assert sizes[0] > sizes[-1] == 3


@pytest.mark.parametrize("nothing", [[], np.empty((0, 4))])
def test_no_saccades_give_no_ids(nothing):
    ids = cluster_saccades(nothing)
    assert (ids.shape, ids.dtype) == ((0,), np.int64)


@every_option
def test_takes_any_array_and_leaves_it_alone(options):
    segments = on_lattice(np.random.default_rng(7), 50)
    segments.flags.writeable = False
    expected = cluster_saccades(segments, **options).tolist()
    for same in (segments.tolist(), segments.astype(np.int16), np.asfortranarray(segments, np.float32)):
        assert cluster_saccades(same, **options).tolist() == expected


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("segments", [0, 0, 1, 1]),
        ("segments", [[0, 0, 1]]),
        ("segments", [[0, 0, 1, 1], [0, 0]]),
        ("segments", [["a", 0, 1, 1]]),
        ("segments", None),
        ("angle_cutoff_deg", -1),
        ("angle_cutoff_deg", "10"),
        ("distance_cutoff_px", nan),
        ("angle_linkage", "ward"),
        ("distance_linkage", None),
        ("directed", "no"),
        ("min_size", 0),
        ("min_length_px", -1),
    ],
)
def test_a_bad_argument_is_named(name, value):
    with pytest.raises(SettingsError, match=name):
        cluster_saccades(**{"segments": [], name: value})


def test_complete_linkage_refuses_a_chain_that_would_take_too_long():
    ladder = np.arange(LARGEST_CHAIN + 1)[:, None] * [0, 1, 0, 1] + [0, 0, 100, 0]
    assert not cluster_saccades(ladder).any()
    with pytest.raises(SettingsError, match="use single linkage"):
        cluster_saccades(ladder, distance_linkage="complete")


@pytest.mark.parametrize("linkage", LINKAGES)
def test_memory_is_linear(linkage):
    segments = leftward(np.random.default_rng(8), 4000)
    cluster_saccades(segments[:200], inf, distance_linkage=linkage)  # compiling takes memory too
    tracemalloc.start()
    try:
        cluster_saccades(segments, inf, distance_linkage=linkage)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 1000 * len(segments)
