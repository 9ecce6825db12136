"""The two networks: their shapes, their weights, and running one on a row of features."""

from functools import cache
from importlib.resources import files

import numba
import numpy as np
from numpy.typing import NDArray

from streamgaze.kernels import inlined

Singles = NDArray[np.float32]

# Features, two hidden layers and outputs. Each is a multiple of the processor's vector width.
MOTION = (56, 32, 16, 5)
DRIFT = (40, 16, 16, 1)
MOTION_WEIGHTS = sum((MOTION[k] + 1) * MOTION[k + 1] for k in range(3))
# The scratch array holds the features from 0 on, and each layer's values from these places on.
FIRST, SECOND, OUTPUTS, SCRATCH = 64, 96, 112, 120


@cache
def shipped_weights() -> Singles:
    """Motion's and then drift's. Each layer is a row of weights per output, and then the biases."""
    with files(__package__).joinpath("weights.txt").open() as text:
        return np.loadtxt(text, np.float32)


# Sums may be reordered here, so that they use vector instructions. No NaN comes this far.
@numba.njit(cache=True, nogil=True, _nrt=False, forceinline=True, fastmath={"reassoc", "contract", "nsz"})  # type: ignore[untyped-decorator]
def _layer(
    weights: Singles,
    at: int,
    scratch: Singles,
    source: int,
    inputs: int,
    target: int,
    outputs: int,
    floor: float,
) -> int:
    for output in range(outputs):
        row = np.uint64(at + output * inputs)
        total = weights[np.uint64(at + outputs * inputs + output)]
        for k in range(inputs):
            total += weights[row + np.uint64(k)] * scratch[np.uint64(source + k)]
        scratch[np.uint64(target + output)] = max(total, np.float32(floor))
    return at + (inputs + 1) * outputs


@inlined
def run(weights: Singles, at: int, shape: tuple[int, int, int, int], scratch: Singles) -> None:
    at = _layer(weights, at, scratch, 0, shape[0], FIRST, shape[1], 0.0)
    at = _layer(weights, at, scratch, FIRST, shape[1], SECOND, shape[2], 0.0)
    _layer(weights, at, scratch, SECOND, shape[2], OUTPUTS, shape[3], -1e9)


@inlined
def rough_log(value: float) -> float:
    """log2 to within 0.09, read off the number's bits. The networks are fitted to this very function."""
    return float(np.float32(value).view(np.int32)) * 2.0**-23 - 127
