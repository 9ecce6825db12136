"""Load pylsl, whose own library is not included on every platform."""

from streamgaze.clock import now
from streamgaze.errors import SourceError

try:
    import pylsl
except (RuntimeError, OSError) as error:
    raise SourceError(
        "The LSL library, liblsl, cannot be loaded: install it (conda-forge has it), and name its file in "
        "the environment variable PYLSL_LIB."
    ) from error

__all__ = ["lsl_to_ours", "pylsl"]


def lsl_to_ours() -> float:
    """What to add to this computer's LSL clock to get ours: exactly 0 where they are the same clock."""
    readings = [(now(), float(pylsl.local_clock()), now()) for _ in range(5)]
    before, theirs, after = min(readings, key=lambda reading: reading[2] - reading[0])
    return 0.0 if before - 1e-6 <= theirs <= after + 1e-6 else (before + after) / 2 - theirs
