"""Agreement with human coders on which samples are fixations: python benchmarks/agreement.py --data FOLDER"""

import argparse
from pathlib import Path

import numpy as np
import peers
from common import SETS, load, print_table

import streamgaze as sg


def kappa(ours: np.ndarray, theirs: np.ndarray) -> float:
    chance = ours.mean() * theirs.mean() + (1 - ours.mean()) * (1 - theirs.mean())
    return ((ours == theirs).mean() - chance) / (1 - chance)


METHODS = {
    "`ivt`": lambda r: sg.label_samples(r.t, r.x, r.y, r.screen, "ivt"),
    "`ivt`, 5-sample window": lambda r: sg.label_samples(
        r.t, r.x, r.y, r.screen, "ivt", velocity_window_s=4.4 / r.rate_hz
    ),
    "pymovements I-VT": lambda r: peers.fixation_labels(peers.pymovements_ivt(r), r),
    "`idt`": lambda r: sg.label_samples(r.t, r.x, r.y, r.screen, "idt"),
    "`idt`, 100 ms counted in samples": lambda r: sg.label_samples(
        r.t, r.x, r.y, r.screen, "idt", min_duration_s=0.1 - 1.2 / r.rate_hz
    ),
    "pymovements I-DT": lambda r: peers.fixation_labels(peers.pymovements_idt(r), r),
    "`projection`": lambda r: sg.label_samples(r.t, r.x, r.y, r.screen, "projection"),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    data = parser.parse_args().data
    rows = []
    for name, method in METHODS.items():
        rows.append([name])
        for pattern in SETS.values():
            recordings = load(data, pattern)
            found = np.concatenate([method(recording) == 1 for recording in recordings])
            coders = np.concatenate([recording.coders == 1 for recording in recordings], axis=1)
            rows[-1].append(f"{np.mean([kappa(found, coder) for coder in coders]):.3f}")
    print_table(["Fixation kappa", *SETS], rows)
