from streamgaze.messages import MergedSaccade
from streamgaze.saccades.options import ClusterSettings
from streamgaze.saccades.window import MAX_WINDOW_SACCADES, Reclusterer, SaccadeWindow, Snapshot


def arrow(y, x0=0, x1=100):
    return MergedSaccade("", 0, 0, 0, x0, y, x1, y, 1, 3, 0, "screen")


def clusters(reclusterer, window, start, **settings):
    snapshot = Snapshot(0, "screen", window.since(start), ["a", "b"], ClusterSettings(**settings))
    return reclusterer.run(snapshot).clusters


def test_ids_follow_members_and_are_never_reused():
    window, reclusterer = SaccadeWindow(), Reclusterer()

    def step(time, start, *heights):
        for y in heights:
            window.add(arrow(y), time, 0)
        return {round(cluster.y0, -2): cluster.id for cluster in clusters(reclusterer, window, start)}

    first = step(1, 0, 500, 500, 300)
    second = step(2, 0, 100, 100, 100, 100, 300)
    assert second == first | {100: 2}
    assert step(3, 1, 700) == {100: 2, 300: first[300], 700: 3}
    assert step(4, 9) == {}
    assert step(10, 9, 500) == {500: 4}


def test_the_larger_part_keeps_the_id_through_a_split_and_a_merge():
    window, reclusterer = SaccadeWindow(), Reclusterer()
    for time, y in [(1, 20), (2, 0), (2, 40), (2, 41)]:
        window.add(arrow(y), time, 0)
    found = [[(c.id, c.size) for c in clusters(reclusterer, window, start)] for start in (0, 1, 0)]
    assert found == [[(0, 4)], [(0, 2), (1, 1)], [(0, 4)]]


def test_there_and_back_does_not_average_to_a_point():
    window = SaccadeWindow()
    window.add(arrow(0), 1, 0)
    window.add(arrow(10, 100, 0), 1, 1)
    (cluster,) = clusters(Reclusterer(), window, 0, directed=False)
    assert (cluster.viewers, cluster.x0, cluster.y0, cluster.x1, cluster.y1) == (["a", "b"], 0, 5, 100, 5)


def test_only_the_newest_saccades_are_kept():
    window, saccade = SaccadeWindow(), arrow(0)
    for time in range(MAX_WINDOW_SACCADES + 7):
        window.add(saccade, time, 0)
    assert window.since(-1)[[0, -1], 0].tolist() == [7, MAX_WINDOW_SACCADES + 6]
