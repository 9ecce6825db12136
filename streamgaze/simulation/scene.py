"""What simulated viewers watch: shots of round targets, separated by cuts."""

import colorsys
import math
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from streamgaze.errors import SettingsError
from streamgaze.screen import Screen

Colour = tuple[int, int, int]


@dataclass(frozen=True)
class Target:
    """A disc that rests at (x, y) or travels an ellipse around that point, in pixels."""

    name: str
    x: float
    y: float
    radius_px: float = 40
    colour: Colour = (230, 230, 230)
    pull: float = 1
    """How strongly it draws gaze, relative to the other targets of its shot."""
    orbit_px: tuple[float, float] = (0, 0)
    """The ellipse's half width and half height. One negative value reverses the direction."""
    period_s: float = 6
    phase_turns: float = 0

    def __post_init__(self) -> None:
        if not (self.radius_px > 0 and self.pull > 0 and self.period_s > 0):
            raise SettingsError(f"Give the target {self.name!r} a positive radius_px, pull and period_s.")

    @property
    def moving(self) -> bool:
        return any(self.orbit_px)

    def position(self, t: float) -> tuple[float, float]:
        """Its centre at `t` seconds into the scene."""
        angle = math.tau * (t / self.period_s + self.phase_turns)
        return self.x + self.orbit_px[0] * math.cos(angle), self.y + self.orbit_px[1] * math.sin(angle)


@dataclass(frozen=True)
class Shot:
    """The stretch [start_s, end_s) between two cuts."""

    start_s: float
    end_s: float
    targets: tuple[Target, ...]
    background: Colour = (24, 28, 38)

    def __post_init__(self) -> None:
        if not (self.targets and self.start_s < self.end_s < math.inf):
            raise SettingsError("Give each shot at least one target and an end after its start.")

    @property
    def convergent(self) -> bool:
        """Whether one target dominates, so that an audience gathers on it."""
        pulls = [target.pull for target in self.targets]
        return max(pulls) >= 0.9 * sum(pulls)


@dataclass(frozen=True)
class Scene:
    """A film that fills the screen."""

    screen: Screen
    shots: tuple[Shot, ...]
    fps: float = 25

    def __post_init__(self) -> None:
        if [shot.start_s for shot in self.shots] != [0, *(shot.end_s for shot in self.shots[:-1])]:
            raise SettingsError("Start a scene's first shot at 0, and each later one where the last ended.")

    @property
    def duration_s(self) -> float:
        return self.shots[-1].end_s

    @property
    def convergent_stretches(self) -> list[tuple[float, float]]:
        """Start and end of each shot with a dominant target. Gaze follows about 0.4 s later."""
        return [(shot.start_s, shot.end_s) for shot in self.shots if shot.convergent]

    @property
    def still_objects(self) -> list[tuple[Shot, Target]]:
        """Every target that does not move, with the shot that shows it."""
        return [(shot, target) for shot in self.shots for target in shot.targets if not target.moving]

    def shot_at(self, t: float) -> Shot:
        """The shot on screen at `t` seconds. Past its end, the scene loops."""
        t %= self.duration_s
        return next((shot for shot in self.shots if t < shot.end_s), self.shots[-1])


def _hue(turns: float) -> Colour:
    red, green, blue = (round(255 * part) for part in colorsys.hsv_to_rgb(turns % 1, 0.6, 0.95))
    return red, green, blue


def _crowd(name: str, places: list[tuple[float, float]]) -> tuple[Target, ...]:
    return tuple(
        Target(
            f"{name} {index + 1}",
            x,
            y,
            radius_px=34,
            colour=_hue(index / len(places)),
            orbit_px=(85, 60 * (-1) ** index),
            period_s=3 + 0.2 * index,
            phase_turns=0.37 * index,
        )
        for index, (x, y) in enumerate(places)
    )


DEMO_SCREEN = Screen(width_px=1280, height_px=720, width_cm=40, height_cm=22.5, distance_cm=60)

_BALLOONS = _crowd("balloon", [(190, 170), (620, 140), (1080, 180), (210, 540), (660, 560), (1090, 530)])
_BALL = Target("ball", 640, 360, 44, (255, 140, 40), orbit_px=(360, 170), period_s=6)
_STILL_LIFE = (
    Target("red disc", 250, 190, 56, (235, 80, 80), pull=1.4),
    Target("green disc", 1030, 170, 56, (80, 200, 120), pull=1.2),
    Target("blue disc", 380, 550, 56, (90, 150, 250)),
    Target("yellow disc", 900, 540, 56, (245, 215, 80), pull=0.8),
)
_MOON = Target("moon", 720, 300, 50, (240, 240, 225))
_FISH = _crowd("fish", [(160, 340), (420, 140), (860, 150), (1120, 370), (870, 580), (410, 570), (640, 360)])
_KITE = Target("kite", 640, 340, 44, (240, 100, 200), orbit_px=(400, -190), period_s=7, phase_turns=0.6)

DEMO_SCENE = Scene(
    DEMO_SCREEN,
    (
        Shot(0, 4, _BALLOONS, (30, 48, 72)),
        Shot(4, 7, (_BALL,), (22, 44, 32)),
        Shot(7, 13, _STILL_LIFE, (48, 40, 36)),
        Shot(13, 16, (_MOON,), (12, 14, 30)),
        Shot(16, 20, _FISH, (14, 50, 60)),
        Shot(20, 24, (_KITE,), (40, 34, 62)),
    ),
)


def random_scene(
    seed: int, duration_s: float = 20, screen: Screen = DEMO_SCREEN, moving: bool = True
) -> Scene:
    """Shots of about 4 s with one to seven targets. If `moving`, about half travel, at up to 20 deg/s."""
    if not 0 < duration_s <= 86_400:
        raise SettingsError(f"A scene's duration_s must be above 0 and at most a day, not {duration_s!r}.")
    rng = np.random.RandomState(seed)
    lengths = rng.uniform(2, 6, math.ceil(duration_s / 4))
    cuts = [0.0, *(duration_s * lengths.cumsum()[:-1] / lengths.sum()).tolist(), duration_s]
    shots = []
    for start, end in pairwise(cuts):
        targets = [_random_target(rng, f"disc {n + 1}", screen) for n in range(rng.randint(1, 8))]
        if moving:
            targets[::2] = [_set_moving(rng, target, screen) for target in targets[::2]]
        shots.append(Shot(start, end, tuple(targets)))
    return Scene(screen, tuple(shots))


def _random_target(rng: np.random.RandomState, name: str, screen: Screen) -> Target:
    return Target(
        name,
        x=screen.width_px * rng.uniform(0.15, 0.85),
        y=screen.height_px * rng.uniform(0.18, 0.82),
        radius_px=min(screen.width_px, screen.height_px) * rng.uniform(0.04, 0.09),
        colour=_hue(rng.uniform()),
        pull=rng.uniform(0.5, 2),
    )


def _set_moving(rng: np.random.RandomState, target: Target, screen: Screen) -> Target:
    room = min(target.x, screen.width_px - target.x, target.y, screen.height_px - target.y) - target.radius_px
    top_speed_px_s = math.radians(rng.uniform(5, 20)) * min(screen.distance_px)
    return replace(
        target,
        orbit_px=(room, room * rng.uniform(0.6, 1) * (-1) ** rng.randint(2)),
        # Nobody pursues a target that whirls round a small orbit.
        period_s=max(2.5, math.tau * room / top_speed_px_s),
        phase_turns=rng.uniform(),
    )
