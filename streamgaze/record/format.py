"""The format of a recording, as docs/recording.md gives it. Users keep these files: only ever add to it."""

from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from streamgaze.inputs import AnyInput

FORMAT_VERSION = 1
METADATA = "streamgaze"
TOPIC = "inputs"
MAX_BATCH_BYTES = 256 << 20
_MAGIC = b"\x89MCAP0\r\n"


class Batch(msgspec.Struct):
    """The inputs that arrived up to the session time `until`, in an order that gives the same results."""

    until: float
    inputs: list[AnyInput]


def is_recording(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(_MAGIC)) == _MAGIC
    except OSError:
        return False


def array_to_bytes(array: Any) -> Any:
    """msgspec's `enc_hook` for inputs."""
    return np.ascontiguousarray(array, "<f8").data if isinstance(array, np.ndarray) else array.item()


def array_from_bytes(_: object, data: Any) -> Any:
    """msgspec's `dec_hook` for inputs."""
    return np.frombuffer(data, "<f8").astype(np.float64)
