"""A block of a table's lines, split into the columns that are needed."""

import csv
import io
import re
from collections import Counter

import numpy as np
import polars as pl

from streamgaze.errors import SourceError

from .cells import LOST_WORDS
from .columns import MEASURES, Header, split_cells

_TOTALS = re.compile(rb'(?i)"?(totals?|sum)"?[,;\t|]')


class RowSplitter:
    """Splits the blocks of one file, in order. Regular blocks go to polars, the others row by row."""

    def __init__(self, header: Header) -> None:
        self._header = header
        self._next_line = header.line + 1
        self._previous = b""
        self._oddities: Counter[str] = Counter()
        self._first_lines: dict[str, int] = {}

    def split(self, block: bytes, numeric: list[str]) -> pl.DataFrame:
        """A column per role, and `line`. Those in `numeric` are floats if all are plain, otherwise text."""
        if not block.endswith(b"\n"):
            block = block.rstrip(b"\0")
            if self._is_cut_off(block.decode(errors="replace")):
                self.count("Left out the last line, which is cut off", self._next_line)
                block = b""
            block += b"\n"
        block = self._without_totals(block)
        block, messages = self._lift_messages(block)
        codes = np.frombuffer(block, np.uint8)
        lines = int(np.count_nonzero(codes == ord("\n")))
        separators = np.count_nonzero(codes == ord(self._header.separator))
        table = None
        # polars does not notice a row with too many cells when it reads only some columns.
        if separators == lines * (len(self._header.cells) - 1) and not (b"#" in block and b"\n#" in block):
            table = self._split_regular(block, lines, numeric)
        if table is None:
            table = self._split_by_row(block)
        self._next_line += lines
        self._previous = block[-16_384:]
        if self._header.profile.message_cell is not None:
            text = pl.col("line").replace_strict(messages, default=None, return_dtype=pl.String)
            table = table.with_columns((text if messages else pl.lit(None, pl.String)).alias("message"))
        return table

    def _without_totals(self, block: bytes) -> bytes:
        """A spreadsheet's closing sums would be a sample far in the future."""
        start = block.rfind(b"\n", 0, -1) + 1
        if _TOTALS.match(block, start) and not _TOTALS.match(block, block.rfind(b"\n", 0, start - 1) + 1):
            self.count("Skipped a row of totals", self._next_line + block.count(b"\n") - 1)
            return block[:start] + b"\n"
        return block

    def _lift_messages(self, block: bytes) -> tuple[bytes, dict[int, str]]:
        """The block with its short MSG rows made regular, and their texts by line."""
        at, separator = self._header.profile.message_cell, self._header.separator
        if at is None:
            return block, {}
        pieces, messages = [], {}
        done, line = 0, self._next_line
        for match in re.finditer(rb"MSG[^\n]*", block):
            start = block.rfind(b"\n", 0, match.start()) + 1
            cells = split_cells(block[start : match.end()].decode(errors="replace"), separator)
            if cells[at : at + 1] == ["MSG"]:
                line += block.count(b"\n", done, start)
                messages[line] = " ".join(cells[3:]).strip().removeprefix("# Message:")
                # SMI begins with the time, MSG and the trial. PyTribe's own time of a message is unreliable.
                kept = cells[: 3 if at else 1]
                row = separator.join(kept + [""] * (len(self._header.cells) - len(kept)))
                pieces += [block[done:start], row.encode()]
                done = match.end()
        return b"".join([*pieces, block[done:]]), messages

    def count(self, oddity: str, line: int, rows: int = 1) -> None:
        self._oddities[oddity] += rows
        self._first_lines.setdefault(oddity, line)

    def notes(self) -> list[str]:
        return [
            f"{oddity} ({f'{rows:,} lines, from ' if rows > 1 else ''}line {self._first_lines[oddity]})."
            for oddity, rows in self._oddities.items()
        ]

    def _split_regular(self, block: bytes, lines: int, numeric: list[str]) -> pl.DataFrame | None:
        header = self._header
        roles = {role: str(column.index) for role, column in header.columns.items()}
        names = [str(index) for index in range(len(header.cells))]
        textual = {name for role, name in roles.items() if role not in numeric}
        numeric = [name for name in roles.values() if name not in textual]
        # Between semicolons, 1.234 may be a thousand and more.
        for floats in (numeric, []) if header.separator != ";" else ([],):
            try:
                table = pl.read_csv(
                    block,
                    has_header=False,
                    separator=header.separator,
                    schema={name: pl.Float64 if name in floats else pl.String for name in names},
                    columns=sorted(map(int, set(roles.values()))),
                    null_values=dict.fromkeys(floats, "NA") or None,
                )
            except pl.exceptions.PolarsError:
                continue
            table = pl.DataFrame({role: table[name] for role, name in roles.items()})
            if len(table) != lines or (not floats and self._needs_a_closer_look(table, block)):
                return None
            return table.with_row_index("line", self._next_line)
        return None

    def _needs_a_closer_look(self, table: pl.DataFrame, block: bytes) -> bool:
        """Whether text columns may hold a repeated header, a comment or a quote after a space."""
        x = self._header.position[0]
        role = next(role for role, column in self._header.columns.items() if column == x)
        repeated = table[role].str.contains(x.name, literal=True).any()
        return repeated or block.startswith(b"#") or b' "' in block

    def _split_by_row(self, block: bytes) -> pl.DataFrame:
        header = self._header
        width = len(header.cells)
        indices = [column.index for column in header.columns.values()]
        x, y = header.position
        needed = [column.index for role, column in header.columns.items() if role in (*MEASURES, "viewer")]
        text = io.StringIO(block.decode(errors="replace"))
        reader = csv.reader(text, delimiter=header.separator, skipinitialspace=True)
        rows, lines = [], []
        line = self._next_line
        try:
            for cells in reader:
                here, line = line, self._next_line + reader.line_num
                if not "".join(cells).strip(" \t\0\x1a"):
                    continue
                if line - here > 1 and _swallows_a_row(cells, header):
                    raise SourceError(f"line {here} has a quotation mark that is not closed; correct it.")
                if len(cells) > x.index and cells[x.index].strip() == x.name:
                    self.count("Skipped a repeat of the header", here)
                    continue
                if cells[0].startswith("#") and (len(cells) != width or not re.match(r"#(\d|N/A)", cells[0])):
                    self.count("Skipped a comment", here)
                    continue
                if len(cells) != width:
                    if "".join(cells[width:]).strip() or min(x.index, y.index) < len(cells) <= max(needed):
                        raise SourceError(
                            f"line {here} has {len(cells)} cells where the header has {width}; "
                            "correct or delete that line."
                        )
                    if any(header.cells[len(cells) :]):
                        self.count("Took the cells missing from the end of a row as empty", here)
                    cells += [""] * width
                rows.append([cells[index] for index in indices])
                lines.append(here)
        except csv.Error:
            raise SourceError(
                f"line {line} has a quotation mark that is not closed, or a cell of over 128 kB; correct it."
            ) from None
        table = pl.DataFrame(rows, schema=dict.fromkeys(header.columns, pl.String), orient="row")
        return table.with_columns(line=pl.Series(lines, dtype=pl.UInt32))

    def _is_cut_off(self, line: str) -> bool:
        """Whether a last line without a line end lacks cells, or digits that all the rows before it have."""
        header = self._header
        cells = split_cells(line, header.separator) if line.strip() else []
        if not cells:
            return False
        if (at := header.profile.message_cell) is not None and cells[at : at + 1] == ["MSG"]:
            return len(cells) < 4
        earlier = self._previous.decode(errors="replace").split("\n")[1:-1][-200:]
        rows = [split_cells(row, header.separator) for row in earlier if row.strip()]
        if header.profile.message_cell is not None:
            rows = [row for row in rows if "MSG" not in row[:2]]
        if len(cells) < min(len(header.cells), len(rows[-1]) if rows else len(header.cells)):
            return True
        last, ending = len(cells) - 1, cells[-1]
        role = next((role for role, column in header.columns.items() if column.index == last), None)
        before = [row[last] for row in rows if len(row) > last]
        if role is None:
            return False
        if line.count('"') % 2:
            return True
        if role.startswith("marker"):
            return False
        if role in ("stimulus", "trial"):
            return bool(before) and _begins_one_of(ending, before[-1:])
        if role in ("viewer", "recording"):
            return _begins_one_of(ending, before)
        if not ending[-1:].isdigit():
            half_a_position = role == "y" and any(c.isdigit() for c in cells[header.position[0].index])
            return half_a_position or (ending.lower() not in LOST_WORDS and _begins_one_of(ending, before))
        numbers = [cell for cell in before if cell[-1:].isdigit()]
        if len(numbers) < 10:
            return False
        fewest = min(map(_decimals, numbers))
        return _decimals(ending) < fewest or (not fewest and len(ending) < min(map(len, numbers)))


def _begins_one_of(ending: str, cells: list[str]) -> bool:
    return ending not in cells and any(cell.startswith(ending) for cell in cells)


def _swallows_a_row(cells: list[str], header: Header) -> bool:
    """Whether a cell that runs over several lines holds what looks like another row."""
    inner_lines = (line for cell in cells for line in cell.split("\n")[1:])
    return any(line.count(header.separator) >= len(header.cells) - 1 for line in inner_lines)


def _decimals(number: str) -> int:
    match = re.search(r"[.,](\d*)", number)
    return len(match[1]) if match else 0
