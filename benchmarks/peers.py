"""Other tools' detectors, called as their documentation shows: pixels in, events out."""

import logging
import warnings
from functools import partial
from pathlib import Path

import I2MC
import numpy as np
import pymovements
import remodnav
from common import Labelled, remembered
from pymovements.transforms.numpy import pix2deg, pos2vel
from scipy.signal import savgol_filter

from streamgaze.detect.samples import FIXATION, OTHER, PSO, PURSUIT, SACCADE

warnings.filterwarnings("ignore", "All-NaN slice")
warnings.filterwarnings("ignore", module="remodnav|I2MC|numpy")
logging.getLogger("remodnav").setLevel(logging.ERROR)
# Its own edge mode fails on loss at a recording's edge.
remodnav.clf.savgol_filter = partial(savgol_filter, mode="nearest")
_REMODNAV_CLASSES = {"FIXA": FIXATION, "PURS": PURSUIT, "SACC": SACCADE, "ISAC": SACCADE} | dict.fromkeys(
    ("HPSO", "IHPS", "LPSO", "ILPS"), PSO
)


def _degrees(recording: Labelled) -> np.ndarray:
    s = recording.screen
    pixels = np.column_stack([recording.x, recording.y])
    return pix2deg(pixels, (s.width_px, s.height_px), (s.width_cm, s.height_cm), s.distance_cm, "upper left")


# pymovements needs evenly spaced whole stamps, so it gets sample numbers, and durations in samples.
def pymovements_ivt(recording: Labelled, velocity_deg_s: float = 30) -> pymovements.Events:
    # On a slow tracker, five samples would smear each saccade.
    method = "smooth" if recording.rate_hz > 150 else "preceding"
    velocities = pos2vel(_degrees(recording), recording.rate_hz, method)
    shortest = round(0.06 * recording.rate_hz)
    return pymovements.events.ivt(velocities, minimum_duration=shortest, velocity_threshold=velocity_deg_s)


def pymovements_idt(recording: Labelled, dispersion_deg: float = 1) -> pymovements.Events:
    shortest = round(0.1 * recording.rate_hz)
    return pymovements.events.idt(
        _degrees(recording), minimum_duration=shortest, dispersion_threshold=dispersion_deg
    )


def fixation_labels(events: pymovements.Events, recording: Labelled) -> np.ndarray:
    labels = np.zeros(len(recording.t), np.int8)
    for onset, offset in events.frame.select("onset", "offset").iter_rows():
        labels[onset : offset + 1] = FIXATION
    return labels


def remodnav_labels(recording: Labelled) -> np.ndarray:
    screen, rate = recording.screen, recording.rate_hz
    degrees_per_px = remodnav.clf.deg_per_pixel(screen.width_cm, screen.distance_cm, screen.width_px)
    # Its durations must be whole samples at low rates, and its smoothing window odd and at least 3.
    classifier = remodnav.EyegazeClassifier(degrees_per_px, rate, min_saccade_duration=max(0.01, 1.01 / rate))
    window = int(0.019 * rate) | 1
    samples = np.rec.fromarrays([recording.x, recording.y], names="x,y")
    events = classifier(
        classifier.preproc(samples, savgol_length=(window + 0.5) / rate if window > 1 else 0.0)
    )
    labels = np.zeros(len(recording.t), np.int8)
    for event in events:
        first, stop = round(event["start_time"] * rate), round(event["end_time"] * rate)
        labels[first:stop] = _REMODNAV_CLASSES[event["label"]]
    return labels


def i2mc_labels(recording: Labelled) -> np.ndarray:
    screen, rate = recording.screen, recording.rate_hz
    options = {"xres": screen.width_px, "yres": screen.height_px, "freq": rate}
    options |= {"missingx": -screen.width_px, "missingy": -screen.height_px}
    # Its downsampling must divide the rate and leave samples in a window. Its filter needs 25 of them.
    options["downsamples"] = [n for n in (2, 5, 10) if rate % n == 0 and rate / n >= 12]
    options["downsampFilter"] = rate >= 125
    samples = {"time": np.arange(len(recording.t)) * 1000 / rate}
    samples |= {"average_X": recording.x.copy(), "average_Y": recording.y.copy()}
    np.random.seed(0)  # for its k-means
    fixations = I2MC.I2MC(samples, options, logging=False)[0]
    labels = np.zeros(len(recording.t), np.int8)
    for first, last in zip(fixations["start"], fixations["end"], strict=True) if fixations else ():
        labels[int(first) : int(last) + 1] = FIXATION
    return labels


def _thresholded(detect, threshold: float, recording: Labelled) -> np.ndarray:
    """pymovements finds only fixations, so other measured gaze counts as a saccade."""
    labels = fixation_labels(detect(recording, threshold), recording)
    labels[(labels == OTHER) & np.isfinite(recording.x)] = SACCADE
    return labels


PEERS = {
    "REMoDNaV": remodnav_labels,
    "I2MC": i2mc_labels,
    **{f"I-VT {speed}": partial(_thresholded, pymovements_ivt, speed) for speed in (20, 30, 45, 70)},
    **{f"I-DT {size}": partial(_thresholded, pymovements_idt, size) for size in (1, 2)},
}


def labels_of(peer: str, recording: Labelled) -> np.ndarray:
    inputs = (peer.encode(), repr(recording.screen).encode(), np.array(recording[1:4]).tobytes())
    return remembered(partial(PEERS[peer], recording), Path(__file__).read_bytes(), *inputs)
