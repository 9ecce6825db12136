"""What all compiled code shares: one way to compile, and the array types."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
# Structured arrays and their rows: numba reads their fields as attributes, which mypy cannot follow.
Records = Any
Record = Any

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _compiled(function: _Function, **options: bool) -> _Function:
    return cast(_Function, numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function))


def kernel(function: _Function) -> _Function:
    """Compile on first use and cache on disk. No fastmath: NaN marks lost gaze and must compare as NaN."""
    return _compiled(function)


def streaming_kernel(function: _Function) -> _Function:
    """A kernel that allocates nothing, so passing arrays around in its loops needs no reference counts."""
    return _compiled(function, _nrt=False)


def inlined(function: _Function) -> _Function:
    """A step of a streaming kernel that runs once per sample."""
    return _compiled(function, _nrt=False, forceinline=True)


def state(dtype: np.dtype[np.void], **fields: float) -> Records:
    """A one-row structured array in which a kernel keeps its settings and state between calls."""
    return _first_state(dtype, **fields).copy().view(dtype)


@lru_cache(maxsize=64)
def _first_state(dtype: np.dtype[np.void], **fields: float) -> NDArray[np.uint8]:
    row = np.zeros(1, dtype)
    for name, value in fields.items():
        row[name] = value
    return row.view(np.uint8)


def layout(floats: str = "", ints: str = "", flags: str = "") -> np.dtype[np.void]:
    """A structured dtype from space-separated field names."""
    kinds = ((floats, "f8"), (ints, "i8"), (flags, "?"))
    return np.dtype([(name, kind) for names, kind in kinds for name in names.split()], align=True)
