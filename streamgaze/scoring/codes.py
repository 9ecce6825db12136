"""What the cells of a coder's column mean."""

import re
from collections.abc import Iterable

import numpy as np
import polars as pl

from streamgaze.detect.samples import BLINK, FIXATION, OTHER, PSO, PURSUIT, SACCADE
from streamgaze.devices.files.cells import LOST_WORDS
from streamgaze.errors import SettingsError, SourceError
from streamgaze.scoring.measures import CLASSES, UNLABELLED, Labels

EMPTY = "empty"
MAX_CODES = 100
NAMES = CLASSES | {OTHER: "other", UNLABELLED: "skip"}
_SPELLINGS = {
    FIXATION: "fixation fixations fix fixa",
    SACCADE: "saccade saccades sac sacc",
    PSO: "pso psos glissade postsaccadicoscillation",
    PURSUIT: "pursuit pursuits smoothpursuit purs sp",
    BLINK: "blink blinks",
    OTHER: "other noise undefined unclassified unknown lost",
    UNLABELLED: f"skip {EMPTY}",
}
_WORDS = {word: label for label, words in _SPELLINGS.items() for word in words.split()}
_NUMBERS = {str(label): label for label in CLASSES} | {"0": OTHER, "6": OTHER}


def _code(cell: str | None) -> str:
    """A cell without the differences of case, spacing and a spreadsheet's 1.0 or 1,0."""
    text = (cell or "").strip(' \t\r"').casefold()
    if text in LOST_WORDS:
        return EMPTY
    return re.sub(r"(?<=\d)[.,]0*$|(?<=\w)[ _-]+", "", text)


class Codebook:
    """The usual codes, with the user's own on top, each written like `7=blink`."""

    def __init__(self, entries: Iterable[str] = ()) -> None:
        own = {}
        for entry in entries:
            code, equals, meaning = entry.rpartition("=")
            if not equals or _code(meaning) not in _WORDS:
                raise SettingsError(
                    f"Cannot read '{entry}': write it like --codes 7=blink,F=fixation, "
                    f"choosing from {', '.join(NAMES.values())}."
                )
            own[_code(code)] = _WORDS[_code(meaning)]
        # Where one number means something else, the lab has its own scheme, and no other may be assumed.
        renumbered = any(_NUMBERS.get(code, label) != label for code, label in own.items())
        self._meanings = _WORDS | ({} if renumbered else _NUMBERS) | own
        self.seen: dict[str, str] = {}

    def labels(self, cells: pl.Series, source: object) -> Labels:
        cells = cells.fill_null("")
        codes = {cell: _code(cell) for cell in cells.unique(maintain_order=True).head(MAX_CODES + 1)}
        if len(codes) > MAX_CODES:
            raise SourceError(
                f"Column {cells.name!r} of {source} has over {MAX_CODES} different values, so it holds no "
                "labels: name the coders' columns with --labels."
            )
        if unknown := [cell[:30] for cell, code in codes.items() if code not in self._meanings]:
            raise SourceError(
                f"Column {cells.name!r} of {source} has {', '.join(map(repr, unknown[:8]))}: say what each means, "
                f"like --codes 7=blink,F=fixation, choosing from {', '.join(NAMES.values())}."
            )
        self.seen |= {code: NAMES[self._meanings[code]] for code in codes.values()}
        meanings = {cell: self._meanings[code] for cell, code in codes.items()}
        return np.asarray(cells.replace_strict(meanings, return_dtype=pl.Int8), np.int8)
