"""The three networks: their shapes, their weights, and running one on a row of features."""

from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic
from numpy.typing import NDArray

from streamgaze.kernels import inlined

Singles = NDArray[np.float32]

# Features, two hidden layers and outputs.
SHAPES = MOTION, STEPS, DRIFT = (58, 40, 16, 5), (40, 32, 16, 5), (42, 16, 16, 1)
OUTPUTS, SCRATCH = 64, 72  # the scratch array holds the features from 0 on, and the outputs from here on
_FUSED = ["contract"]


@cache
def shipped_weights() -> Singles:
    """In the order of SHAPES. Each layer is a row of weights per input, and then the biases."""
    with files(__package__).joinpath("weights.txt").open() as text:
        return np.loadtxt(text, np.float32)


def weights_of(shape: tuple[int, ...]) -> slice:
    counts = [sum((inputs + 1) * outputs for inputs, outputs in pairwise(each)) for each in SHAPES]
    place = SHAPES.index(shape)
    return slice(sum(counts[:place]), sum(counts[: place + 1]))


def _compiled(shape: tuple[int, ...]) -> Any:
    """`run(weights, scratch)` for one network, with each layer as one vector.

    Written as loops, LLVM vectorises it across the wrong axis and it takes five times as long.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        weights, scratch = (
            context.make_array(kind)(context, builder, value).data
            for kind, value in zip(signature.args, arguments, strict=True)
        )
        whole, at = ir.IntType(32), weights_of(shape).start

        def place(array: Any, index: int, vector: Any) -> Any:
            return builder.bitcast(builder.gep(array, [whole(index)]), vector.as_pointer())

        values = [builder.load(builder.gep(scratch, [whole(k)])) for k in range(shape[0])]
        for size in shape[1:]:
            vector, everywhere = ir.VectorType(ir.FloatType(), size), ir.VectorType(whole, size)(None)
            rows = [
                builder.load(place(weights, at + k * size, vector), align=4) for k in range(len(values) + 1)
            ]
            sums = [rows[-1], *[vector(None)] * 3]  # four, so that each addition need not wait for the last
            for k, value in enumerate(values):
                alone = builder.insert_element(vector(None), value, whole(0))
                spread = builder.shuffle_vector(alone, vector(None), everywhere)
                sums[k % 4] = builder.fadd(
                    sums[k % 4], builder.fmul(rows[k], spread, flags=_FUSED), flags=_FUSED
                )
            total = builder.fadd(builder.fadd(sums[0], sums[1]), builder.fadd(sums[2], sums[3]))
            rectified = builder.select(builder.fcmp_ordered(">", total, vector(None)), total, vector(None))
            values, at = (
                [builder.extract_element(rectified, whole(k)) for k in range(size)],
                at + len(rows) * size,
            )
        builder.store(total, place(scratch, OUTPUTS, vector), align=4)

    return intrinsic(lambda typing, weights, scratch: (numba.void(weights, scratch), generate))


run_motion, run_steps, run_drift = map(_compiled, SHAPES)


@inlined
def rough_log(value: float) -> float:
    """log2 to within 0.09, read off the number's bits. The networks are fitted to this very function."""
    return float(np.float32(value).view(np.int32)) * 2.0**-23 - 127
