"""Where one simulated eye goes, in continuous time. Positions are complex: x + iy in degrees, y down."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from streamgaze.detect.samples import BLINK, FIXATION, PSO, PURSUIT, SACCADE
from streamgaze.simulation.scene import Scene, Target

__all__ = ["BLINK", "LID_CLOSING_S", "LID_OPENING_S", "PSO", "SACCADE", "Movement", "plan_movements"]

SHORTEST_HOLD_S = 0.1
LID_CLOSING_S = 0.03
LID_OPENING_S = 0.06
_PURSUIT_STEP_S = 0.08


class Movement(NamedTuple):
    """One piece of the eye's path. Each starts when and where the one before ends."""

    label: int
    onset: float
    duration: float
    start: complex
    shift: complex
    bend: complex
    """How far the path strays from a straight line: a saccade's curve, or the lid's drag in a blink."""


def plan_movements(
    scene: Scene, rng: np.random.RandomState, duration_s: float, blinks_per_min: float
) -> list[Movement]:
    """One viewer's movements, from 0 to at least `duration_s`."""
    eye = _Eye(scene, rng, blinks_per_min)
    while eye.now <= duration_s:
        eye.look()
    return eye.movements


class _Eye:
    def __init__(self, scene: Scene, rng: np.random.RandomState, blinks_per_min: float) -> None:
        self.scene = scene
        self.rng = rng
        self.movements: list[Movement] = []
        self.now = 0.0
        self.position = self._scatter(1)

        self.typical_fixation_s = rng.uniform(0.24, 0.36)
        self.reaction_s = rng.uniform(0.17, 0.25)
        self.saccade_slowness = rng.uniform(0.9, 1.15)
        self.overshoot = rng.uniform(0.5, 1.5)
        self.pursuit_gain = rng.uniform(0.8, 0.95)
        self.restlessness = rng.uniform(0.4, 0.7)
        self.blinks_per_s = blinks_per_min / 60
        self.next_blink = rng.uniform() * self._blink_interval()

        self.shots_seen = 0
        self.loop_start = 0.0
        self.shot = scene.shots[0]
        self.target: Target | None = None
        self.cut_noticed = self.shot.end_s + self.reaction_s
        self._hold(self.reaction_s)

    def look(self) -> None:
        """Choose where to look, jump there, and stay a while."""
        self._notice_cuts()
        place = self._choose_place()
        self._saccade(place)
        if self.target is None or not self.target.moving:
            if abs(place - self.position) > 0.9 and not self._cut_is_near():
                self._hold(self.rng.uniform(0.11, 0.19))
                self._saccade(place)
            stay_s = self.typical_fixation_s * self.rng.lognormal(0, 0.45)
        else:
            stay_s = 1.6 * self.typical_fixation_s * self.rng.lognormal(0, 0.35)
        self._hold(min(stay_s, self.cut_noticed - self.now))
        if self.now >= self.next_blink and not self._cut_is_near():
            self._blink()

    def _cut_is_near(self) -> bool:
        """Whether a blink or a corrective saccade begun now would delay the reaction to a cut."""
        return self.now > self.cut_noticed - 0.3

    def _notice_cuts(self) -> None:
        # The margin keeps rounding from hiding a cut that the last hold ran up to.
        while self.now >= self.cut_noticed - 1e-6:
            self.shots_seen += 1
            loops, index = divmod(self.shots_seen, len(self.scene.shots))
            self.loop_start = loops * self.scene.duration_s
            self.shot = self.scene.shots[index]
            self.target = None
            reaction_s = self.reaction_s * self.rng.lognormal(0, 0.15)
            self.cut_noticed = self.loop_start + self.shot.end_s + reaction_s

    def _choose_place(self) -> complex:
        rng, screen = self.rng, self.scene.screen
        if rng.uniform() < (0.015 if self.shot.convergent else 0.07):
            self.target = None
            x, y = screen.width_px * rng.uniform(0.1, 0.9), screen.height_px * rng.uniform(0.1, 0.9)
            return complex(*screen.degrees(x, y))
        if self.target is None or rng.uniform() < self.restlessness:
            # The first of several exponential clocks to ring is a draw weighted by their rates.
            self.target = min(self.shot.targets, key=lambda target: rng.exponential() / target.pull)
        radius_deg = math.degrees(self.target.radius_px / screen.distance_px[0])
        spread = radius_deg * (0.25 if self.target.moving else 0.5)
        return self._locate(self.target, self.now + 0.05) + self._scatter(spread)

    def _saccade(self, place: complex) -> None:
        rng = self.rng
        wanted = place - self.position
        if abs(wanted) < 0.6:
            wanted = cmath.rect(rng.uniform(0.6, 1), cmath.phase(wanted))
        shift = wanted * (rng.normal(0.96, 0.04) + 1j * rng.normal(0, 0.025))
        amplitude = abs(shift)
        # The main sequence: 21 ms plus 2.2 ms a degree.
        duration = (0.021 + 0.0022 * amplitude) * self.saccade_slowness * rng.lognormal(0, 0.07)
        overshoot_deg = self.overshoot * 0.17 * math.sqrt(amplitude) * rng.lognormal(0, 0.4)
        oscillates = overshoot_deg > 0.15 and rng.uniform() < 0.9
        overshoot = shift * overshoot_deg / amplitude if oscillates else 0j
        self._move(SACCADE, duration, shift + overshoot, 1j * shift * rng.normal(0, 0.035))
        if oscillates:
            self._move(PSO, rng.uniform(0.014, 0.034), -overshoot)

    def _hold(self, duration: float) -> None:
        duration = max(duration, SHORTEST_HOLD_S)
        if self.target is None or not self.target.moving:
            self._move(FIXATION, duration, self._scatter(0.35 * math.sqrt(duration)))
            return
        gain = min(0.99, self.pursuit_gain + self.rng.normal(0, 0.04))
        steps = math.ceil(duration / _PURSUIT_STEP_S)
        before = self._locate(self.target, self.now)
        for _ in range(steps):
            after = self._locate(self.target, self.now + duration / steps)
            self._move(PURSUIT, duration / steps, gain * (after - before))
            before = after

    def _blink(self) -> None:
        self.next_blink += self._blink_interval()
        closed_s = 0.06 + 0.07 * self.rng.lognormal(0, 0.5)
        drag = complex(self.rng.normal(0, 0.5), self.rng.uniform(2, 6))
        self._move(BLINK, LID_CLOSING_S + closed_s + LID_OPENING_S, self._scatter(0.2), drag)
        self._hold(self.rng.uniform(0.12, 0.25))

    def _blink_interval(self) -> float:
        return self.rng.gamma(3, 1 / 3) / self.blinks_per_s if self.blinks_per_s else math.inf

    def _locate(self, target: Target, t: float) -> complex:
        return complex(*self.scene.screen.degrees(*target.position(t - self.loop_start)))

    def _scatter(self, deviation: float) -> complex:
        return complex(self.rng.normal(0, deviation), self.rng.normal(0, deviation))

    def _move(self, label: int, duration: float, shift: complex, bend: complex = 0j) -> None:
        self.movements.append(Movement(label, self.now, duration, self.position, shift, bend))
        self.now += duration
        self.position += shift
