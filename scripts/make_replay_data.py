"""Write the simulated demo audience, its video and its settings."""

import argparse
from pathlib import Path

import av
import msgspec
import numpy as np
import polars as pl

from streamgaze.media.writing import write_video
from streamgaze.simulation import DEMO_SCENE, simulate_viewer

VIEWERS = 26
RATE_HZ = 120
SIZE = (int(DEMO_SCENE.screen.width_px), int(DEMO_SCENE.screen.height_px))


def draw(t: float) -> av.VideoFrame:
    shot = DEMO_SCENE.shot_at(t)
    pixels = np.tile(np.array(shot.background, np.uint8), (1, SIZE[0], 1)).repeat(SIZE[1], 0)
    for target in shot.targets:
        (x, y), reach = target.position(t), target.radius_px + 2
        rows, columns = slice(int(y - reach), int(y + reach)), slice(int(x - reach), int(x + reach))
        down, across = np.ogrid[rows, columns]
        cover = np.clip(target.radius_px + 0.5 - np.hypot(across + 0.5 - x, down + 0.5 - y), 0, 1)[..., None]
        pixels[rows, columns] = cover * target.colour + (1 - cover) * pixels[rows, columns] + 0.5
    return av.VideoFrame.from_ndarray(pixels, "rgb24")


def write_demo_video(folder: Path) -> None:
    edges = [frame / DEMO_SCENE.fps for frame in range(round(DEMO_SCENE.duration_s * DEMO_SCENE.fps) + 1)]
    write_video(folder / "demo.mp4", map(draw, edges[:-1]), edges, SIZE, crf=28, key_every_s=1)


def write_replay_data(folder: Path) -> None:
    audience = folder / "audience"
    audience.mkdir(parents=True, exist_ok=True)
    for seed in range(1, VIEWERS + 1):
        gaze = simulate_viewer(DEMO_SCENE, seed=seed, rate_hz=RATE_HZ)
        columns = {"t": gaze.t.round(4), "x": gaze.x.round(1), "y": gaze.y.round(1), "label": gaze.labels}
        pl.DataFrame(columns, nan_to_null=True).write_csv(audience / f"viewer{seed:02}.csv")
    settings = {"screen": DEMO_SCENE.screen, "frames": {"video_start": 0}, "stimulus": {"video": "demo.mp4"}}
    (folder / "demo.toml").write_bytes(msgspec.toml.encode(settings))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path(__file__).resolve().parents[1] / "replay_data")
    out = parser.parse_args().out
    write_replay_data(out)
    write_demo_video(out)
