"""TheEyeTribe's messages, and finding them in a stream of bytes from a socket or a log."""

import re
from typing import Any, Generic, TypeVar

import msgspec

DEFAULT_PORT = 6555
MAX_MESSAGE_BYTES = 64 << 10  # the longest real one, a calibration's result, has a few thousand
MAX_DEPTH = 16
MAX_LISTS = 100
_SHORT_LINE_BYTES = (
    2048  # too short to nest deeply. How deep the decoder would go depends on the Python version.
)
_M = TypeVar("_M")


class Point(msgspec.Struct, frozen=True, gc=False):
    x: float = 0.0
    y: float = 0.0


class Eye(msgspec.Struct, frozen=True, gc=False):
    raw: Point = Point()


class Frame(msgspec.Struct, gc=False):
    time: float
    state: int
    raw: Point
    lefteye: Eye = Eye()
    righteye: Eye = Eye()


class Values(msgspec.Struct, gc=False):
    """A refusal puts its reason under the offending key, so any of these may be text."""

    frame: Frame | str | None = None
    statusmessage: Any = None
    heartbeatinterval: Any = None
    trackerstate: Any = None
    framerate: Any = None
    iscalibrated: Any = None
    screenresw: Any = None
    screenresh: Any = None
    screenpsyw: Any = None
    screenpsyh: Any = None


class Reply(msgspec.Struct, gc=False):
    category: str = ""
    statuscode: int = 0
    values: Values | None = None


class Request(msgspec.Struct, omit_defaults=True):
    category: str
    request: str | None = None
    values: list[str] | dict[str, Any] | None = None
    id: int | None = None


def encode(message: object) -> bytes:
    return msgspec.json.encode(message, order="sorted") + b"\n"


def _object_pattern(depth: int) -> bytes:
    """Possessive throughout, so it never backtracks."""
    inner = b"|" + _object_pattern(depth - 1) if depth > 1 else b""
    return rb'\{(?:[^{}"]++|"(?:[^"\\]++|\\.)*+"' + inner + rb")*+\}"


_OBJECT = re.compile(_object_pattern(MAX_DEPTH))
# Only a message opens with one of these keys, and a string cannot hold their bare quotes. So the next
# message is found whatever came before it, even half a string.
_START = re.compile(rb'\{\s{0,32}+"(?:category|request|statuscode|values|id)"')
_LONGEST_START = 48
_STEP = MAX_MESSAGE_BYTES // 2
_UNREADABLE = (ValueError, RecursionError)


class Splitter(Generic[_M]):
    """Gives the whole messages in the bytes it is fed, however they are cut, joined or separated."""

    def __init__(self, kind: type[_M]) -> None:
        self.skipped = 0  # bytes, other than white space, that were no readable message
        self._decoder = msgspec.json.Decoder(kind)
        self._pending = b""

    def feed(self, data: bytes) -> list[_M]:
        messages: list[_M] = []
        for at in range(0, len(data), _STEP):
            step = data[at : at + _STEP]
            self._pending += step
            if b"\n" in step:
                self._take_lines(messages)
            if self._pending and (b"}" in step or len(self._pending) > MAX_MESSAGE_BYTES):
                self._take_objects(messages)
        return messages

    def close(self) -> None:
        """The stream has ended, so what is left counts as skipped."""
        self._skip(self._pending)
        self._pending = b""

    def _take_lines(self, messages: list[_M]) -> None:
        lines, _, rest = self._pending.rpartition(b"\n")
        if max(map(len, lines.split(b"\n"))) <= _SHORT_LINE_BYTES:
            try:
                messages += self._decoder.decode_lines(lines)
            except _UNREADABLE:
                return
            self._pending = rest

    def _take_objects(self, messages: list[_M]) -> None:
        data, done = self._pending, 0
        starts = [start.start() for start in _START.finditer(data)]
        for start, limit in zip(starts, [*starts[1:], len(data)], strict=False):
            found = _OBJECT.match(data, start, min(limit, start + MAX_MESSAGE_BYTES))
            if found and found[0].count(b"[") <= MAX_LISTS:
                try:
                    messages.append(self._decoder.decode(found[0]))
                except _UNREADABLE:
                    continue
                self._skip(data[done:start])
                done = found.end()
        unfinished = starts and starts[-1] >= done and len(data) - starts[-1] <= MAX_MESSAGE_BYTES
        opening = data.rfind(b"{", max(done, len(data) - _LONGEST_START))
        keep = starts[-1] if unfinished else opening if opening >= 0 else len(data)
        self._skip(data[done:keep])
        self._pending = data[keep:]

    def _skip(self, data: bytes) -> None:
        self.skipped += len(data.translate(None, b" \t\r\n"))


def frames_in(replies: list[Reply]) -> list[Frame]:
    """Servers differ in what else a frame's message holds, so only `values.frame` counts."""
    return [r.values.frame for r in replies if r.values and type(r.values.frame) is Frame]
