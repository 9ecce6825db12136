"""Parquet files and Excel workbooks, handed to the table reader as text so that the same rules apply."""

import zipfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import polars as pl
import polars.selectors as cs

from streamgaze.errors import NotARecordingError, SourceError
from streamgaze.recording import Recording, Spool, TableOptions

from .table import read_table

BLOCK_CELLS = 400_000
MAX_WORKBOOK_BYTES = 2 << 30


def is_sheet(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(4)
    if start != b"PK\3\4":
        return start == b"PAR1"
    try:
        with zipfile.ZipFile(path) as archive:
            return "xl/workbook.xml" in archive.namelist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        return path.suffix.lower() == ".xlsx"


def read_sheets(
    path: Path,
    options: TableOptions,
    spool: Spool,
    advance: Callable[[int], None],
    labels: Sequence[str] | None = None,
) -> list[Recording]:
    import fastexcel

    with path.open("rb") as file:
        is_parquet = file.read(4) == b"PAR1"
    try:
        if is_parquet:
            return read_table(path, _parquet_blocks(path, advance), options, spool, labels)
        recordings = _read_workbook(path, options, spool, labels)
    except (
        pl.exceptions.PolarsError,
        pl.exceptions.PanicException,
        fastexcel.FastExcelError,
        zipfile.BadZipFile,
    ):
        kind = "Parquet file" if is_parquet else "workbook"
        raise SourceError(f"it is a damaged or cut-off {kind}; save or copy it again.") from None
    advance(path.stat().st_size)
    return recordings


def _parquet_blocks(path: Path, advance: Callable[[int], None]) -> Iterator[bytes]:
    table = pl.scan_parquet(path, glob=False, low_memory=True)
    rows = table.select(pl.len()).collect().item()
    table = table.select(~(cs.nested() | cs.binary())).with_columns(
        cs.duration().dt.total_nanoseconds() / 1e9
    )
    step = 1 + BLOCK_CELLS // max(1, len(table.collect_schema()))
    # Slices, because a streaming query reads ahead without limit. Each is large enough to repay its seek.
    for start in range(0, max(rows, 1), 8 * step):
        part = table.slice(start, 8 * step).collect()
        advance(path.stat().st_size * len(part) // max(rows, 1))
        yield from _as_text(part, header=not start)


def _as_text(table: pl.DataFrame, header: bool) -> Iterator[bytes]:
    step = 1 + BLOCK_CELLS // max(1, table.width)
    for start in range(0, max(len(table), 1), step):
        yield table.slice(start, step).write_csv(separator="\t", include_header=header and not start).encode()


def _read_workbook(
    path: Path, options: TableOptions, spool: Spool, labels: Sequence[str] | None
) -> list[Recording]:
    """The recordings on every sheet that has some."""
    import fastexcel

    with zipfile.ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_WORKBOOK_BYTES:
            raise SourceError(f"it unpacks to over {MAX_WORKBOOK_BYTES >> 30} GB, the limit; save it as CSV.")
    workbook = fastexcel.read_excel(path.read_bytes())
    found: dict[str, list[Recording]] = {}
    skipped: dict[str, NotARecordingError] = {}
    for name in workbook.sheet_names:
        cells = workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
        if cells.is_empty():
            continue
        try:
            found[name] = read_table(path, _as_text(cells, header=False), options, spool, labels)
        except NotARecordingError as error:
            skipped[name] = error
        except SourceError as error:
            raise SourceError(f"on sheet {name!r}, {error}") from None
    if not found:
        raise next(iter(skipped.values()), SourceError("it is empty; export it again or remove it."))
    recordings = []
    for name, on_sheet in found.items():
        for recording in on_sheet:
            recording.name = recording.name or (name if len(found) > 1 else "")
            recordings.append(recording)
    recordings[0].notes += [f"Skipped sheet {name!r}: {error}" for name, error in skipped.items()]
    return recordings
