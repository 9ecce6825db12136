"""Agreement with human coders, beside the best peer: python benchmarks/agreement.py --data FOLDER

The peers' labels and each fold's weights are slow to make, so they are kept in the temporary folder.
"""

import argparse
import math
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np
import peers
from common import SETS, Labelled, load, print_table, remembered, resampled

import streamgaze as sg
from streamgaze.detect import adaptive
from streamgaze.detect.options import DETECTORS, AdaptiveOptions
from streamgaze.detect.samples import FIXATION, PSO, PURSUIT, SACCADE
from streamgaze.scoring.measures import CLASSES, Coded, score, score_coders

TRAINING = Path(__file__).resolve().parent.parent / "training"
FOLDS = 5
FITTED_TO = ("lund2013/images", "lund2013/videos", "lund2013/dots", "gazecom/*")
# Rate, noise in degrees per axis, and whether samples are interpolated.
RESAMPLED = ((60, 0.2, False), (30, 0.2, False), (120, 0.02, True), (1000, 0.02, True), (2000, 0.02, True))
# Every row must also beat the best peer. None asks only that.
TARGETS = {
    "Lund images": {FIXATION: 0.81, SACCADE: 0.88, PSO: 0.70},
    "Lund videos": {FIXATION: 0.55, SACCADE: 0.86, PSO: 0.63, PURSUIT: 0.56},
    "GazeCom": {FIXATION: 0.70, SACCADE: 0.81, PURSUIT: 0.65},
    "Hooge": {FIXATION: 0.85},
    "Lund images at 60 Hz": {FIXATION: 0.76},
    "Lund images at 30 Hz": {FIXATION: 0.76},
    "Lund images at 120 Hz": {FIXATION: None},
    "Lund images at 1,000 Hz": {FIXATION: None},
    "Lund images at 2,000 Hz": {FIXATION: None},
}

Method = Callable[[Labelled], np.ndarray]


def all_sets(data: Path) -> dict[str, list[Labelled]]:
    sets = {name: load(data, pattern) for name, pattern in SETS.items()}
    return sets | {f"Lund images at {how[0]:,} Hz": resampled(sets["Lund images"], *how) for how in RESAMPLED}


def coded(recordings: list[Labelled]) -> list[Coded]:
    return [Coded(r.t, {str(k): labels for k, labels in enumerate(r.coders)}) for r in recordings]


def ours(name: str, recording: Labelled, **settings: float) -> np.ndarray:
    return sg.label_samples(recording.t, recording.x, recording.y, recording.screen, name, **settings)


def person(recording: Labelled) -> str:
    return recording.name.partition("_")[0]


def cross_validated(data: Path) -> Method:
    """`adaptive` with weights fitted without the recording's viewer. Others get the shipped weights."""
    sys.path.append(str(TRAINING))
    from fit import fit

    recordings = [recording for pattern in FITTED_TO for recording in load(data, pattern)]
    people = sorted(set(map(person, recordings)), key=lambda name: (len(name), name))
    folds = {name: index % FOLDS for index, name in enumerate(people)}
    package = Path(sg.__file__).parent
    sources = [
        path for top in (TRAINING, package / "detect", package / "simulation") for path in top.rglob("*.py")
    ]
    inputs = [path.read_bytes() for path in sorted(sources)]
    inputs += [np.vstack(recording[1:5]).tobytes() for recording in recordings]

    @cache
    def weights(fold: int) -> np.ndarray:
        without_fold = partial(fit, data, lambda recording: folds[person(recording)] == fold)
        return remembered(without_fold, *inputs, repr((fold, folds)).encode())

    def label(recording: Labelled) -> np.ndarray:
        options, fold = AdaptiveOptions(), folds.get(person(recording))
        classifier = adaptive.create(options, None if fold is None else weights(fold))
        return sg.Detector(recording.screen, options, classifier=classifier).label_all(*recording[1:4])

    return label


def figure(value: float | None, digits: int = 3) -> str:
    return "" if value is None or math.isnan(value) else f"{value:.{digits}f}"


def print_targets(sets: dict[str, list[Labelled]], method: Method, rivals: list[str]) -> None:
    agreement, events = [], []
    for name, targets in TARGETS.items():
        recordings, truth = sets[name], coded(sets[name])
        found = [method(recording) for recording in recordings]
        theirs = {peer: [peers.labels_of(peer, recording) for recording in recordings] for peer in rivals}
        for label, target in targets.items():
            own, coders = score(truth, found, label), score_coders(truth, label)
            scores = {peer: score(truth, labels, label) for peer, labels in theirs.items()}
            peer, best = max(scores.items(), key=lambda entry: entry[1].kappa)
            met = own.kappa > best.kappa and own.kappa >= (target or 0)
            row = [name, CLASSES[label], figure(target, 2) or "best peer", figure(own.kappa)]
            row += [figure(own.event_f1, 2), f"{best.kappa:.3f} {peer}", figure(best.event_f1, 2)]
            agreement.append(
                [*row, figure(coders.kappa), figure(coders.event_f1, 2), "yes" if met else "**no**"]
            )
            counts = (own.events, own.coder_events, 1000 * own.median_s, 1000 * own.coder_median_s)
            events.append([name, CLASSES[label], *(figure(value, 0) for value in counts)])
    header = ["Set", "Class", "Target", "`adaptive`", "Event F1", "Best peer", "Its F1"]
    print_table([*header, "Coder against coder", "Their F1", "Met"], agreement)
    print_table(
        ["Set", "Class", "`adaptive` events", "Coders' events", "Median, ms", "Coders' median, ms"], events
    )


def print_fixation_kappas(sets: dict[str, list[Labelled]], method: Method) -> None:
    methods = {f"`{name}`": partial(ours, name) for name in DETECTORS} | {
        "`adaptive`": method,
        "`ivt`, 5-sample window": lambda r: ours("ivt", r, velocity_window_s=4.4 / r.rate_hz),
        "pymovements I-VT": partial(peers.labels_of, "I-VT 30"),
        "`idt`, 100 ms counted in samples": lambda r: ours("idt", r, min_duration_s=0.1 - 1.2 / r.rate_hz),
        "pymovements I-DT": partial(peers.labels_of, "I-DT 1"),
    }
    rows = [
        [title, *(figure(score(coded(sets[n]), list(map(label, sets[n])), FIXATION).kappa) for n in SETS)]
        for title, label in methods.items()
    ]
    print_table(["Fixation kappa", *SETS], rows)


def steady_fixation(data: Path) -> Labelled:
    """Four trials of staring. pymovements 0.28 cannot read this file, but its sample lines are plain."""
    lines = (data / "formats/eyelink_remote.asc").read_text("ascii").splitlines()
    ms, x, y = np.genfromtxt([line for line in lines if line[:1].isdigit()], usecols=(0, 1, 2)).T
    # The file states 1024x768, 37.2 pixels a degree, and a head at 61 cm.
    cm_per_px = math.radians(61) / 37.2
    screen = sg.Screen(1024, 768, 1024 * cm_per_px, 768 * cm_per_px, 61)
    return Labelled("eyelink_remote", ms / 1000, x, y, np.empty((0, len(ms))), screen)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument(
        "--shipped", action="store_true", help="skip cross-validation, which flatters `adaptive`"
    )
    parser.add_argument(
        "--peers", nargs="+", choices=peers.PEERS, default=list(peers.PEERS), help="only these"
    )
    options = parser.parse_args()
    sets = all_sets(options.data)
    method = partial(ours, "adaptive") if options.shipped else cross_validated(options.data)
    how = (
        "has the shipped weights, so only Hooge is unseen"
        if options.shipped
        else "is cross-validated by participant"
    )
    print(f"Cohen's kappa. `adaptive` {how}. Peers: {', '.join(options.peers)}.\n")
    print_targets(sets, method, options.peers)
    print_fixation_kappas(sets, method)
    stare = steady_fixation(options.data)
    own, theirs = (np.mean(found == PURSUIT) for found in (method(stare), peers.labels_of("REMoDNaV", stare)))
    print(
        f"Pursuit in steady fixation with slow drift: `adaptive` {own:.1%} of samples, REMoDNaV {theirs:.1%}."
    )
