import numpy as np
import pytest

from streamgaze.errors import SettingsError
from streamgaze.screen import Screen
from streamgaze.simulation import DEMO_SCENE, DEMO_SCREEN, Scene, Shot, Target, random_scene

PORTRAIT = Screen(1080, 1920, 30, 53, 70)
DOT = Target("dot", 100, 100)


def test_the_demo_says_what_is_planted():
    assert DEMO_SCENE.convergent_stretches == [(4, 7), (13, 16), (20, 24)]
    assert [shot.start_s for shot, _ in DEMO_SCENE.still_objects] == [7, 7, 7, 7, 13]


def test_a_cut_belongs_to_the_new_shot_and_the_scene_loops():
    assert [DEMO_SCENE.shot_at(t).start_s for t in (0, 3.99, 4, 23.99, 24, 28)] == [0, 0, 4, 20, 0, 4]


@pytest.mark.parametrize(
    "scene",
    [DEMO_SCENE, *(random_scene(n, 30, screen) for n in range(3) for screen in (DEMO_SCREEN, PORTRAIT))],
)
def test_targets_stay_on_screen_at_pursuable_speeds(scene):
    size = np.array([scene.screen.width_px, scene.screen.height_px])
    for shot in scene.shots:
        for target in shot.targets:
            path = np.array([target.position(t) for t in np.arange(shot.start_s, shot.end_s, 0.04)])
            assert (abs(path - size / 2) + target.radius_px <= size / 2 + 1e-6).all()
            speed = np.hypot(*np.diff([scene.screen.degrees(*point) for point in path], axis=0).T) / 0.04
            assert (speed.min() > 2 and speed.max() <= 20) if target.moving else speed.max() == 0


@pytest.mark.parametrize("duration_s", [0.1, 4, 61.3])
def test_random_scenes_are_seeded_and_as_long_as_asked(duration_s):
    assert random_scene(1, duration_s) == random_scene(1, duration_s) != random_scene(2, duration_s)
    assert random_scene(1, duration_s).duration_s == duration_s


@pytest.mark.parametrize(
    "build",
    [
        lambda: Target("dot", 0, 0, pull=0),
        lambda: Shot(0, 1, ()),
        lambda: Shot(1, 1, (DOT,)),
        lambda: Scene(DEMO_SCREEN, ()),
        lambda: Scene(DEMO_SCREEN, (Shot(0, 1, (DOT,)), Shot(2, 3, (DOT,)))),
        lambda: random_scene(0, 0),
    ],
)
def test_impossible_scenes_are_refused(build):
    with pytest.raises(SettingsError):
        build()
