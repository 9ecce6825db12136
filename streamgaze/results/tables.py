"""Messages as tables, with the same fields as on the feed."""

import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, get_args

import msgspec
import polars as pl
from polars.datatypes import DataTypeClass
from polars.io.plugins import register_io_source

FORMULA_START = r"^([=+\-@\t\r])"  # a spreadsheet would run such a cell; an apostrophe keeps it text
_BATCH_BYTES = 16 << 20
_DTYPES: dict[Any, DataTypeClass] = {str: pl.String, int: pl.Int64, float: pl.Float64, bool: pl.Boolean}
_encode_lines = msgspec.json.Encoder().encode_lines


def schema_of(*kinds: type[msgspec.Struct]) -> dict[str, DataTypeClass]:
    return {
        field.name: _DTYPES[(get_args(field.type) or (field.type,))[0]]
        for kind in kinds
        for field in msgspec.structs.fields(kind)
    }


class Table:
    """Rows wait on disk, so that memory stays flat. They come back group by group, each in its order."""

    def __init__(self, schema: dict[str, DataTypeClass]) -> None:
        self.rows = 0
        self._schema = schema
        self._file = tempfile.SpooledTemporaryFile(_BATCH_BYTES)  # noqa: SIM115
        self._pieces: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)

    def add(self, group: str, rows: Sequence[msgspec.Struct]) -> None:
        self.rows += len(rows)
        self._pieces[group].append((self._file.seek(0, 2), self._file.write(_encode_lines(rows))))

    def batches(self) -> Iterator[pl.DataFrame]:
        yield pl.DataFrame(schema=self._schema)
        lines = bytearray()
        for group in sorted(self._pieces):
            for offset, size in self._pieces[group]:
                if len(lines) > _BATCH_BYTES:
                    yield pl.read_ndjson(bytes(lines), schema=self._schema)
                    lines.clear()
                self._file.seek(offset)
                lines += self._file.read(size)
        if lines:
            yield pl.read_ndjson(bytes(lines), schema=self._schema)

    @property
    def closed(self) -> bool:
        return self._file.closed

    def close(self) -> None:
        self._file.close()


def write_table(path: Path, batches: Iterable[pl.DataFrame]) -> None:
    """As CSV or Parquet, by the file's suffix, with one batch in memory at a time."""
    if path.suffix == ".parquet":
        rest = iter(batches)
        first = next(rest)
        register_io_source(lambda *_: chain([first], rest), schema=first.schema).sink_parquet(path)
        return
    as_text = pl.col(pl.String).str.replace(FORMULA_START, "'$1")
    with path.open("wb") as file:
        for number, batch in enumerate(batches):
            batch.with_columns(as_text).write_csv(file, include_header=number == 0)
