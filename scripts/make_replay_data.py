"""Write the simulated demo audience and its settings."""

import argparse
from pathlib import Path

import msgspec
import polars as pl

from streamgaze.simulation import DEMO_SCENE, simulate_viewer

VIEWERS = 26
RATE_HZ = 120


def write_replay_data(folder: Path) -> None:
    audience = folder / "audience"
    audience.mkdir(parents=True, exist_ok=True)
    for seed in range(1, VIEWERS + 1):
        gaze = simulate_viewer(DEMO_SCENE, seed=seed, rate_hz=RATE_HZ)
        columns = {"t": gaze.t.round(4), "x": gaze.x.round(1), "y": gaze.y.round(1), "label": gaze.labels}
        pl.DataFrame(columns, nan_to_null=True).write_csv(audience / f"viewer{seed:02}.csv")
    settings = {"screen": DEMO_SCENE.screen, "frames": {"fps": DEMO_SCENE.fps, "video_start": 0}}
    (folder / "demo.toml").write_bytes(msgspec.toml.encode(settings))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path(__file__).resolve().parents[1] / "replay_data")
    write_replay_data(parser.parse_args().out)
