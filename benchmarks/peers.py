"""Other tools' detectors, called as their documentation shows: pixels in, events out."""

import warnings

import numpy as np
import pymovements
from common import Labelled
from pymovements.transforms.numpy import pix2deg, pos2vel

warnings.filterwarnings("ignore", "All-NaN slice")


def _degrees(recording: Labelled) -> np.ndarray:
    s = recording.screen
    pixels = np.column_stack([recording.x, recording.y])
    return pix2deg(pixels, (s.width_px, s.height_px), (s.width_cm, s.height_cm), s.distance_cm, "upper left")


# pymovements needs evenly spaced whole stamps, so it gets sample numbers, and durations in samples.
def pymovements_ivt(recording: Labelled, velocity_deg_s: float = 30) -> pymovements.Events:
    velocities = pos2vel(_degrees(recording), recording.rate_hz, "smooth")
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
        labels[onset : offset + 1] = 1
    return labels
