"""Coders' label columns, which the table reader can carry along with the samples."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import polars as pl

from streamgaze.errors import NotARecordingError, SourceError
from streamgaze.recording import Recording

from .columns import MEASURES, Column, Header, listed

MAX_CODERS = 50
_USUAL_NAME = re.compile(r"(?i)^(label|coder|rater)|labels?$")
_ROLE = "label:"


class LabelledRecording(Recording):
    @cached_property
    def _label_pieces(self) -> list[pl.DataFrame]:
        return []

    def add_labels(self, rows: pl.DataFrame) -> None:
        self._label_pieces.append(rows.select(pl.col(f"^{_ROLE}.*$").name.map(lambda n: n[len(_ROLE) :])))

    @property
    def labels(self) -> pl.DataFrame:
        """A column of text per coder, with a row for each sample."""
        return pl.concat(self._label_pieces)


def with_labels(header: Header, names: Sequence[str]) -> Header:
    """The header with a role for each of these columns that it has or, if none is named, for the usual ones."""
    taken = {column.index for role, column in header.columns.items() if role in (*MEASURES, "viewer")}
    wanted = {name.casefold() for name in names}
    found = [
        Column(index, cell, None)
        for index, cell in enumerate(header.cells)
        if index not in taken and (cell.casefold() in wanted if names else _USUAL_NAME.search(cell))
    ]
    if not found:
        raise NotARecordingError(
            f"it has no label column among {listed(header.cells)}; name the coders' columns with --labels."
        )
    if len(found) > MAX_CODERS:
        raise SourceError(f"it has over {MAX_CODERS} label columns, the limit; choose some with --labels.")
    roles = {_ROLE + column.name: column for column in found}
    if len(roles) < len(found):
        raise SourceError("two label columns have the same name; give each coder their own.")
    return replace(header, columns=header.columns | roles)
