"""Recognise the formats that are not tables by their first bytes. Each reader is imported when it is needed."""

import gzip
import re
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

from streamgaze.errors import NotARecordingError
from streamgaze.recording import Recording, Spool, TableOptions

TextReader = Callable[[Path, Iterator[bytes], TableOptions, Spool], list[Recording]]

HEAD_BYTES = 1 << 16
_EYELINK = re.compile(
    rb"\n(?:\*\* (?:CONVERTED FROM|TYPE: EDF|VERSION: EYELINK)|SAMPLES[ \t]+(?:GAZE|HREF|PUPIL)\s"
    rb"|START[ \t]+[\d.]+[ \t]+(?:LEFT|RIGHT)\s|[SE](?:FIX|SACC) [LR] +\d|MSG[ \t]+\d+ (?:DISPLAY|GAZE)_COORDS)"
)
# Converted without events, it has nothing but samples, padded with spaces.
_EYELINK_SAMPLE = re.compile(rb"\s*\d+(?:\.\d+)?\t +(?:-?\d+\.\d|\.)\t +(?:-?\d+\.\d|\.)\t *\d+\.\d\s")
_EYETRIBE = re.compile(rb'"category"\s*:\s*"(?:tracker|heartbeat)"|"values"\s*:\s*\{\s*"frame"')
_OPEN_GAZE = re.compile(rb'<REC [A-Z_]+="|<ACK ID="ENABLE_SEND_')


def is_xdf(path: Path) -> bool:
    with path.open("rb") as file:
        try:
            stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
            return stream.read(4) == b"XDF:"
        except (EOFError, zlib.error, gzip.BadGzipFile):
            return False  # reading it as text will say what is wrong


def text_reader(first_block: bytes) -> TextReader | None:
    """The reader of this text, or None if it can only be a table."""
    head = first_block[:HEAD_BYTES]
    if head.startswith(b"SR_RESEARCH"):
        raise NotARecordingError("it is an EyeLink EDF file; convert it to ASC with SR Research's edf2asc.")
    if _EYELINK.search(b"\n" + head) or _EYELINK_SAMPLE.match(head):
        from .eyelink import read_eyelink

        return read_eyelink
    if _EYETRIBE.search(head):
        from .eyetribe_log import read_eyetribe

        return read_eyetribe
    if _OPEN_GAZE.search(head):
        from .open_gaze import read_open_gaze

        return read_open_gaze
    return None
