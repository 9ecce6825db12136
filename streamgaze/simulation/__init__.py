"""A seeded simulator of viewers, for the demo, rehearsals and tests."""

from streamgaze.simulation.scene import DEMO_SCENE, DEMO_SCREEN, Scene, Shot, Target, random_scene
from streamgaze.simulation.viewer import SimulatedGaze, simulate_viewer

__all__ = [
    "DEMO_SCENE",
    "DEMO_SCREEN",
    "Scene",
    "Shot",
    "SimulatedGaze",
    "Target",
    "random_scene",
    "simulate_viewer",
]
