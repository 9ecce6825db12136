"""What the benchmarks share: the labelled recordings, timing, and the rows that they print."""

import hashlib
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from streamgaze import Screen

# The work, our figure, the peer's or floor's, the ratio with its target, and whether that is met.
Row = tuple[str, str, str, str, bool]

STREAMGAZE = (sys.executable, "-m", "streamgaze")
GEOMETRY = ("--screen", "1280x720", "--screen-size", "40x22.5", "--distance", "45")  # GazeCom's
SCREENS = {
    "lund2013": Screen(1024, 768, 38, 30, 67),
    "gazecom": Screen(1280, 720, 40, 22.5, 45),
    "hooge2018": Screen(1920, 1080, 50.9, 28.6, 65),
}
SETS = {
    "Lund images": "lund2013/images",
    "Lund videos": "lund2013/videos",
    "GazeCom": "gazecom/*",
    "Hooge": "hooge2018/*",
}


class Labelled(NamedTuple):
    name: str
    t: np.ndarray
    x: np.ndarray
    y: np.ndarray
    coders: np.ndarray  # one row of labels per human coder
    screen: Screen

    @property
    def rate_hz(self) -> int:
        return round(1 / np.median(np.diff(self.t)))


@cache
def load(data: Path, pattern: str) -> list[Labelled]:
    recordings = []
    for path in sorted(data.glob(f"{pattern}/*.csv")):
        table = pl.read_csv(path, infer_schema_length=None)
        t, x, y = (table[name].cast(pl.Float64).to_numpy(writable=True) for name in "txy")
        coders = table.select("^label_.*$").to_numpy().T
        recordings.append(Labelled(path.stem, t, x, y, coders, SCREENS[pattern.split("/")[0]]))
    if not recordings:
        raise SystemExit(f"There are no recordings in {data / pattern}.")
    return recordings


def resampled(
    recordings: list[Labelled], rate_hz: int, noise_deg: float, interpolate: bool
) -> list[Labelled]:
    """At another rate, with seeded white noise. Without interpolation, each tick takes the next sample."""
    rng, result = np.random.RandomState(rate_hz), []
    for name, t, x, y, coders, screen in recordings:
        ticks = np.arange(t[0], t[-1], 1 / rate_hz)
        if interpolate:
            rows = np.rint(np.interp(ticks, t, np.arange(len(t)))).astype(int)
            t, x, y = ticks, np.interp(ticks, t, x), np.interp(ticks, t, y)
        else:
            rows = np.searchsorted(t, ticks - 1e-9)
            t, x, y = ticks, x[rows], y[rows]
        across, down = np.radians(noise_deg) * np.array(screen.distance_px)
        x, y = x + rng.normal(0, across, len(t)), y + rng.normal(0, down, len(t))
        result.append(Labelled(name, t, x, y, coders[:, rows], screen))
    return result


def remembered(compute: Callable[[], np.ndarray], *depends_on: bytes) -> np.ndarray:
    """A slow result, kept in the temporary folder for as long as what it depends on is the same."""
    folder = Path(tempfile.gettempdir(), "streamgaze-benchmarks")
    path = folder / f"{hashlib.sha256(b''.join(depends_on)).hexdigest()}.npy"
    if not path.exists():
        result = compute()
        folder.mkdir(exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as unfinished:
            np.save(unfinished, result)
        Path(unfinished.name).replace(path)
    return np.load(path)


def best_seconds(work: Callable[[], object], repeat: int) -> float:
    return min(timeit.repeat(work, setup="import gc; gc.enable()", number=1, repeat=repeat))


@contextmanager
def started(*command: object) -> Iterator[subprocess.Popen]:
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen(list(map(str, command)), **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def feed_url(process: subprocess.Popen) -> str:
    return next(line for line in process.stdout if line.startswith("Feed: ")).split()[-1]


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    for cells in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, cells)), "|")
    print(flush=True)


def real_gaze(data: Path, viewers: int, rate_hz: float, seconds: float) -> list[tuple[np.ndarray, ...]]:
    """GazeCom's viewers at another rate, looped and each started elsewhere, as t, x and y."""
    recordings, t = load(data, "gazecom/*"), np.arange(round(seconds * rate_hz)) / rate_hz
    chosen = [(recordings[k % len(recordings)], (t + 0.37 * k) % 19) for k in range(viewers)]
    return [(t, np.interp(when, r.t, r.x), np.interp(when, r.t, r.y)) for r, when in chosen]
