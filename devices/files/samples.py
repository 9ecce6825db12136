"""What the readers of formats other than tables share: fields, stamps, eyes and the closing checks."""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
import polars as pl

from streamgaze.device import Eyes, Floats
from streamgaze.errors import NotARecordingError, SourceError
from streamgaze.recording import Recording

from ..eyes import FARTHEST

RESTART_S = 1.0
_COMBINED = {"average": "averaged", "strict": "averaged where both are seen"}


def numbers_in(lines: bytes, wanted: Sequence[int], lost: Collection[str], least: int) -> tuple[Floats, int]:
    """The wanted fields of tab-separated lines, one row of the result each, and how many lines were unreadable.

    The first wanted field is the time, which cannot be lost. A line needs `least` fields.
    """
    names = [str(index) for index in range(max(least, max(wanted) + 1))]
    table = pl.read_csv(
        "\t".join(names).encode() + b"\n" + lines,
        separator="\t",
        columns=sorted({*wanted, least - 1}),
        infer_schema=False,
        quote_char=None,
        truncate_ragged_lines=True,
        encoding="utf8-lossy",
    )
    cells = [pl.col(str(index)).str.strip_chars() for index in wanted]
    numbers = [cell.cast(pl.Float64, strict=False).alias(f"n{i}") for i, cell in enumerate(cells)]
    legible = [n.is_not_null() | cell.is_in(list(lost)) for n, cell in zip(numbers, cells, strict=True)]
    sound = pl.all_horizontal(numbers[0].is_finite(), pl.col(str(least - 1)).is_not_null(), *legible[1:])
    parsed = table.lazy().select(*numbers, sound=sound, blank=pl.all_horizontal(pl.all().is_null())).collect()
    kept = parsed.filter("sound").drop("sound", "blank")
    return kept.to_numpy(writable=True).T, len(table) - len(kept) - int(parsed["blank"].sum())


def with_half_milliseconds(t: Floats, before: float, half: float) -> Floats:
    """At 2,000 Hz an EyeLink writes each millisecond twice. `before` is the stamp before these, if any."""
    steps = np.diff(t, prepend=before)
    late = steps == 0
    # A run that begins on the half has its first stamp only once.
    late[:-2] |= ~(np.abs(steps[:-2]) < 3 * half) & (np.abs(steps[1:-1] - 2 * half) < half / 2) & late[2:]
    return np.where(late, t + half, t)


def without_codes(values: Floats) -> Floats:
    return np.where((np.abs(values) < FARTHEST) & (values != -32768), values, np.nan)


def both_eyes(eyes: Eyes | None) -> str:
    """The words for `Recording.eyes` where the file has both."""
    return f"left and right, {_COMBINED.get(eyes or 'average', f'only {eyes} used')}"


def one_eye_only(eye: str, eyes: Eyes | None) -> list[str]:
    if eyes in (None, "average", eye):
        return []
    return [f"Where there is one gaze position ({eye}), it is used in spite of eyes = {eyes}."]


def finished(recording: Recording, tallies: Counter[str], if_empty: str) -> Recording:
    """Refuse what is too short, and note the tallies, each a sentence with {} for its count."""
    if not recording.samples and not tallies.total():
        raise NotARecordingError(f"it has no gaze samples; {if_empty}.")
    if recording.samples < 2:
        held = "only one readable sample" if recording.samples else "no readable sample"
        raise SourceError(f"it has {held}, and a recording needs at least two; {if_empty}.")
    restarts, last = 0, recording.first_t
    for t, _, _ in recording.blocks():
        restarts += int(np.count_nonzero(np.diff(t, prepend=last) < -RESTART_S))
        last = t[-1]
    tallies["Times at which the clock goes back by over a second, as after a restart: {}."] = restarts
    counted = [text.format(f"{count:,}") for text, count in tallies.items() if count]
    recording.notes = list(dict.fromkeys(recording.notes + counted))
    return recording
