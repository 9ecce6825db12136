"""Read a recording: as each viewer's samples, or as the very inputs that the live pipeline got."""

import math
import struct
import tomllib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from streamgaze.device import Device
from streamgaze.errors import NotARecordingError, SourceError
from streamgaze.inputs import Announce, Chunk, Health, Input, Join, Leave, Mark, Note, Playback, SetAreas
from streamgaze.record.format import (
    FORMAT_VERSION,
    MAX_BATCH_BYTES,
    METADATA,
    Batch,
    array_from_bytes,
    is_recording,
)
from streamgaze.recording import Recording, Session, Showing, Spool
from streamgaze.screen import ScreenSettings
from streamgaze.settings import Settings, checked
from streamgaze.sources import StoredSource
from streamgaze.stimulus import Stimulus

CUT_SHORT = "The recording was not closed properly, so up to its last second may be missing."
_decode = msgspec.msgpack.Decoder(Batch, dec_hook=array_from_bytes).decode


class Header(NamedTuple):
    settings: dict[str, Any]
    stimulus: Stimulus

    def with_geometry(self, viewer: str, device: Device) -> Device:
        """The device with the session's geometry folded in, so that sessions can be analysed together."""
        settings = checked(self.settings, Settings)
        stated, given = device.stated.under(settings.screen), device.given.under(settings.viewer(viewer))
        return msgspec.structs.replace(device, stated=stated, given=given)


def first_header(addresses: Sequence[str]) -> Header | None:
    """That of the first recording among these files and folders, whose settings hold unless overruled."""
    for path in (Path(address) for address in addresses if "://" not in address):
        try:
            for file in sorted(path.iterdir()) if path.is_dir() else [path]:
                if is_recording(file):
                    return _open(file)[0]
        except (OSError, SourceError):
            continue  # reading it will say what is wrong
    return None


def read_recording(path: Path, spool: Spool, advance: Callable[[int], None]) -> list[Recording]:
    header, batches = _open(path, advance)
    recordings: dict[str, Recording] = {}
    shared: list[Mark | Playback] = []
    missing: dict[str, int] = {}
    remarks: list[str] = []
    cohort: set[str] = set()
    drawn: SetAreas | None = None
    for item in (item for batch in batches for item in batch.inputs):
        if isinstance(item, Join) and item.cohort:
            cohort.add(item.viewer)  # kept for --as-live; the cohort's own files have the same samples
        if getattr(item, "viewer", None) in cohort:
            continue
        if isinstance(item, Chunk):
            recordings[item.viewer].append(item.t, item.x, item.y)
        elif isinstance(item, Announce | Join):
            recordings[item.viewer] = _begin(item, header, path, spool, shared)
        elif isinstance(item, Leave):
            recordings[item.viewer].replaced = item.replaced
        elif isinstance(item, Health):
            missing[item.viewer] = item.missing
        elif isinstance(item, Mark) and item.viewer in recordings:
            recordings[item.viewer].markers.append((item.t, item.text))
        elif isinstance(item, Mark | Playback):
            shared.append(item)
        elif isinstance(item, SetAreas):
            drawn = item
        elif isinstance(item, Note) and item.text == CUT_SHORT:
            remarks.append(CUT_SHORT)
    for name, count in missing.items():
        recordings[name].missing = count
        if count:
            recordings[name].notes.append(f"{count:,} samples never reached the recording.")
    if not (found := [recording for recording in recordings.values() if recording.samples]):
        raise NotARecordingError("no tracker sent a sample while it was recorded.")
    found[0].notes += remarks
    if drawn and found[0].session:
        at_start = checked(header.settings, Settings).areas
        found[0].session = found[0].session._replace(drawn=(at_start, drawn.areas))
    return found


class AsLive(StoredSource):
    """A recording's inputs as they arrived, stalls included, which gives exactly the live results."""

    def __init__(self, path: Path) -> None:
        try:
            self.end = max((batch.until for batch in _open(path)[1]), default=0.0)
        except SourceError as error:
            raise SourceError(f"Cannot read {path}: {error}") from None
        self._header, self._batches = _open(path)
        self._next = next(self._batches, None)
        self.start = 0.0

    def opening(self) -> list[Input]:
        return []

    def next_time(self) -> float:
        return self._next.until if self._next else math.inf

    def read_until(self, time: float) -> list[Input]:
        inputs: list[Input] = []
        while self._next and self._next.until <= time:
            inputs += self._next.inputs
            self._next = next(self._batches, None)
        for item in inputs:
            if type(item) is Announce:
                item.device = self._header.with_geometry(item.viewer, item.device)
        return inputs


def _begin(
    news: Announce | Join, header: Header, path: Path, spool: Spool, shared: list[Mark | Playback]
) -> Recording:
    if isinstance(news, Announce):
        device, offset = header.with_geometry(news.viewer, news.device), news.clock_offset_s
    else:
        stated = ScreenSettings(**msgspec.structs.asdict(news.screen))
        device, offset = Device(stated=stated, scene=not news.on_stimulus), 0.0
    recording = Recording(
        news.viewer, path, spool, format="streamgaze", unit=device.unit, origin=device.origin
    )
    recording.scene, recording.stated, recording.given = device.scene, device.stated, device.given
    settings = checked(header.settings, Settings)
    showing = Showing(header.stimulus.name, settings.stimulus.rect, settings.frames.video_start)
    recording.session = Session(news.viewer, news.origin, news.since, offset, shared, showing)
    return recording


def _open(path: Path, advance: Callable[[int], None] = lambda size: None) -> tuple[Header, Iterator[Batch]]:
    """Errors are clauses, to follow the file's name."""
    from mcap.records import Message, Metadata

    records = _records(path)
    head = next((record for record in records if isinstance(record, Metadata | Message)), None)
    if not isinstance(head, Metadata) or head.name != METADATA:
        raise NotARecordingError("it is an MCAP file, but not one that streamgaze recorded.")
    try:
        if int(head.metadata["format_version"]) > FORMAT_VERSION:
            raise SourceError("a newer streamgaze recorded it; update this one.")
        stimulus = msgspec.json.decode(head.metadata["stimulus"], type=Stimulus)
        header = Header(tomllib.loads(head.metadata["settings"]), stimulus)
    except SourceError:
        raise
    except (KeyError, ValueError):
        raise SourceError(_DAMAGED) from None

    def batches() -> Iterator[Batch]:
        until, known = 0.0, set()
        for record in records:
            if isinstance(record, Message):
                advance(len(record.data))
                try:
                    batch = _decode(record.data)
                except ValueError:
                    if any(isinstance(later, Message) for later in records):
                        raise SourceError(_DAMAGED) from None
                    record = None  # the write that a crash interrupted
                else:
                    known |= {item.viewer for item in batch.inputs if isinstance(item, Announce | Join)}
                    if not all(_is_sound(item, known) for item in batch.inputs):
                        raise SourceError(_DAMAGED)
                    until = batch.until
                    yield batch
            if record is None:
                yield Batch(until, [Note(CUT_SHORT)])

    return header, batches()


_DAMAGED = "the recording is damaged; copy it again from the computer that made it."


def _is_sound(item: Input, known: set[str]) -> bool:
    if isinstance(item, Chunk):
        return item.viewer in known and len(item.t) == len(item.x) == len(item.y)
    return isinstance(item, Mark | Note | Playback) or getattr(item, "viewer", None) in (None, *known)


def _records(path: Path) -> Iterator[object]:
    """MCAP's records in order, and then None if the file ends before its footer."""
    from mcap.exceptions import EndOfFile, McapError
    from mcap.stream_reader import CRCValidationError, StreamReader

    with path.open("rb") as file:
        try:
            yield from StreamReader(file, validate_crcs=True, record_size_limit=MAX_BATCH_BYTES).records
        except (EndOfFile, struct.error):
            yield None
        except (McapError, CRCValidationError, ValueError):
            raise SourceError(_DAMAGED) from None
