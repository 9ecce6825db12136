"""A text file of any encoding, line end and size, gzipped or not, as blocks of whole UTF-8 lines."""

import codecs
import gzip
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

from streamgaze.errors import NotARecordingError, SourceError

BLOCK_BYTES = 2 << 20  # larger blocks cost page faults, smaller ones calls
MAX_LINE_BYTES = 1 << 20
# What Windows and its spreadsheets write. Among rarer code pages, a lone accent fits too many.
_ENCODINGS = "utf_16 utf_16_le utf_16_be utf_32 cp1252 cp1251 cp932 gb18030 cp949".split()  # noqa: SIM905
_NON_ASCII = bytes(range(128, 256))


def text_blocks(path: Path, advance: Callable[[int], None]) -> Iterator[bytes]:
    """Blocks that end in a line feed, then the last line alone if it has none.

    `advance` is told how many more bytes of the file have been read.
    """
    rest = b""
    started = False
    for chunk in _as_utf8(_chunks(path, advance)):
        block = rest + chunk
        # A final CR may be the first half of a CRLF.
        held = b"\r" if block.endswith(b"\r") else b""
        if b"\r" in block:
            block = block.removesuffix(held).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        end = _end_of_rows(block)
        rest = block[end:] + held
        if len(rest) > MAX_LINE_BYTES:
            refusal = SourceError if started or end else NotARecordingError
            raise refusal(f"it has a line of over {MAX_LINE_BYTES >> 20} MB, which is the limit.")
        if end:
            started = True
            yield block[:end]
    if rest:
        yield rest.replace(b"\r", b"\n")


def _end_of_rows(block: bytes) -> int:
    """Just past the last line feed that is not inside a quoted cell."""
    end = block.rfind(b"\n") + 1
    if b'"' in block and block.count(b'"', 0, end) % 2:
        opening_line = block.rfind(b"\n", 0, block.rfind(b'"', 0, end)) + 1
        # A quote that stays open for long is a stray one, as in 24" monitor.
        if opening_line and end - opening_line < 4096 and len(block) > BLOCK_BYTES // 8:
            return opening_line
    return end


def _chunks(path: Path, advance: Callable[[int], None]) -> Iterator[bytes]:
    with path.open("rb") as file:
        stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
        position = 0
        try:
            while chunk := stream.read(BLOCK_BYTES):
                advance(file.tell() - position)
                position = file.tell()
                yield chunk
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise SourceError("its gzip data is damaged or cut off; copy the file again.") from None


def _as_utf8(chunks: Iterator[bytes]) -> Iterator[bytes]:
    decoder = None
    for chunk in chunks:
        if decoder is None:
            if chunk.isascii() and b"\0" not in chunk[:4]:
                yield chunk
                continue
            # The chunk may end in the middle of a character.
            whole = chunk.rstrip(_NON_ASCII) if len(chunk) == BLOCK_BYTES else chunk
            decoder = codecs.getincrementaldecoder(_encoding(whole))("replace")
        yield decoder.decode(chunk).removeprefix("\ufeff").encode()


def _encoding(sample: bytes) -> str:
    # Asked about valid UTF-8 that is nearly all digits, charset-normalizer can answer Korean.
    if b"\0" not in sample[:4] and sample.decode(errors="replace").encode() == sample:
        return "utf-8"
    from charset_normalizer import from_bytes

    match = from_bytes(sample, cp_isolation=_ENCODINGS).best()
    return match.encoding if match else "cp1252"
