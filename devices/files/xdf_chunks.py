"""An XDF file's wanted streams, loaded by pyxdf from those chunks that are whole.

pyxdf trusts every length in a file, and fills a cut-off sample with the previous one's values.
"""

import gzip
import logging
import struct
import tempfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from io import BufferedIOBase
from pathlib import Path
from typing import Any

import numpy as np
import pyxdf

from streamgaze.errors import SourceError

from ..lsl.description import Description, from_xml

MAX_CHUNK_BYTES = 256 << 20
_HEADER, _SAMPLES, _OFFSET, _FOOTER = 2, 3, 4, 6
_BOUNDARY = bytes.fromhex("43a546dccbf5410fb30ed5467383cbe4")
_DAMAGED = "Places where the file is cut off or damaged, and some samples are missing: {}."

logging.getLogger("pyxdf").addHandler(logging.NullHandler())  # what matters of it becomes notes


def load_streams(
    path: Path, wanted: Callable[[Description], bool], advance: Callable[[int], None], tallies: Counter[str]
) -> tuple[list[tuple[Description, dict[str, Any]]], list[Description]]:
    """The wanted streams as pyxdf gives them, on the recorder's clock, and the descriptions of the others."""
    kept: dict[int, Description] = {}
    others: list[Description] = []
    announced: Counter[int] = Counter()
    with (
        tempfile.TemporaryFile(buffering=0) as scratch,
        open(scratch.fileno(), "r+b", closefd=False) as whole,
    ):
        whole.write(b"XDF:")
        for tag, body in _chunks(path, advance, tallies):
            stream = int.from_bytes(body[:4], "little")
            if tag == _HEADER and stream not in kept:
                try:
                    description = from_xml(body[4:].decode(errors="replace"))
                except SourceError:
                    tallies["Left out streams whose description is unreadable: {}."] += 1
                    continue
                if not wanted(description):
                    others.append(description)
                    continue
                kept[stream] = description
            elif stream not in kept or tag not in (_SAMPLES, _OFFSET, _FOOTER):
                continue
            elif tag == _SAMPLES:
                count = int.from_bytes(body[5 : 5 + sum(body[4:5])], "little")
                if count * (1 + len(kept[stream].channels)) > len(body):
                    tallies[_DAMAGED] += 1
                    continue
                announced[stream] += count
            whole.write(struct.pack("<BQH", 8, len(body) + 2, tag) + body)
        whole.seek(0)
        try:
            with np.errstate(all="ignore"):
                # Its dejitter would close the gaps that trackers leave when they lose the eyes.
                streams, _ = pyxdf.load_xdf(whole, dejitter_timestamps=False)
        except Exception as error:  # pyxdf has no error of its own
            raise SourceError(f"it is a damaged XDF file ({error!r:.80}); copy it again.") from None
    loaded = {stream["info"]["stream_id"]: stream for stream in streams}
    tallies[_DAMAGED] += any(len(loaded[n]["time_stamps"]) < announced[n] - 1 for n in loaded)
    return [(kept[number], loaded[number]) for number in kept if number in loaded], others


def _chunks(path: Path, advance: Callable[[int], None], tallies: Counter[str]) -> Iterator[tuple[int, bytes]]:
    with path.open("rb") as raw:
        file = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw
        told = 0
        try:
            file.read(4)
            while width := file.read(1):
                start = file.tell()
                size = int.from_bytes(file.read(width[0]), "little") if width[0] in (1, 4, 8) else 0
                if 2 <= size <= MAX_CHUNK_BYTES and len(chunk := file.read(size)) == size:
                    yield int.from_bytes(chunk[:2], "little"), chunk[2:]
                else:
                    tallies[_DAMAGED] += 1
                    file.seek(start)
                    _pass_boundary(file)
                if (position := raw.tell()) > told + (1 << 20):
                    advance(position - told)
                    told = position
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise SourceError("its gzip data is damaged or cut off; copy the file again.") from None


def _pass_boundary(file: BufferedIOBase) -> None:
    """Recorders write a fixed mark every few seconds, from which reading can go on."""
    window = b""
    while more := file.read(4096):
        window = window[-len(_BOUNDARY) :] + more
        if (found := window.find(_BOUNDARY)) >= 0:
            file.seek(file.tell() - len(window) + found + len(_BOUNDARY))
            return
