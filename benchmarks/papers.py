"""The papers' results, re-run on real recordings: python benchmarks/papers.py --data FOLDER

docs/papers.md has the method.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from agreement import coded, figure, ours
from common import SETS, Labelled, best_seconds, load, print_table, resampled
from scipy.stats import spearmanr

import streamgaze as sg
from streamgaze.detect.options import DETECTORS
from streamgaze.detect.samples import FIXATION, SACCADE
from streamgaze.inputs import Chunk, Join
from streamgaze.pipeline.core import Pipeline
from streamgaze.scoring.measures import UNLABELLED, score
from streamgaze.settings import Settings
from streamgaze.stimulus import Stimulus

PAPER_F1 = {"mst": 0.932, "idt": 0.889, "ivt": 0.915, "projection": 0.935}
ADDED_SHARE, ADDED_PER_STEP, CLEARANCE = 0.1, 2, 0.2
# Table 4.2: the number of saccades, and the seconds by orientation and by distance.
THESIS = (
    (657, 4.341, 0.04),
    (1297, 20.221, 0.131),
    (1870, 58.831, 0.26),
    (2521, 144.365, 0.465),
    (3143, 269.015, 0.837),
    (3782, 506.9, 1.266),
    (4402, 812.629, 1.589),
    (4981, 1151.46, 2.109),
    (5501, 1730.19, 3.085),
)


def with_added_points(recording: Labelled, random: np.random.Generator) -> Labelled:
    """Points along the longest steps. The first row of labels is the protocol's truth, then come the coders."""
    name, t, x, y, coders, screen = recording
    measured = np.isfinite(x + y)
    steps = np.nan_to_num(np.hypot(np.diff(x), np.diff(y)))
    longest = np.argsort(-steps, kind="stable")[: round(ADDED_SHARE * measured.sum() / ADDED_PER_STEP)]
    rows = np.repeat(np.sort(longest), ADDED_PER_STEP)
    along = np.sort(random.uniform(CLEARANCE, 1 - CLEARANCE, (len(longest), ADDED_PER_STEP))).ravel()
    t, x, y = (np.insert(c, rows + 1, c[rows] + along * np.diff(c)[rows]) for c in (t, x, y))
    labels = np.vstack([np.where(measured, FIXATION, UNLABELLED), coders])
    return Labelled(name, t, x, y, np.insert(labels, rows + 1, SACCADE, axis=1), screen)


def contingency(recording: Labelled, labels: np.ndarray) -> list[float]:
    """TP, FP, TN and FN as shares of the points, then precision, recall and F1."""
    scored = recording.coders[0] != UNLABELLED
    real, found = recording.coders[0, scored] == FIXATION, labels[scored] == FIXATION
    tp, fp, tn, fn = (np.mean(c) for c in (real & found, ~real & found, ~real & ~found, real & ~found))
    return [tp, fp, tn, fn, tp / (tp + fp), tp / (tp + fn), 2 * tp / (2 * tp + fp + fn)]


def print_detection(data: Path) -> None:
    plain, random = resampled(load(data, SETS["Lund images"]), 60, 0, False), np.random.default_rng(0)
    spoilt = [with_added_points(recording, random) for recording in plain]

    def measures(found: list[np.ndarray]) -> list[str]:
        return list(map(figure, np.mean(list(map(contingency, spoilt, found)), axis=0)))

    methods = {f"`{name}`": partial(ours, name) for name in dict.fromkeys([*PAPER_F1, *DETECTORS])}
    methods["Everything is a fixation"] = lambda recording: np.full(len(recording.t), FIXATION, np.int8)
    rows = [
        [
            title,
            *measures(list(map(label, spoilt))),
            figure(PAPER_F1.get(title.strip("`"))),
            figure(score(coded(plain), list(map(label, plain)), FIXATION).kappa),
        ]
        for title, label in methods.items()
    ]
    rows.append(["The first human coder", *measures([recording.coders[1] for recording in spoilt]), "", ""])
    print("### Results: Table II\n")
    print_table(["Method", "TP", "FP", "TN", "FN", "Precision", "Recall", "F1", "Paper's F1", "Kappa"], rows)


def correlation(viewers: list[Labelled], detector: str) -> list[str]:
    pipeline = Pipeline(Settings(detector=DETECTORS[detector]()), Stimulus(fps=29.97))
    pipeline.process([Join(viewer.name, viewer.screen) for viewer in viewers])
    messages = pipeline.process([Chunk(*viewer[:4]) for viewer in viewers]) + pipeline.finish()
    frames = {message.frame: message for message in messages if message.type == "frame"}.values()
    gini, bvcea = np.array([(frame.gini, frame.bvcea_px2) for frame in frames if frame.accepted]).T
    accepted = f"{len(gini)} of {len(frames)} ({len(gini) / len(frames):.0%})"
    return [accepted, figure(np.corrcoef(gini, bvcea)[0, 1], 2), figure(spearmanr(gini, bvcea).statistic, 2)]


def print_correlations(data: Path) -> None:
    videos = {name: load(data, f"gazecom/{name}") for name in ("ducks_boat", "street")}
    rows = [
        [f"`{name}`", len(viewers), f"`{detector}`", *correlation(viewers, detector)]
        for name, viewers in videos.items()
        for detector in ("projection", "adaptive")
    ]
    print("### Results: Gini and BVCEA\n")
    print_table(["Video", "Viewers", "Detector", "Accepted frames", "Pearson", "Spearman"], rows)


def print_clustering(data: Path) -> None:
    real = (
        pl.read_csv(data / "gazecom" / "saccades.csv").select("x0", "y0", "x1", "y1").drop_nulls().to_numpy()
    )
    real = real[np.isfinite(real).all(axis=1) & (real[:, :2] != real[:, 2:]).any(axis=1)]
    rows = []
    for count, by_orientation, by_distance in THESIS:
        cells = [f"{count:,}", f"{by_orientation + by_distance:,.1f}"]
        for linkage in ("single", "complete"):
            cluster = partial(sg.cluster_saccades, real[:count], distance_linkage=linkage)
            sizes = np.bincount(cluster())
            cells += [f"{best_seconds(cluster, 10) * 1e3:.1f}", f"{len(sizes):,}", sizes.max()]
        rows.append(cells)
    print("### Results: Table 4.2\n")
    results = ["Clusters", "Largest"]
    print_table(["Saccades", "Thesis, s", "Single, ms", *results, "Complete, ms", *results], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of real recordings")
    folder = parser.parse_args().data
    print_detection(folder)
    print_correlations(folder)
    print_clustering(folder)
