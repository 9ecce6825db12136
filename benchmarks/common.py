"""What the benchmarks share: the labelled recordings, timing, and the rows that they print."""

import timeit
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from streamgaze import Screen

# The work, our figure, the peer's or floor's, the ratio with its target, and whether that is met.
Row = tuple[str, str, str, str, bool]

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


def best_seconds(work: Callable[[], object], repeat: int) -> float:
    return min(timeit.repeat(work, setup="import gc; gc.enable()", number=1, repeat=repeat))


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    for cells in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, cells)), "|")
    print(flush=True)
