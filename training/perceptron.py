"""Fit a small network with Adam, in plain NumPy."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

BATCH = 512


def fit(
    features: np.ndarray,
    importance: np.ndarray,
    gradient: Callable[[np.ndarray, np.ndarray], np.ndarray],
    shape: tuple[int, ...],
    steps: int,
    decay: float,
    rng: np.random.RandomState,
) -> np.ndarray:
    """The weights as the detector reads them. `gradient(outputs, rows)` is that of the loss for each row."""
    centre, spread = features.mean(0, np.float64), features.std(0, np.float64) + 1e-6
    features = (features - centre.astype(np.float32)) / spread.astype(np.float32)
    layers = [(rng.standard_normal((a, b)) * np.sqrt(1 / a)).astype(np.float32) for a, b in pairwise(shape)]
    parameters = layers + [np.zeros(size, np.float32) for size in shape[1:]]
    moments, squares = ([np.zeros_like(p) for p in parameters] for _ in range(2))
    draws = rng.choice(len(features), (steps, BATCH), p=importance / importance.sum())
    for step, rows in enumerate(draws, 1):
        values = [features[rows]]
        for k, layer in enumerate(layers):
            value = values[-1] @ layer + parameters[len(layers) + k]
            values.append(np.maximum(value, 0) if k < len(layers) - 1 else value)
        error, slopes = gradient(values[-1], rows) / BATCH, [None] * len(parameters)
        for k in reversed(range(len(layers))):
            slopes[k], slopes[len(layers) + k] = values[k].T @ error, error.sum(0)
            if k:
                error = (error @ layers[k].T) * (values[k] > 0)
        rate = float(0.006 * min(step / 100, 1) * (1 + np.cos(np.pi * step / steps)) / 2)
        for parameter, slope, moment, square in zip(parameters, slopes, moments, squares, strict=True):
            moment += 0.1 * (slope - moment)
            square += 0.01 * (slope * slope - square)
            parameter -= rate * (moment / (np.sqrt(square) + 1e-8) + decay * (parameter.ndim - 1) * parameter)
    biases = parameters[len(layers) :]
    biases[0], layers[0] = biases[0] - (centre / spread) @ layers[0], layers[0] / spread[:, None]
    flat = [part for layer, bias in zip(layers, biases, strict=True) for part in (layer.ravel(), bias)]
    return np.concatenate(flat).astype(np.float32)


def sigmoid(values: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(values / 2)


def softmax(values: np.ndarray) -> np.ndarray:
    powers = np.exp(values - values.max(1, keepdims=True))
    return powers / powers.sum(1, keepdims=True)
