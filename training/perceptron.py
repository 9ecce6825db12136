"""Fit a small network with Adam, in plain NumPy."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

BATCH = 512


class Lessons(NamedTuple):
    features: np.ndarray
    targets: np.ndarray
    importance: np.ndarray

    def jittered(self, deviations: float, rng: np.random.RandomState) -> "Lessons":
        noise = rng.standard_normal(self.features.shape).astype(np.float32)
        return self._replace(features=self.features + deviations * self.features.std(0) * noise)


class Network(NamedTuple):
    layers: list[np.ndarray]
    biases: list[np.ndarray]

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return self.activations(features)[-1]

    def activations(self, features: np.ndarray) -> list[np.ndarray]:
        values = [features]
        for layer, bias in zip(*self, strict=True):
            value = values[-1] @ layer + bias
            values.append(value if layer is self.layers[-1] else np.maximum(value, 0))
        return values

    def flat(self) -> np.ndarray:
        """The weights as the detector reads them."""
        return np.concatenate([part.ravel() for pair in zip(*self, strict=True) for part in pair])


def fit(
    lessons: Lessons,
    gradient: Callable[[np.ndarray, np.ndarray], np.ndarray],
    shape: tuple[int, ...],
    steps: int,
    decay: float,
    rng: np.random.RandomState,
) -> Network:
    """`gradient(outputs, targets)` is that of the loss for each row."""
    features, targets, importance = lessons
    centre, spread = features.mean(0, np.float64), features.std(0, np.float64) + 1e-6
    features = (features - centre.astype(np.float32)) / spread.astype(np.float32)
    layers = [(rng.standard_normal((a, b)) * np.sqrt(1 / a)).astype(np.float32) for a, b in pairwise(shape)]
    biases = [np.zeros(size, np.float32) for size in shape[1:]]
    network, parameters = Network(layers, biases), layers + biases
    moments, squares = ([np.zeros_like(p) for p in parameters] for _ in range(2))
    draws = rng.choice(len(features), (steps, BATCH), p=importance / importance.sum())
    for step, rows in enumerate(draws, 1):
        values = network.activations(features[rows])
        error, slopes = gradient(values[-1], targets[rows]) / BATCH, [None] * len(parameters)
        for k in reversed(range(len(layers))):
            slopes[k], slopes[len(layers) + k] = values[k].T @ error, error.sum(0)
            if k:
                error = (error @ layers[k].T) * (values[k] > 0)
        rate = float(0.006 * min(step / 100, 1) * (1 + np.cos(np.pi * step / steps)) / 2)
        for parameter, slope, moment, square in zip(parameters, slopes, moments, squares, strict=True):
            moment += 0.1 * (slope - moment)
            square += 0.01 * (slope * slope - square)
            parameter -= rate * (moment / (np.sqrt(square) + 1e-8) + decay * (parameter.ndim - 1) * parameter)
    biases[0], layers[0] = biases[0] - (centre / spread) @ layers[0], layers[0] / spread[:, None]
    return network


def sigmoid(values: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(values / 2)


def softmax(values: np.ndarray) -> np.ndarray:
    powers = np.exp(values - values.max(1, keepdims=True))
    return powers / powers.sum(1, keepdims=True)
