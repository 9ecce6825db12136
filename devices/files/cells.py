"""Text cells as numbers, in the spellings that spreadsheets and statistics programs write."""

import numpy as np
import polars as pl

from streamgaze.errors import SourceError

LOST_WORDS = ["", ".", "-", "--", "na", "n/a", "#n/a", "<na>", "null", "none", "nan", "-nan(ind)"]
_UNCLEAR = "which may have decimals or thousands; save it without thousands separators"
_SPACED = r"^[+-]?\d{1,3}([ '\u2019]\d{3})+([.,]\d*)?$"


def refuse_first(bad: pl.Series, cells: pl.Series, lines: pl.Series, problem: str) -> None:
    """Raise for the first of the cells that is bad, if any is."""
    if bad.any():
        row = bad.arg_true()[0]
        value = (cells[row] or "")[:60]
        raise SourceError(f"line {lines[row]} has {value!r} in column {cells.name!r}, {problem}.")


def without_lost(cells: pl.Series) -> pl.Series:
    """Trimmed cells, null where they say that there is no value."""
    cell = pl.first().str.strip_chars()
    kept = pl.when(~cell.str.to_lowercase().is_in(LOST_WORDS)).then(cell)
    return cells.to_frame().select(kept).to_series()


def trimmed(role: str) -> pl.Expr:
    return pl.col(role).cast(pl.String).str.strip_chars().fill_null("")


def _grouped(mark: str, decimals: str = "") -> str:
    """The pattern of a number whose thousands are set off by `mark`."""
    return rf"^[+-]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+{decimals}$"


class NumberReader:
    """Reads one file's numbers, and remembers which decimal mark each column has shown."""

    def __init__(self, separator: str) -> None:
        self._separator = separator
        self._marks: dict[str, str] = {}

    def read(self, columns: list[pl.Series], lines: pl.Series) -> list[pl.Series]:
        """Columns of one block as floats, null where lost. One column's decimal mark settles another's."""
        tidy = [without_lost(column) for column in columns]
        for cells in tidy:
            if cells.name not in self._marks and (mark := _shown_mark(cells)):
                self._marks[cells.name] = mark
        return [self._numbers(cells, lines) for cells in tidy]

    def _numbers(self, cells: pl.Series, lines: pl.Series) -> pl.Series:
        mark = self._marks.get(cells.name) or next(iter(self._marks.values()), None)
        if mark and cells.name not in self._marks:
            _refuse_thousands(cells, lines, mark)
        mark = mark or self._unproven_mark(cells, lines)
        other = "," if mark == "." else "."
        if not cells.str.contains(other, literal=True).any():
            numbers = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
            if numbers.null_count() == cells.null_count():
                return numbers
        text = cells.str.normalize("NFKC").str.replace("\u2212", "-", literal=True)
        grouped = text.str.contains(_grouped(other, rf"([{mark}]\d*)?")) | text.str.contains(_SPACED)
        text = text.str.replace_all(rf"[{other} '\u2019]", "").zip_with(grouped.fill_null(False), text)
        numbers = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        bad = numbers.is_null() & cells.is_not_null()
        refuse_first(bad, cells, lines, "which is not a number; correct it, or empty the cell if it is lost")
        return numbers

    def _unproven_mark(self, cells: pl.Series, lines: pl.Series) -> str:
        """The mark where every number that has one is like 1,234. Beside whole numbers, that is unclear."""
        commas = cells.str.contains(_grouped(","))
        unclear = commas | cells.str.contains(_grouped(".")) if self._separator == ";" else commas
        if self._separator == "," or cells.str.contains(r"^[+-]?\d+$").any():
            refuse_first(unclear, cells, lines, _UNCLEAR)
        return "," if commas.any() else "."


def _refuse_thousands(cells: pl.Series, lines: pl.Series, mark: str) -> None:
    """Refuse 1,018 among numbers like 998, although other columns have that mark for decimals."""
    marked = cells.str.contains(mark, literal=True)
    if marked.any() and len(whole := cells.cast(pl.Int64, strict=False).drop_nulls()):
        leading = cells.filter(marked).str.extract(r"(\d+)").cast(pl.Float64).to_numpy()
        # As decimals, they would begin far below the whole numbers, none of which reaches a thousand.
        if leading.min() == 1 and np.median(whole.to_numpy()) > 100 and whole.abs().lt(1000).all():
            refuse_first(marked, cells, lines, _UNCLEAR)


def _shown_mark(cells: pl.Series) -> str | None:
    """The decimal mark of the first number that can be read in only one way."""
    for part in (cells.head(64), cells):
        clear = part.filter(part.str.contains(r"[.,]\d") & ~part.str.contains(_grouped(".,")))
        if len(clear):
            return max(".,", key=clear[0].rfind)
        if len(several := part.filter(part.str.contains(r"^[^,]*\.\d{3}\.[^,]*$|^[^.]*,\d{3},[^.]*$"))):
            return "." if "," in several[0] else ","
        both = part.filter(part.str.contains(r"\..*,|,.*\."))
        if len(both):
            return max(".,", key=both[0].rfind)
    return None
