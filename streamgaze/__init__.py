"""Real-time gaze processing: fixations, saccade clusters and the dispersion of an audience's gaze."""

__version__ = "0.1.0"
